/* Telling the user why a description matches nothing, or why nothing fires. */
#pragma once

#include "attach/fixed.h"
#include "attach/roster.h"

/* Fails on the first description that names a hazard without leave. */
int explain_hazards(const struct roster *roster, struct error *error);
/* Fails on the first description that has no match. With `can_wait`, only on one that never will. */
int explain_unmatched(struct roster *roster, const struct fixed_probes *fixed, bool can_wait, struct error *error);
/* For a listing of everything: fails if the processes and files that were named have no probe at all. */
int explain_emptiness(struct roster *roster, struct error *error);
/* Says so if a process has children with the same probes, which are not traced. */
void explain_children(struct roster *roster);
/* Says which descriptions never fired, or never matched. */
void explain_silence(struct roster *roster);
