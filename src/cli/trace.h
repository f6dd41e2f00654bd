/* A run from BEGIN to its exit status, once everything is attached: signals, the status line and the verdict. */
#pragma once

#include "cli/options.h"
#include "session/session.h"

/* All borrowed. */
struct trace {
	const struct options *options;
	struct session *session;
	const struct diagnostics *diagnostics;
};

/* Returns as run_trace() does, and says what should become of commands that are still running. */
int trace_run(const struct trace *trace, enum command_fate *fate, struct error *error);
