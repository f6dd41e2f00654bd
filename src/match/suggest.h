/* What the user may have meant by a description that covers no probe. */
#pragma once

#include "match/pattern.h"
#include "util/buffer.h"

/* Collects the names that come nearest to a query. Zero it, set `query`, and offer it every probe there is. */
struct suggestions {
	const struct probe_query *query;
	VECTOR(struct suggestion) offers;
};

/* The strings must outlive the suggestions. */
void suggestions_offer(struct suggestions *suggestions, const struct probe_name *probe);
void suggestions_offer_site(struct suggestions *suggestions, const struct object *object, const struct site *site,
                            pid_t pid);
/* Appends one line, with no indent or newline, as "nearest: user_trace-n100; there are user_trace-n0 to
 * user_trace-n950", or nothing if no probe was offered. Frees what was collected. */
void suggestions_finish(struct suggestions *suggestions, struct buffer *out);
