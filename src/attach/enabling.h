/* A program's descriptions, matched to the targets' probes and kept attached while the targets change. A run is:
 *
 *   features_detect, targets_open, program_compile, enabling_new, enabling_engine_options, engine_new,
 *   enabling_attach, enabling_begin, [print BEGIN's records], enabling_start,
 *   [poll enabling_descriptor and call enabling_handle, until targets_are_gone or another reason to stop],
 *   enabling_stop, [drain the ring], enabling_end, [print the results], enabling_detach, enabling_explain,
 *   enabling_free, engine_free, targets_close
 *
 * Warnings go to stderr through notice(). */
#pragma once

#include <stdio.h>

#include "lang/tree.h"
#include "load/engine.h"
#include "target/targets.h"

struct enabling;

/* Matches every description, and touches neither the kernel nor a target. It borrows all three arguments. Fails on a
 * description that matches nothing (unless zdefs), on a hazard (unless destructive) and on an unreadable argument. */
struct enabling *enabling_new(struct targets *targets, const struct program *program, const struct settings *settings,
                              struct error *error);
/* Takes NULL. Detaches what is still attached, so the engine must still exist. */
void enabling_free(struct enabling *enabling);

/* The pairs of clause and probe so far, over the clauses of that source: "matched N probes". */
size_t enabling_match_count(const struct enabling *enabling, uint32_t source);

/* Fills all of the options, which then point into the enabling. */
void enabling_engine_options(const struct enabling *enabling, struct engine_options *options);
/* Has `observer` told of each -p or -c process, and each descendant, that may have mapped new code; while it is held,
 * if it is. Call it before enabling_attach(). */
typedef void enabling_observer(void *context, pid_t pid);
void enabling_observe(struct enabling *enabling, enabling_observer *observer, void *context);
/* Makes every matched probe live. No clause runs yet. */
int enabling_attach(struct enabling *enabling, struct engine *engine, struct error *error);
/* Fires BEGIN. */
int enabling_begin(struct enabling *enabling, struct error *error);
/* Starts the engine and the timers, and lets the commands run. Leave it out if BEGIN has called exit(). */
int enabling_start(struct enabling *enabling, struct error *error);

/* Readable when enabling_handle() has work: a tick, an exit, an exec, a library or a new file. A command that loads
 * code waits until that is handled, so call it promptly. It never blocks. */
int enabling_descriptor(const struct enabling *enabling);
int enabling_handle(struct enabling *enabling, struct error *error);

/* Stops the engine and the timers. No target is held after this. */
void enabling_stop(struct enabling *enabling);
/* Fires END. */
int enabling_end(struct enabling *enabling, struct error *error);
/* Restores the targets' code and semaphores. Shows progress if that takes long. */
void enabling_detach(struct enabling *enabling);
/* Says which descriptions never fired, and why that may be. A command that is a shell or another launcher gets until
 * now to match a description: this fails if one never did (unless zdefs). */
int enabling_explain(struct enabling *enabling, struct error *error);

struct enabled_probe {
	uint32_t id;
	const char *provider; /* as -l lists it: with the pid, if the probe is one process's */
	const char *module, *function, *name;
	const struct probe_declaration *declaration; /* its parameters, or NULL */
};

/* NULL for an id that was never handed out. The result lasts as long as the enabling. */
const struct enabled_probe *enabling_find_probe(const struct enabling *enabling, uint32_t id);

/* -l: writes the probes that the program's descriptions match, or every probe if it has no clause. With `is_verbose`
 * each site's arguments follow. Needs no privilege for files, or for one's own processes. */
int enabling_list(struct targets *targets, const struct program *program, const struct settings *settings,
                  bool is_verbose, FILE *out, struct error *error);
