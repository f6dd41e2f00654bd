/* Where a process should have traps. It can lose them by dropping or replacing its code, and the kernel reports
 * neither. So they are looked at now and then, and by bpf/watch as the process exits or calls exec. */
#pragma once

#include <linux/types.h>

#define ABI_MAX_TRAPS 128

struct abi_trap {
	__u64 address;
	__u64 original; /* the eight bytes there, as the file has them */
};

struct abi_traps {
	__u32 count;
	__u32 missing; /* 0, or one more than the index of a trap that was not there */
	struct abi_trap traps[ABI_MAX_TRAPS];
};
