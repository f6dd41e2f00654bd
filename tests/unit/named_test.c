/* The companions' named probes: declarations, and the library that is made of them. */
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "named.h"
#include "util/buffer.h"

static char error[NAMED_ERROR_SIZE];

/* The text has no NUL after it, so that the sanitizer sees a read beyond its end. */
static size_t declare_bytes(const char *text, size_t length)
{
	char *copy = memcpy(malloc(length + !length), text, length);
	size_t *ids, count = named_declare(copy, length, &ids, error);

	free(ids);
	free(copy);
	return count;
}

static size_t declare(const char *text)
{
	return declare_bytes(text, strlen(text));
}

static void declares_and_finds(void **state)
{
	const union named_value values[] = {{.string = "ada"}, {.integer = 7}};
	const struct named_probe *probe;

	(void)state;
	assert_int_equal(declare("\r\n shop:::order__done( string user,\tint64_t cents ) ;shop:::idle();\n"), 2);
	probe = named_find("shop", "order-done");
	assert_non_null(probe);
	assert_ptr_equal(named_find("shop", "order__done"), probe);
	assert_ptr_equal(named_get(probe->id), probe);
	assert_null(named_find("store", "order-done"));
	assert_null(named_get(probe->id + 2));
	assert_string_equal(probe->arguments[1].type->name, "int64_t");
	assert_false(named_enabled(probe));
	probe->fire(values);

	assert_int_equal(declare("shop:::order-done(string user, int64_t cents)"), 1);
	assert_null(named_get(probe->id + 2));
}

static void says_what_is_wrong_and_declares_nothing(void **state)
{
	static const char *const cases[][2] = {
		{"", "expected a provider's name at the end"},
		{"a:::good(); a::b()", "expected ':::' at '::b()'"},
		{"a:::good(); a:::good(int n)", "a:::good is already declared with other arguments"},
		{"a:::good() a:::b()", "expected ';'"},
		{"a:::b", "expected '('"},
		{"a:::b(int n", "expected ',' or ')'"},
		{"a:::b(int n,)", "expected a type"},
		{"a:::b(integer n)", "expected a type"},
		{"a:::b(int)", "expected an argument's name"},
		{"a:::b(int self)", "'self' is a keyword of D"},
		{"a:::b(int n, int n)", "two arguments called n"},
		{"a:::b_-c()", "cannot have '_' before '-'"},
		{"a:::\033[2J()", "at '?[2J()'"},
		{"s3:::b()", "ends in a digit"},
		{"syscall:::b()", "is built into"},
		{"a:::b(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l, int m)",
	     "more than 12"},
		{"a:::x123456789012345678901234567890123456789012345678901234567890123()", "at most 63 characters"},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(declare(cases[i][0]), 0);
		if (!strstr(error, cases[i][1]))
			fail_msg("%s: %s", cases[i][0], error);
	}
	assert_null(named_find("a", "good"));
}

static void refuses_every_cut_and_every_stray_byte(void **state)
{
	static const char strays[] = {'"', '{', '\xff', '\0'};
	char text[] = "cut:::a-b(string s, uint8_t n)";

	(void)state;
	for (size_t i = 0; text[i]; i++) {
		char kept = text[i];

		assert_int_equal(declare_bytes(text, i), 0);
		for (size_t n = 0; n < sizeof(strays); n++) {
			text[i] = strays[n];
			assert_int_equal(declare_bytes(text, sizeof(text) - 1), 0);
		}
		text[i] = kept;
	}
	assert_int_equal(declare(text), 1);
}

static void holds_as_many_as_it_says(void **state)
{
	struct buffer text = {0};
	size_t known = 0;

	(void)state;
	while (named_get(known))
		known++;
	for (size_t id = known; id < NAMED_MAX_PROBES; id++)
		buffer_format(&text, "many:::p%zu(int n);", id);
	assert_int_equal(declare(buffer_text(&text)), NAMED_MAX_PROBES - known);
	assert_int_equal(named_find("many", "p4095")->id, 4095);
	named_find("many", "p4095")->fire(NULL);
	assert_int_equal(declare("many:::more()"), 0);
	assert_string_equal(error, "a process may declare at most 4096 probes");
	buffer_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(declares_and_finds),
		cmocka_unit_test(says_what_is_wrong_and_declares_nothing),
		cmocka_unit_test(refuses_every_cut_and_every_stray_byte),
		cmocka_unit_test(holds_as_many_as_it_says),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
