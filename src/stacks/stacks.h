/* The tracer's side of stacks and symbols: it gives the in-kernel unwinder its tables, and the output its names. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "output/names.h"
#include "util/diagnostics.h"
#include "util/settings.h"

struct stacks;

/* `shared` is the region of abi/unwind.h, which must outlive the result. */
struct stacks *stacks_new(void *shared, size_t size, bool needs_tables, const struct settings *settings,
                          const struct diagnostics *diagnostics);
/* Takes NULL. */
void stacks_free(struct stacks *stacks);

/* Has the kernel told of each process's Erlang, Perl or Python, before any is learnt. With `wants_frames` the region
 * has room for struct abi_functions at its end. `entity_space` is that of the provider erlang. */
void stacks_read_runtimes(struct stacks *stacks, bool wants_frames, uint32_t entity_space);

/* Learns the process's code now, so that its very next stack is whole. */
void stacks_learn(struct stacks *stacks, pid_t pid);
/* Learns the processes that the kernel has found unknown or changed. Call it before reading records. Takes NULL. */
void stacks_maintain(struct stacks *stacks);
/* As name_source's `symbol`. */
void stacks_name(struct stacks *stacks, pid_t pid, uint64_t address, struct symbol_names *names);
/* Says what would give names or lines to the frames that had none. Takes NULL. */
void stacks_explain(const struct stacks *stacks);
