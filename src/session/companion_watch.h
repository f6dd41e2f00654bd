/* Reads the status that the Erlang companion keeps in each node: whether the VM's trace flags are in force yet, and
 * which processes they leave out. companions/erlang/src/sdttrace_status.erl has the format. No byte of it is trusted.
 */
#pragma once

#include "session/enabler.h"

/* A zeroed one knows no node. */
struct companion_watch {
	VECTOR(struct companion_node) nodes;
};

/* Takes in that process, if it is a node whose companion has enabled probes. Its status can be read after it has ended.
 */
void companion_watch_add(struct companion_watch *watch, const struct enabler *enabler, pid_t pid);
/* After attaching: returns once each node in scope has put its flags in force. One that does not is a gap. */
void companion_watch_wait(struct companion_watch *watch, const struct enabler *enabler);
/* Takes in new nodes, and passes on what their companions have missed. */
void companion_watch_report_gaps(struct companion_watch *watch, const struct enabler *enabler);
void companion_watch_free(struct companion_watch *watch);
