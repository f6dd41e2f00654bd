/* Shell quoting in -c. */
#include "unit.h"

#include "cli/words.h"
#include "util/buffer.h"

static void splits_as_a_shell_does(void **state)
{
	static const char *const cases[][2] = {
		{"a b c", "<a><b><c>"},
		{" \tperl  -e\n1 ", "<perl><-e><1>"},
		{"perl -e 'print \"a b\\n\"'", "<perl><-e><print \"a b\\n\">"},
		{"a\\ b \\'", "<a b><'>"},
		{"\"a \\\"b\\\" \\n \\\\\"", "<a \"b\" \\n \\>"},
		{"a'b c'\"d e\"f", "<ab cd ef>"},
		{"'' \"\"", "<><>"},
		{"a\\\nb c\\", "<ab><c\\>"},
		{"$HOME * ; |", "<$HOME><*><;><|>"},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct arena arena = {0};
		struct buffer joined = {0};
		struct error error;

		for (const char **word = words_split(&arena, cases[i][0], &error); *word; word++)
			buffer_format(&joined, "<%s>", *word);
		assert_string_equal(buffer_text(&joined), cases[i][1]);
		buffer_free(&joined);
		arena_free(&arena);
	}
}

static void refuses_open_quotes_and_nothing(void **state)
{
	struct arena arena = {0};
	struct error error;

	(void)state;
	assert_null(words_split(&arena, "echo \"a\\\"", &error));
	assert_string_equal(error.text, "a \" is not closed in the command: echo \"a\\\"");
	assert_null(words_split(&arena, "  ", &error));
	assert_string_equal(error.text, "the command is empty");
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(splits_as_a_shell_does),
		cmocka_unit_test(refuses_open_quotes_and_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
