/* --check: what this machine supports, proved by tracing. It returns as run_trace() does. */
#pragma once

#include "cli/options.h"

int check_machine(struct options *options, struct error *error);
