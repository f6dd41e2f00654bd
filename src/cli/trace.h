/* A run from BEGIN to its exit status, once everything is attached. */
#pragma once

#include "attach/enabling.h"
#include "cli/options.h"
#include "consume/consumer.h"
#include "stacks/stacks.h"

/* All borrowed. */
struct trace {
	const struct options *options;
	uint32_t first_program; /* the place among the sources of the first of the options' programs */
	struct targets *targets;
	struct enabling *enabling;
	struct engine *engine;
	struct stacks *stacks; /* or NULL */
	struct consumer *consumer;
};

/* Returns as run_trace() does, and says what should become of commands that are still running. */
int trace_run(const struct trace *trace, enum command_fate *fate, struct error *error);
