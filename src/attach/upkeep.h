/* Taking back what a long run should not keep: uprobes on files that change or go, and in children that are not traced.
 */
#pragma once

#include "attach/roster.h"

/* Detaches from the files that are being overwritten. Returns whether there were any. */
bool upkeep_drop_rewritten(struct roster *roster);
/* Lets go of deleted files that no traced process maps, and of what was kept for processes that have ended. */
void upkeep_drop_unused(struct roster *roster);
/* A child inherits its parent's traps and semaphores along with its memory. This takes them out of it again. */
void upkeep_unpatch_children(struct roster *roster, uint64_t now);
