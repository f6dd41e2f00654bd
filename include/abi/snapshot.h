/* What the tracer and the kernel share to take the stack of a thread that is not running.
 *
 * A program can read only the memory of the process that it runs in. So it runs in the tracer, which copies the
 * thread's pages into a window of its own. The walk is rehearsed until it misses no page that can be had. */
#pragma once

#include "abi/language.h"
#include "abi/machine.h"

#define ABI_SNAPSHOT_MISSES 1024
#define ABI_SNAPSHOT_FRAMES 1024

enum abi_rehearsal {
	ABI_REHEARSES = 1, /* no clause runs */
	ABI_REHEARSES_STACK = 2,
	ABI_REHEARSES_ENTITY = 4,
};

/* The kernel's side fills it. */
struct abi_stopped_thread {
	__u64 task; /* 0 if it has gone */
	__u64 is_on_cpu, switches;
	__u64 thread_pointer;
	__u64 registers[ABI_CONTEXT_REGISTERS];
};

struct abi_snapshot {
	struct abi_stopped_thread thread;
	__u64 window, mask; /* the copy of an address is at `window` plus its bits in `mask` */
	__u64 rehearsal;
	__u64 missed[ABI_SNAPSHOT_MISSES]; /* addresses that could not be read, by their pages */
	/* For a rehearsal to work in */
	__u64 stack[ABI_SNAPSHOT_FRAMES + 2];
	__u64 state[ABI_JSTACK_STATE_SIZE / 8 + 2 * ABI_SNAPSHOT_FRAMES];
};
