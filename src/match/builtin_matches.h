/* Matching the probes that lie in no file. They are all known before tracing starts. */
#pragma once

#include "match/requests.h"

/* Made-up timers do not move the ids of probes in files, so that -i takes what -l has shown. */
enum {
	FIRST_FILE_PROBE_ID = 2000
};

struct builtin_match {
	uint32_t id;
	const struct probe_source *source;
	struct builtin_probe probe;
	struct request_list requests; /* empty if none matches */
};

struct builtin_matches {
	VECTOR(struct builtin_match) items; /* every such probe, by id from 1 */
	struct arena arena;
};

void builtin_matches_init(struct builtin_matches *matches, const struct probe_requests *requests);
void builtin_matches_free(struct builtin_matches *matches);
struct probe_name builtin_name(const struct probe_source *source, const struct builtin_probe *probe);
/* The source may be NULL for a probe that has its `provider`. */
bool builtin_covers(const struct probe_query *query, const struct probe_source *source,
                    const struct builtin_probe *probe);
/* Whether the description is about such probes alone. */
enum description_kind builtin_classify(const struct probe_sources *sources, const struct description *description);
