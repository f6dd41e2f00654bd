/* The checks on a run or a replay: --expect, --baseline and --strict, the reports on them, and the exit status. */
#pragma once

#include "cli/options.h"
#include "expect/expect.h"
#include "recording/replay.h"

struct checks {
	const struct options *options;
	const struct diagnostics *diagnostics;
	struct expectations expectations; /* for the run to parse and check */
	bool has_command_failed;          /* for the run to set */
	struct replay *baseline;
	VECTOR(struct sink) reports;
};

/* Reads the baseline and opens the reports, so that a mistake in them shows before anything is traced. The checks must
 * be closed even if this fails. */
int checks_open(struct checks *checks, const struct options *options, const struct diagnostics *diagnostics,
                struct error *error);
/* Takes the status that the run would have without the checks, and the error if it failed. Writes the reports, frees
 * the checks, and returns the status to exit with. */
int checks_close(struct checks *checks, int status, struct error *error);
