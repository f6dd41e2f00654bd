/* Telling the user why a description matches nothing, or why nothing fires. These only read what they are given. */
#pragma once

#include "session/enabler.h"
#include "session/sources.h"

/* Fails on the first description that names a hazard without leave. */
int explain_hazards(const struct match_set *matches, struct error *error);
/* Fails on the first description that has no match. With `can_wait`, only on one that never will. */
int explain_unmatched(const struct enabler *enabler, bool can_wait, struct error *error);
/* For a listing of everything: fails if the processes and files that were named have no probe at all. */
int explain_emptiness(const struct enabler *enabler, struct error *error);

/* silence.c */
/* Says so if a process has children with the same probes, which are not traced. */
void explain_children(const struct enabler *enabler);
/* After the run: fails if a description never matched (unless zdefs), and else says which never fired. */
int explain_results(const struct enabler *enabler, const struct sources *sources, const bool *has_fired,
                    struct error *error);
