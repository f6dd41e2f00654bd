/* Keyed probes: where every clause of a site needs its key to be one of a few constants, the program can pass over the
 * other keys with no trap. The predicates still run in the kernel, so a slot that is raised in vain changes no result.
 */
#pragma once

#include "match/file_matches.h"

/* Moves each such site to its second address, and adds the slots to raise and the findings. */
void pushdown_apply(const struct probe_requests *requests, struct file_matches *matches);
