/* The consumer's parts, in the cases that a running kernel cannot be made to produce on demand. */
#include "unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "consume/decode.h"
#include "consume/shell.h"
#include "consume/speculations.h"
#include "consume/totals.h"
#include "expect/expect.h"
#include "util/file.h"

static const struct type type_symbol = {.kind = TYPE_SYMBOL}, type_stack = {.kind = TYPE_STACK},
						 type_string = {.kind = TYPE_STRING}, type_struct = {.kind = TYPE_STRUCT};

/* Every shorter piece is refused. Each is alone in its allocation, so that reading past it is caught. */
static void assert_needs_all(const struct type *type, const void *bytes, size_t size)
{
	for (size_t length = 0; length <= size; length++) {
		char *copy = memcpy(memory_new(1, length), bytes, length);
		struct value value;

		assert_int_equal(decode_value(&(struct decoder){copy, length}, type, &value), length == size);
		free(copy);
	}
}

static void a_cut_value_is_refused(void **state)
{
	struct value value;

	(void)state;
	assert_needs_all(&type_int, (uint64_t[]){1}, 8);
	assert_needs_all(&type_string, "12345678\0\0\0\0\0\0\0", 16);
	assert_needs_all(&type_struct, (uint64_t[]){9, 1, 2}, 24);
	assert_needs_all(&type_symbol, (uint64_t[]){1, 2}, 16);
	assert_needs_all(&type_stack, (uint64_t[]){2ULL << 32, 1, 2}, 24);
	assert_false(decode_value(&(struct decoder){(char *)(uint64_t[]){UINT64_MAX - 3, 0}, 16}, &type_struct, &value));
	assert_false(decode_argument(&(struct decoder){(char *)(uint64_t[]){99, 0}, 16}, NULL, &value));
}

/* The script `@a[KEY] = sum(...)`. */
struct script {
	const struct type *key_type;
	struct aggregation aggregation;
	struct program program;
	enum aggregator aggregator;
	struct record_schema schema;
	struct totals totals;
};

static void name_by_page(void *context, uint32_t pid, uint64_t address, struct symbol_names *names)
{
	(void)context;
	(void)pid;
	*names = (struct symbol_names){"m", address < 0x1000 ? "first" : "second", .offset = address % 0x1000};
}

static struct total *start(struct script *script, const struct type *key_type)
{
	*script = (struct script){
		.key_type = key_type,
		.aggregation = {.name = "a", .key_types = &script->key_type, .key_count = 1},
		.program = {.aggregations = &script->aggregation, .aggregation_count = 1},
		.aggregator = AGGREGATOR_SUM,
		.schema = {.program = &script->program, .aggregators = &script->aggregator},
	};
	totals_init(&script->totals, &script->schema, (struct name_source){.symbol = name_by_page});
	return script->totals.items;
}

static void add(struct script *script, uint64_t key, int64_t value)
{
	totals_add(&script->totals, 0, &key, sizeof(key), 0, &(struct abi_partial){.count = 1, .value = value});
}

static void assert_holds(struct script *script, const char *text)
{
	struct expectations expectations = {.texts = &text, .count = 1};
	struct total *total = script->totals.items;
	struct run_info run = {.title = "", .host = "", .command = ""};
	struct report report;
	struct error error;

	total_report(&total, 1, &report);
	assert_int_equal(expectations_parse(&expectations, &total->measure, 1, &error), 0);
	expectations_check(&expectations, &(struct results){&run, .reports = &report, .count = 1},
	                   &(struct output){.methods = &text_methods});
	if (!expectations.verdicts->holds)
		fail_msg("%s: %s", text, expectations.verdicts->actual);
	expectations_free(&expectations);
	report_free(&report);
}

static void what_is_drained_between_printa_and_trunc_survives(void **state)
{
	struct script script;
	struct total *total = start(&script, &type_int);

	(void)state;
	add(&script, 1, 10);
	total_admit(total, 1);
	add(&script, 1, 5);
	add(&script, 2, 7);
	total_admit(total, 1);
	assert_holds(&script, "@a == 10");
	total_clear(total);
	assert_holds(&script, "@a == 0");
	total_truncate(total, 0);
	assert_holds(&script, "rows(@a) == 0");
	total_admit(total, 2);
	assert_holds(&script, "@a[1] == 5");
	assert_holds(&script, "@a[2] == 7");
	totals_free(&script.totals);
}

