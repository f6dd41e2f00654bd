/* The times of --from and --to. */
#pragma once

#include "output/run.h"
#include "util/error.h"

/* Whether the text is a time since the start (90s), a local time of day (14:05, 14:05:09), or a date and such a time.
 */
bool stretch_is_time(const char *text);

/* On the monotonic clock of a run. */
struct stretch {
	uint64_t from, to; /* `to` is not part of it */
};

/* Either text may be NULL, for the start or the end. Fails if `to` is not after `from`. */
int stretch_resolve(struct stretch *stretch, const char *from, const char *to, const struct run_info *run,
                    struct error *error);

static inline bool stretch_has(const struct stretch *stretch, uint64_t time)
{
	return time >= stretch->from && time < stretch->to;
}
