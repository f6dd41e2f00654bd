/* The grammar and the arithmetic of --expect. */
#include "unit.h"

#include "expect/expect.h"
#include "expect/ratio.h"

static const struct type type_symbol = {.kind = TYPE_SYMBOL};
static const struct type *key_types[] = {&type_symbol};
static const struct aggregation sum = {.name = "a", .key_types = key_types, .key_count = 1},
								histogram = {.name = "h", .buckets.kind = BUCKETS_POWERS};
static struct measure measures[] = {{&sum, AGGREGATOR_SUM, .divisor = 1},
                                    {&histogram, AGGREGATOR_HISTOGRAM, .divisor = 1}};

/* Returns the error, or "holds: " or "fails: " and the actual values. @a is the largest integer, and @h has one value
 * from 4 to 7. The baseline is the run itself. */
static char *judge(const char *text)
{
	struct tally_bucket bucket = {(uint32_t)buckets_find(&histogram.buckets, 5), 1};
	const struct tally *tallies[] = {&(struct tally){.sum = INT64_MAX, .count = 1},
	                                 &(struct tally){.count = 1, .buckets = {&bucket, 1, 1}}};
	struct row rows[] = {{&(struct value){VALUE_TEXT, 1, .bytes = "x"}, .tallies = tallies}, {.tallies = tallies + 1}};
	struct report reports[] = {{measures, 1, 1, rows, .row_count = 1}, {measures + 1, 1, 0, rows + 1, .row_count = 1}};
	struct results results = {&(struct run_info){.title = "", .host = "", .command = ""}, .reports = reports,
	                          .count = 2};
	struct expectations expectations = {.texts = &text, .count = 1, .baseline = &results};
	struct error error;
	char *result;

	if (expectations_parse(&expectations, measures, ARRAY_SIZE(measures), &error) < 0) {
		result = memory_string(error.text);
	} else {
		expectations_check(&expectations, &results, &(struct output){.methods = &text_methods});
		result =
			memory_format("%s: %s", expectations.verdicts->holds ? "holds" : "fails", expectations.verdicts->actual);
	}
	expectations_free(&expectations);
	return result;
}

static void assert_judged(const char *text, const char *expected)
{
	char *result = judge(text);

	if (!strstr(result, expected))
		fail_msg("%s: %s", text, result);
	free(result);
}

static void malformed_expectations_are_explained(void **state)
{
	static const char *const cases[][2] = {
		{"", "expected a number, @name"},
		{"@a", "expected one of =="},
		{"@a = 1", "expected one of =="},
		{"@a < 1 && @a > 0", "an --expect of its own"},
		{"@b < 1", "no aggregation @b\n  @b < 1\n  ^\n  it has: @a"},
		{"@a[1] < 1", "put it in double quotes"},
		{"@a[\"x\", 2] < 1", "@a has 1 key"},
		{"@a[\"x", "no closing quote"},
		{"@a[\"x\\", "a backslash must be followed"},
		{"@a < 9223372036854775808", "expected a 64-bit integer"},
		{"p99(@a) < 1", "a percentile needs quantize()"},
		{"p101(@a) < 1", "p100(@name)"},
		{"count(@a < 1", "expected ')'"},
		{"1 < 2 * 3", "neither side"},
		{"@a < 1.5.2", "a number such as 1.5"},
		{"@a < .", "a number such as 1.5"},
		{"@a < 5m", "a number such as 1.5"},
		{"@a < 1 +", "expected a number, @name"},
		{"(@a < 1)", "expected ')'"},
		{"@h < 1", "@h is a histogram"},
		{"p99(baseline(@h)) < 1", "baseline() goes outside"},
		{"baseline(baseline(@a)) < 1", "inside baseline() already"},
		{"baseline(@b) < 1", "the baseline has no aggregation @b"},
	};
	char nested[4096] = {0};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_judged(cases[i][0], cases[i][1]);
	assert_judged(memset(nested, '(', sizeof(nested) - 1), "at most 256 terms");
}

static void arithmetic_is_exact(void **state)
{
	static const char *const truths[] = {
		"@a == 9223372036854775807",
		"@a - 1 != @a",
		"@a * 1.1 / 1.1 == @a",
		"@a / 3 * 3 == @a",
		"-@a - 1 == -9223372036854775808",
		"rows(@a) * (0.1 + 0.2) == 0.3",
		"rows(@a) + 2 * 3 == 7",
		"8 - 2 - rows(@a) == 5",
		"8 / 2 / 2 == 2 * rows(@a)",
		"rows(@a) * 1.5MiB == 0x180000",
		"rows(@a) * 2min == 120S",
		"rows(@a) * .5 == 50%",
		"@a / (@a - 1) < (@a - 1) / (@a - 2)",
		"-p50(@h) <= -4",
		"28 / p50(@h) >= 4",
		"p50(@h) * -2 >= -14",
		"baseline(@a[\"x\"] - 1) + 1 == @a",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(truths); i++)
		assert_judged(truths[i], "holds: ");
}

static void what_cannot_be_known_fails(void **state)
{
	(void)state;
	assert_judged("@a * @a * @a > 0",
	              "fails: @a is 9223372036854775807; @a is 9223372036854775807; @a * @a is too large");
	assert_judged("1 / (p50(@h) - 5) < 100", "fails: p50(@h) is between 4 and 7; 1 / (p50(@h) - 5) divides by zero");
	assert_judged("p50(@h) <= baseline(p50(@h))", "too wide to tell");
}

static void ratios_compare_as_their_cross_products(void **state)
{
	(void)state;
	for (int top = -12; top <= 12; top++)
		for (int bottom = 1; bottom <= 7; bottom++)
			for (int other_top = -12; other_top <= 12; other_top++)
				for (int other_bottom = 1; other_bottom <= 7; other_bottom++)
					assert_int_equal(
						ratio_compare((struct ratio){top, bottom}, (struct ratio){other_top, other_bottom}),
						(top * other_bottom > other_top * bottom) - (top * other_bottom < other_top * bottom));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(malformed_expectations_are_explained),
		cmocka_unit_test(arithmetic_is_exact),
		cmocka_unit_test(what_cannot_be_known_fails),
		cmocka_unit_test(ratios_compare_as_their_cross_products),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
