/* The text of a histogram: a heading, then a label, a bar and a count for each bucket in the range that was used. */
#include "output/digits.h"
#include "output/text.h"

enum {
	LABEL_WIDTH = 16,
	BAR_WIDTH = 40,
	COUNT_WIDTH = 9
};

struct extent {
	size_t first, last; /* the buckets to show */
	__uint128_t total;  /* of the counts' magnitudes */
	bool has_positive, has_negative;
};

static struct extent extent_of(const struct tally *tally, const struct buckets *buckets)
{
	size_t count = buckets_count(buckets);
	struct extent extent = {0};

	/* Where DTrace centres a histogram that is all zeros. */
	extent.first = extent.last = !buckets_are_mirrored(buckets) ? 1 : count / 2 + (buckets->kind == BUCKETS_LOG_LINEAR);
	for (size_t i = 0; tally && i < tally->buckets.count; i++) {
		const struct tally_bucket *bucket = &tally->buckets.items[i];

		if (bucket->count == 0)
			continue;
		if (extent.total == 0)
			extent.first = bucket->index;
		extent.last = bucket->index;
		extent.total += digits_magnitude(bucket->count);
		extent.has_positive |= bucket->count > 0;
		extent.has_negative |= bucket->count < 0;
	}
	extent.first -= extent.first > 0;
	extent.last += extent.last + 1 < count;
	return extent;
}

static void add_label(struct buffer *out, const struct buckets *buckets, size_t index, const struct extent *extent)
{
	size_t count = buckets_count(buckets), start = out->size;
	int64_t number = buckets_label(buckets, index);

	if (buckets->kind != BUCKETS_POWERS && index + 1 == count) {
		buffer_add_string(out, ">= ");
	} else if (!buckets_are_mirrored(buckets) && index == 0) {
		buffer_add_string(out, "< ");
		number++;
	} else if (buckets->kind == BUCKETS_LOG_LINEAR && index == 0) {
		buffer_add_string(out, "<= ");
	} else if (buckets->kind == BUCKETS_LOG_LINEAR && index == count / 2 && buckets->low > 0) {
		buffer_add_string(out, extent->first < index ? "abs() < " : "< ");
		number = buckets_label(buckets, index + 1);
	}
	digits_add_signed(out, number);
	digits_align(out, start, LABEL_WIDTH);
}

/* Draws the bar on one side of the axis. A negative width makes it grow to the right. */
static void add_side(struct buffer *out, uint64_t count, __uint128_t total, int width)
{
	size_t start = out->size;

	if (total)
		digits_repeat(out, '@', (size_t)(((__uint128_t)count * digits_magnitude(width) * 2 + total) / (total * 2)));
	digits_align(out, start, width);
}

static void add_bar(struct buffer *out, int64_t count, const struct extent *extent)
{
	int left = !extent->has_negative ? 0 : extent->has_positive ? BAR_WIDTH / 2 : BAR_WIDTH;

	add_side(out, count < 0 ? digits_magnitude(count) : 0, extent->total, left);
	buffer_add_char(out, '|');
	add_side(out, count > 0 ? (uint64_t)count : 0, extent->total, left - BAR_WIDTH);
}

void text_add_histogram(struct buffer *out, const struct tally *tally, const struct measure *measure)
{
	const struct buckets *buckets = &measure->aggregation->buckets;
	struct extent extent = extent_of(tally, buckets);

	buffer_add_string(out, "\n           value  ------------- Distribution ------------- count    \n");
	for (size_t index = extent.first; index <= extent.last; index++) {
		int64_t count = tally_bucket_count(tally, index);

		add_label(out, buckets, index, &extent);
		buffer_add_char(out, ' ');
		add_bar(out, count, &extent);
		buffer_add_char(out, ' ');

		size_t start = out->size;

		digits_add_signed(out, tally_divide(count, measure));
		digits_align(out, start, -COUNT_WIDTH);
		buffer_add_char(out, '\n');
	}
}

void text_add_bucket_limit(struct buffer *out, const struct buckets *buckets, size_t index)
{
	bool is_last = index + 1 == buckets_count(buckets);

	buffer_add_string(out, is_last ? ">= " : "<= ");
	digits_add_signed(out, is_last ? buckets_lowest(buckets, index) : buckets_highest(buckets, index));
}
