/* An aggregation's rows as paths of frames, outermost first and joined by semicolons: the model behind the formats
 * folded, flamegraph and pprof. */
#pragma once

#include "output/output.h"
#include "util/table.h"

struct path {
	const char *text; /* no frame in it is empty */
	size_t size;
	int64_t value, before; /* neither is negative, and one is positive */
};

struct paths {
	VECTOR(struct path) list; /* in the order of the rows */
	struct table texts;
};

/* Fills empty paths. Rows that read alike are added up, and those whose value is not positive are left out. For a
 * comparison `before` is the earlier run's report. Either report may be NULL. */
void paths_fill(struct paths *paths, const struct output *output, const struct report *report,
                const struct report *before);
void paths_free(struct paths *paths);
/* The length of the frame that starts at `at`. The next one starts one byte after its end. */
size_t path_frame_size(const struct path *path, size_t at);
/* Says what to trace, if there are no reports. */
void paths_explain_emptiness(const struct output *output, size_t report_count);
