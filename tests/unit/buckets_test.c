/* The edges of histogram buckets. */
#include "unit.h"

#include "util/buckets.h"
#include "util/memory.h"

static void assert_labels(struct buckets buckets, size_t first, const int64_t *labels, size_t count)
{
	assert_int_equal(buckets_count(&buckets), first + count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(buckets_label(&buckets, first + i), labels[i]);
}

#define ASSERT_LABELS(buckets, first, ...) \
	assert_labels(buckets, first, (int64_t[]){__VA_ARGS__}, ARRAY_SIZE(((int64_t[]){__VA_ARGS__})))

static struct buckets log_linear(int64_t factor, int64_t low, int64_t high, int64_t steps)
{
	return (struct buckets){BUCKETS_LOG_LINEAR, low, high, steps, .factor = factor};
}

static void powers_round_toward_zero(void **state)
{
	struct buckets buckets = {.kind = BUCKETS_POWERS};

	(void)state;
	assert_int_equal(buckets_count(&buckets), 127);
	assert_int_equal(buckets_label(&buckets, 0), -(1LL << 62));
	assert_int_equal(buckets_label(&buckets, 60), -4);
	assert_int_equal(buckets_lowest(&buckets, 60), -7);
	assert_int_equal(buckets_highest(&buckets, 60), -4);
	assert_int_equal(buckets_lowest(&buckets, 66), 4);
	assert_int_equal(buckets_highest(&buckets, 66), 7);
}

static void linear_levels_round_down(void **state)
{
	struct buckets buckets = {BUCKETS_LINEAR, -10, 15, .step = 10};

	(void)state;
	ASSERT_LABELS(buckets, 0, -11, -10, 0, 10);
}

static void log_linear_buckets_mirror_and_omit_fractions(void **state)
{
	(void)state;
	ASSERT_LABELS(log_linear(3, 1, 2, 3), 0, -27, -18, -9, -6, -3, 0, 3, 6, 9, 18, 27);
	ASSERT_LABELS(log_linear(2, 0, 2, 4), 6, 0, 1, 2, 3, 4, 6, 8);
	ASSERT_LABELS(log_linear(10, 0, 1, 5), 11, 0, 1, 2, 4, 6, 8, 10, 20, 40, 60, 80, 100);
}

static void buckets_cover_every_value_once(void **state)
{
	const struct buckets kinds[] = {
		{.kind = BUCKETS_POWERS},   {BUCKETS_LINEAR, INT32_MIN, INT32_MIN + 65535, .step = 1},
		log_linear(10, 0, 17, 100), log_linear(10, 3, 6, 1000),
		log_linear(2, 0, 61, 2),    log_linear(10, 0, 3, 1),
	};

	(void)state;
	for (const struct buckets *buckets = kinds; buckets < kinds + ARRAY_SIZE(kinds); buckets++) {
		assert_true(buckets_lowest(buckets, 0) == INT64_MIN);
		assert_true(buckets_highest(buckets, buckets_count(buckets) - 1) == INT64_MAX);
		for (size_t i = 0; i < buckets_count(buckets); i++) {
			assert_true(buckets_lowest(buckets, i) <= buckets_label(buckets, i));
			assert_true(buckets_label(buckets, i) <= buckets_highest(buckets, i));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(powers_round_toward_zero),
		cmocka_unit_test(linear_levels_round_down),
		cmocka_unit_test(log_linear_buckets_mirror_and_omit_fractions),
		cmocka_unit_test(buckets_cover_every_value_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
