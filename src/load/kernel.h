/* Parts of the kernel's interface that are newer than the headers of some supported distributions. */
#pragma once

#include <stdint.h>

enum {
	KERNEL_TRACE_UPROBE_MULTI = 48,
	/* The system calls by which x86-64 runs return probes and optimized uprobes */
	KERNEL_X86_URETPROBE = 335,
	KERNEL_X86_UPROBE = 336,
};

struct kernel_uprobe_multi {
	uint32_t program, unused_target, attach_type, unused_flags;
	uint64_t path, offsets, semaphore_offsets, cookies;
	uint32_t count, flags, pid, padding;
};
