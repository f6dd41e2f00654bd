/* The code generator's limits, each of which must end in a located error and not in the verifier. */
#include "unit.h"

#include "codegen/codegen.h"
#include "match/declared.h"
#include "provider/providers.h"
#include "util/buffer.h"

/* Returns the error's text, or "" when the script is accepted. */
static const char *generate(const char *text, struct error *error)
{
	struct source source = {{"test.d", text, strlen(text)}, SOURCE_SCRIPT, FIELD_NAME, NULL};
	struct compile_request request = {.sources = &source,
	                                  .source_count = 1,
	                                  .find_builtin = codegen_find_builtin,
	                                  .matcher = matcher_for_compiler(&provider_sources)};
	struct settings settings;

	settings_init(&settings);

	struct program *program = program_compile(&request, &settings, error);

	if (!program)
		fail_msg("%s", error->text);

	struct compiled_script *compiled = compiled_script_new(program, &settings, false, error);

	if (compiled)
		error->text[0] = '\0';
	compiled_script_free(compiled);
	program_free(program);
	return error->text;
}

/* The script is the head, `count` times the middle, and the tail. */
static void assert_limit(const char *head, const char *middle, int count, const char *tail, const char *message)
{
	struct buffer text = {0};
	struct error error = {0};

	buffer_add_string(&text, head);
	for (int i = 0; i < count; i++)
		buffer_add_string(&text, middle);
	buffer_add_string(&text, tail);
	if (!strstr(generate(buffer_text(&text), &error), message))
		fail_msg("expected '%s', got '%s'", message, error.text);
	assert_string_equal(error.tag, "D_LIMIT");
	assert_memory_equal(error.text, "test.d:", strlen("test.d:"));
	buffer_free(&text);
}

static void test_long_branch(void **state)
{
	(void)state;
	assert_limit("BEGIN { if (pid) {", "a[pid] = 1;\n", 2000, "} }", "longer than 28,000 instructions");
}

static void test_long_clause(void **state)
{
	(void)state;
	assert_limit("BEGIN {", "a[pid] = 1;\n", 15000, "}", "more than 250,000 instructions");
}

static void test_long_key(void **state)
{
	(void)state;
	assert_limit("#pragma D option strsize=64k\nBEGIN { @[", "execname, ", 6, "execname] = count(); }", "384 KiB");
}

static void test_large_record(void **state)
{
	(void)state;
	assert_limit("#pragma D option strsize=64k\nBEGIN {", "trace(execname);", 130, "}", "record more than 8 MiB");
}

static void test_large_element(void **state)
{
	(void)state;
	assert_limit("struct big { char a[200000]; };\nself struct big b;", "", 0, "BEGIN {}", "larger than 128 KiB");
}

static void test_largest_usual_script_fits(void **state)
{
	struct buffer text = {0};
	struct error error = {0};

	(void)state;
	for (int i = 0; i < 1000; i++)
		buffer_format(&text, "BEGIN /execname == \"%d\"/ { @[probefunc, %d] = quantize(arg0); }\n", i, i);
	assert_string_equal(generate(buffer_text(&text), &error), "");
	buffer_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_long_branch),   cmocka_unit_test(test_long_clause),
		cmocka_unit_test(test_long_key),      cmocka_unit_test(test_large_record),
		cmocka_unit_test(test_large_element), cmocka_unit_test(test_largest_usual_script_fits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
