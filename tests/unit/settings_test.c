/* The values of -x, and the numbers with units in them. */
#include "unit.h"

#include <errno.h>
#include <string.h>

#include "util/quantity.h"
#include "util/settings.h"

static struct settings settings_after(const char *assignment)
{
	struct settings settings;
	struct error error;

	settings_init(&settings);
	assert_int_equal(settings_parse(&settings, assignment, &error), 0);
	return settings;
}

static void sizes_take_suffixes(void **state)
{
	(void)state;
	assert_int_equal(settings_after("strsize=300").strsize, 300);
	assert_int_equal(settings_after("strsize=0x100").strsize, 256);
	assert_int_equal(settings_after("strsize=32k").strsize, 32768);
	assert_int_equal(settings_after("bufsize=16M").bufsize, 16 << 20);
	assert_int_equal(settings_after("bufsize=1t").bufsize, 256 << 20);
}

static void flags_go_on_and_off(void **state)
{
	(void)state;
	assert_true(settings_after("quiet").quiet);
	assert_true(settings_after("quiet=Yes").quiet);
	assert_false(settings_after("entities=off").entities);
	assert_false(settings_after("sleepable=0").sleepable);
	assert_true(settings_after("scope=system").system_scope);
	assert_false(settings_after("scope=target").system_scope);
}

static void foreign_tuning_changes_nothing(void **state)
{
	static const char *const assignments[] = {"switchrate=10hz", "cleanrate=5ms", "bufpolicy=ring", "nolibs"};
	struct settings before, after;
	struct error error;

	(void)state;
	settings_init(&before);
	memcpy(&after, &before, sizeof(after));
	for (size_t i = 0; i < ARRAY_SIZE(assignments); i++)
		assert_int_equal(settings_parse(&after, assignments[i], &error), 0);
	assert_memory_equal(&before, &after, sizeof(before));
}

static void bad_values_are_explained(void **state)
{
	static const char *const cases[][2] = {
		{"nosuch", "no option 'nosuch'"},
		{"strsize", "needs a number"},
		{"strsize=1", "from 2 to 65536"},
		{"strsize=-1", "needs a number"},
		{"strsize=4kb", "needs a number"},
		{"bufsize=99999999999t", "needs a number"},
		{"quiet=maybe", "on or off"},
		{"scope=", "target|system"},
		{"switchrate=0hz", "needs a rate"},
		{"bufpolicy=rin", "switch|fill|ring"},
		{"cpu=0", "/cpu == 0/"},
	};
	struct settings settings;
	struct error error;

	(void)state;
	settings_init(&settings);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(settings_parse(&settings, cases[i][0], &error), -EINVAL);
		assert_non_null(strstr(error.text, cases[i][1]));
	}
	assert_int_equal(settings.strsize, 256);
}

static void only_printing_changes_while_tracing(void **state)
{
	struct settings settings = settings_after("quiet");
	struct error error;

	(void)state;
	assert_int_equal(settings_change(&settings, "quiet", "no", &error), 0);
	assert_false(settings.quiet);
	assert_int_equal(settings_change(&settings, "strsize", "1k", &error), -EINVAL);
	assert_int_equal(settings.strsize, 256);
}

static void times_take_units(void **state)
{
	static const char *const malformed[] = {"", "s", "-1s", "1e3", "1.2.3s", "5 s", "1x", "0x10", "999999d"};
	uint64_t time;

	(void)state;
	assert_true(quantity_parse_time("1.5", "s", &time) && time == 1500000000);
	assert_true(quantity_parse_time("100", "hz", &time) && time == 10000000);
	assert_true(quantity_parse_time("2m", "s", &time) && time == 120000000000);
	assert_true(quantity_parse_time("7usec", "s", &time) && time == 7000);
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_false(quantity_parse_time(malformed[i], "s", &time));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_take_suffixes),
		cmocka_unit_test(flags_go_on_and_off),
		cmocka_unit_test(foreign_tuning_changes_nothing),
		cmocka_unit_test(bad_values_are_explained),
		cmocka_unit_test(only_printing_changes_while_tracing),
		cmocka_unit_test(times_take_units),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
