/* A compiled script in the kernel: its memory, maps and programs. It attaches nothing and prints nothing.
 *
 * There is one program for each kind of firing. The attach cookie names a site, and the site says which clauses run,
 * so sites can be added at any time without loading anything. */
#pragma once

#include <sys/types.h>

#include "abi/record.h"
#include "abi/site.h"
#include "abi/snapshot.h"
#include "load/features.h"
#include "load/program_kind.h"
#include "util/diagnostics.h"

/* A program that the run may need. */
struct engine_program {
	const struct program_kind *kind;
	bool *clauses;                /* a flag for each clause that could ever run in it */
	struct entry_filters filters; /* for its entry */
};

struct engine_options {
	struct features features;
	const struct engine_program *programs; /* copied */
	size_t program_count;
	size_t expected_sites; /* room for some thousands more is added */
	size_t shared_size;    /* of large things for engine_share() */
	/* Firings count in every process; or else in those at or under a cgroup, and in those of `scope_map`. That is a
	 * BPF hash of 32-bit process ids, as the tracer's namespace has them, with 32-bit values; or 0 for none. */
	int scope_map;
	int held_map; /* a hash of the same shape, of the threads that wait for the tracer; or 0 */
	bool all_processes;
	uint64_t cgroup_id;
	uint32_t cgroup_level;
	const struct diagnostics *diagnostics;
};

struct engine_site {
	uint32_t probe_id;
	const char *provider, *module, *function, *name;
	pid_t pid;      /* if not 0, fire in this process and no other, whatever the scope */
	unsigned flags; /* enum abi_site_flag */
	uint32_t entity_argument;
	struct abi_jump jump;
	const struct abi_operand *operands;
	uint32_t operand_count;
	uint32_t shown_count; /* as in struct abi_site */
	/* For each clause, the description by which it matches, or NULL. With none, the site only tracks entities or locks.
	 */
	const struct description *const *clauses;
};

struct engine;

/* The engine borrows the compiled script. Until engine_start(), only engine_fire() runs clauses. */
struct engine *engine_new(const struct compiled_script *compiled, const struct settings *settings,
                          const struct engine_options *options, struct error *error);
void engine_free(struct engine *engine);

/* The descriptor of a kind's program, which is loaded on first use and stays the engine's. The kind must be among the
 * options'. */
int engine_program(struct engine *engine, const struct program_kind *kind, struct error *error);

/* Loads a kind's program for its tracepoint, as load/tracepoint.h says, and returns the descriptor of its link. */
int engine_attach_tracepoint(struct engine *engine, const struct program_kind *kind, struct error *error);

/* The same for a kind that has an `attach_btf_id`. */
int engine_attach_by_btf(struct engine *engine, const struct program_kind *kind, struct error *error);
/* Whether a raw tracepoint's program can be skipped for being preempted, so that a classic one is better. */
bool engine_wants_classic_tracepoints(const struct engine *engine);

bool engine_covers_all_processes(const struct engine *engine);

/* Copies the bytes to the script's memory. Returns their address, or 0 if there is no room. */
uint32_t engine_share(struct engine *engine, const void *bytes, size_t size);
void engine_describe_kernel(struct engine *engine, const struct abi_kernel *kernel);

/* Returns the site's cookie, which is positive. Sites beyond the expected ones and some thousands more take maps of
 * their own, and can only be fired through firing_begin(). */
int64_t engine_add_site(struct engine *engine, const struct engine_site *site, struct error *error);
/* Lets the site's memory be used again. Nothing may be attached with its cookie any more. */
void engine_remove_site(struct engine *engine, uint64_t cookie);
/* What keeps the keys of this provider's entities apart from others'. */
uint32_t engine_entity_space(struct engine *engine, const char *provider);
bool engine_site_fired(const struct engine *engine, uint64_t cookie);
/* Numbers are below 1024. `is_compat` selects the table of 32-bit x86 processes. */
void engine_set_syscall_site(struct engine *engine, bool is_return, bool is_compat, uint32_t number, uint64_t cookie);
void engine_set_error_site(struct engine *engine, uint64_t cookie);

/* Runs a site in program_direct. After exit() or engine_stop(), only one with `is_end` runs. */
int engine_fire(struct engine *engine, uint64_t cookie, bool is_end, struct error *error);
/* Runs a kind's program in the tracer. */
int engine_run(struct engine *engine, const struct program_kind *kind, const uint64_t context[2], struct error *error);
/* Loads a function of the runtime as the program of an iterator over tasks. The caller closes the descriptor. */
int engine_load_task_iterator(struct engine *engine, const char *function, struct error *error);
/* What a program with `is_snapshot` works with, set up to rehearse what the script needs, or else to run it. */
struct abi_snapshot *engine_snapshot(struct engine *engine, bool rehearses);
/* Firings count from now on, and for that long unless it is 0, whatever the tracer does meanwhile. */
void engine_start(struct engine *engine, uint64_t duration_ns);
/* No firing starts after this, and those under way have finished, unless they sleep on a page for over a second. */
void engine_stop(struct engine *engine);
/* Whether END has called repeat() since the last call. */
bool engine_take_repeat(struct engine *engine);
/* Whether the script has called exit(), and with what at last. */
bool engine_exited(const struct engine *engine, int *status);

/* Readable when the ring or the aggregation buffer is filling up, or after exit(). Lone records wake nobody: read them
 * on a timer. */
int engine_wake_descriptor(const struct engine *engine);
/* Hands over the records that were in the ring when it was called; a record is valid during the callback, which may
 * call engine_drain(). Stops at a callback's negative result and returns it; else returns the number of records. */
typedef int engine_record_callback(void *context, const struct abi_record *record, size_t size);
long engine_read(struct engine *engine, engine_record_callback *callback, void *context);

/* Hands over, and forgets, all that was aggregated before the call. `bucket` is 0 except in a histogram. */
typedef void engine_partial_callback(void *context, uint32_t aggregation, const void *key, size_t key_size,
                                     uint32_t bucket, const struct abi_partial *partial);
void engine_drain(struct engine *engine, engine_partial_callback *callback, void *context);
/* Whether the aggregation buffer is full enough that it should be drained now. */
bool engine_wants_drain(const struct engine *engine);

/* The region of abi/unwind.h, or NULL if the script has no stacks and no symbols. */
void *engine_unwind_memory(const struct engine *engine, size_t *size, bool *needs_tables);

/* For what the tracer itself has lost. */
void engine_count(struct engine *engine, enum abi_counter counter, uint64_t amount);
/* Totals since the start. */
void engine_counters(const struct engine *engine, uint64_t counters[ABI_COUNTER_COUNT]);
uint64_t engine_firings(const struct engine *engine);

/* Housekeeping, to be called at every turn of the main loop: it keeps the wall clock right, reports the runs that
 * the kernel has skipped, and frees the variables of dead threads, processes and entities when that is due. */
void engine_maintain(struct engine *engine);
