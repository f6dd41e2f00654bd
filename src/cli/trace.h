/* A run from BEGIN to its exit status, once everything is attached: signals and the status line. */
#pragma once

#include "cli/checks.h"
#include "session/session.h"

/* All borrowed. */
struct trace {
	const struct options *options;
	struct session *session;
	struct checks *checks;
	const struct diagnostics *diagnostics;
};

/* Returns the status for checks_close(), and says what should become of commands that are still running. */
int trace_run(const struct trace *trace, enum command_fate *fate, struct error *error);
