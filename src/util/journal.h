/* The diagnostics of one run: it leaves out repeats, keeps the gaps, and passes the rest on. */
#pragma once

#include <stdint.h>

#include "util/arena.h"
#include "util/diagnostics.h"
#include "util/table.h"
#include "util/vector.h"

struct journal {
	struct diagnostics diagnostics; /* what the stages are given */
	VECTOR(struct gap) gaps;        /* the first thousand */
	uint64_t gap_count;
	const struct diagnostics *next;
	struct table said;
	struct arena arena;
};

/* The journal must not move afterwards. It borrows `next`, which may be NULL. */
void journal_init(struct journal *journal, const struct diagnostics *next);
void journal_free(struct journal *journal);
