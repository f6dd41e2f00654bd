/* The inside of a session, for the two files that implement session.h: session.c makes and ends it, and loop.c runs it.
 */
#pragma once

#include "kernel/kernel.h"
#include "provider/providers.h"
#include "session/companion_watch.h"
#include "session/declarations.h"
#include "session/enabler.h"
#include "session/program_names.h"
#include "session/session.h"
#include "session/target_files.h"
#include "stacks/stacks.h"

enum session_phase {
	PHASE_PREPARING,
	PHASE_ATTACHED,
	PHASE_RUNNING,
	PHASE_STOPPED, /* after it has run */
};

/* In the order of their making. A pointer is NULL until then. */
struct session {
	struct session_request request;
	enum session_phase phase;
	struct journal journal;
	struct sources sources;
	struct features features;
	bool lacks_privilege;
	struct catalog catalog;
	struct machine_files machine;
	struct targets *targets;
	struct tracker *tracker;
	struct target_files files;
	struct program_names names;
	struct kernel kernel;
	struct probe_sources probe_sources; /* with that kernel */
	struct program *program;
	struct match_set matches;
	struct enabler enabler;
	struct compiled_script *compiled;
	struct engine *engine;
	struct stacks *stacks; /* NULL unless the script has stacks or symbols */
	struct consumer *consumer;
	struct attachment_set *attachments;
	struct provider_set providers;
	struct companion_watch companions;

	/* loop.c */
	int events, timer; /* an epoll instance, and the one timer in it; -1 until the start */
	bool has_events;   /* the last wait ended for those */
	uint64_t next_poll, next_sweep;
	uint64_t deadline; /* from the start on; UINT64_MAX for none */
};
