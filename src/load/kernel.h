/* Parts of the bpf() interface that are newer than the headers of some supported distributions. */
#pragma once

#include <stdint.h>

enum {
	KERNEL_TRACE_UPROBE_MULTI = 48
};

struct kernel_uprobe_multi {
	uint32_t program, unused_target, attach_type, unused_flags;
	uint64_t path, offsets, semaphore_offsets, cookies;
	uint32_t count, flags, pid, padding;
};