static void keys_that_print_alike_are_one(void **state)
{
	struct script script;
	struct total *total = start(&script, &type_int);

	(void)state;
	add(&script, UINT32_MAX, 1);
	add(&script, UINT64_MAX, 2);
	total_admit(total, 1);
	assert_holds(&script, "@a[-1] == 3");
	totals_free(&script.totals);

	total = start(&script, &type_symbol);
	for (uint64_t address = 0xffe; address < 0x1001; address++)
		totals_add(&script.totals, 0, (uint64_t[]){1, address}, 16, 0, &(struct abi_partial){.count = 1, .value = 1});
	total_admit(total, 1);
	assert_holds(&script, "@a[\"m`first\"] == 2");
	assert_holds(&script, "rows(@a) == 2");
	totals_free(&script.totals);
}

static void malformed_partials_are_counted(void **state)
{
	struct abi_partial partial = {.count = 2};
	struct script script;

	(void)state;
	start(&script, &type_int);
	totals_add(&script.totals, 1, "12345678", 8, 0, &partial);
	totals_add(&script.totals, 0, "12345678", 4, 0, &partial);
	totals_add(&script.totals, 0, "12345678", 8, 1, &partial);
	assert_int_equal(script.totals.malformed, 6);
	totals_free(&script.totals);
}

static int collect_clause(void *context, const struct abi_record *record, size_t size)
{
	assert_int_equal(size, sizeof(*record));
	buffer_add_char(context, (char)record->clause);
	return 0;
}

static bool hold(struct speculations *speculations, uint32_t ticket, char mark)
{
	struct abi_record record = {.clause = (uint32_t)mark, .speculation = ticket};

	return speculations_hold(speculations, &record, sizeof(record), 4096);
}

static void tickets_of_one_id_may_overlap(void **state)
{
	struct speculations speculations = {0};
	struct buffer seen = {0};

	(void)state;
	assert_true(hold(&speculations, 0x10001, 'a'));
	assert_true(hold(&speculations, 0x20001, 'x'));
	assert_true(hold(&speculations, 0x10001, 'b'));
	speculations_commit(&speculations, 0x10001, collect_clause, &seen);
	assert_string_equal(buffer_text(&seen), "ab");
	assert_false(hold(&speculations, 0x10001, 'c'));
	speculations_discard(&speculations, 0x20001);
	assert_true(hold(&speculations, 0x20001, 'y'));
	assert_int_equal(speculations.held.count, 0);
	buffer_free(&seen);
	speculations_free(&speculations);
}

/* Runs BEFORE%sAFTER, and expects it to print the word between square brackets. */
static void assert_one_word(const char *before, const char *after, const char *word)
{
	struct format_piece last = {.text = after, .text_size = strlen(after)};
	struct format_piece first = {
		&last, before, strlen(before), 's', .width = FORMAT_ABSENT, .precision = FORMAT_ABSENT};
	struct value value = {.kind = VALUE_TEXT, .bytes = word, .size = (uint32_t)strlen(word)};
	struct buffer printed = {0};
	char *expected = memory_format("[%s]", word);
	int file = memfd_create("output", MFD_CLOEXEC);
	struct error error;

	assert_int_equal(shell_run(&(struct style){0}, &(struct format){&first},
	                           &(struct printf_arguments){.values = &value, .count = 1}, file, &error),
	                 0);
	lseek(file, 0, SEEK_SET);
	file_read_and_close(file, 4096, &printed);
	assert_string_equal(buffer_text(&printed), expected);
	buffer_free(&printed);
	free(expected);
}

static void a_string_is_one_shell_word_wherever_it_stands(void **state)
{
	static const char *const places[][2] = {
		{"printf '[%s]' ", ""},
		{"printf '[%s]' '", "'"},
		{"printf '[%s]' \"", "\""},
		{": \\' \"it's\" '\"'; printf '[%s]' ", ""},
		{"printf %s \"$(printf '[%s]' ", ")\""},
		{"printf %s \"`printf '[%s]' '", "'`\""},
		{"(printf '[%s]' \"$(:)", "\")"},
	};
	static const char *const words[] = {"",    "a  b", "*", "'; echo x; '", "\"; echo x; \"", "$(echo x)`echo x`\\",
	                                    "a\nb"};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		for (size_t j = 0; j < ARRAY_SIZE(words); j++)
			assert_one_word(places[i][0], places[i][1], words[j]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_value_is_refused),
		cmocka_unit_test(what_is_drained_between_printa_and_trunc_survives),
		cmocka_unit_test(keys_that_print_alike_are_one),
		cmocka_unit_test(malformed_partials_are_counted),
		cmocka_unit_test(tickets_of_one_id_may_overlap),
		cmocka_unit_test(a_string_is_one_shell_word_wherever_it_stands),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
