/* The buckets of quantize(), lquantize() and llquantize(), numbered from 0 in ascending order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum buckets_kind {
	BUCKETS_NONE,
	BUCKETS_POWERS, /* 127 buckets; number 63 holds zero */
	BUCKETS_LINEAR,
	BUCKETS_LOG_LINEAR,
	BUCKETS_LISTED, /* those that a recording shows, when it does not have the parameters */
};

/* The parameters as the script gave them, once the compiler has accepted them: factor^(high + 1) fits in int64_t. */
struct buckets {
	enum buckets_kind kind;
	int64_t low, high;
	int64_t step;         /* linear: a bucket's width; log-linear: steps per magnitude */
	int64_t factor;       /* log-linear */
	const int64_t *edges; /* listed: the lowest value of each bucket from number 1 on */
	size_t edge_count;    /* at least 1 */
};

/* Whether they lie in mirror image around a bucket that holds zero. */
static inline bool buckets_are_mirrored(const struct buckets *buckets)
{
	return buckets->kind == BUCKETS_POWERS || buckets->kind == BUCKETS_LOG_LINEAR;
}

size_t buckets_count(const struct buckets *buckets);
/* The smallest value that falls in a bucket: strictly ascending, and INT64_MIN for bucket 0. */
int64_t buckets_lowest(const struct buckets *buckets, size_t index);
/* The largest one, and INT64_MAX for the last bucket. */
int64_t buckets_highest(const struct buckets *buckets, size_t index);
/* The value that stands for a bucket: its edge nearest to zero where buckets mirror around zero, else its lowest. The
 * linear bucket 0 has `low - 1`. */
int64_t buckets_label(const struct buckets *buckets, size_t index);
/* The bucket that holds a value. */
size_t buckets_find(const struct buckets *buckets, int64_t value);
/* Whether the compiler would have accepted the parameters of linear or log-linear buckets. */
bool buckets_are_valid(const struct buckets *buckets);
