/* Finding the goroutine that a thread runs. */
#pragma once

#include "runtime.h"

struct goroutine {
	u64 address; /* of its runtime.g, or 0 */
	u64 stack_top;
};

/* Go code keeps the address in a register, and a runtime.g starts with the bounds of its stack. C code, and the
 * runtime on its own stacks, fail the check: a goroutine's stack has a power of two for its size. */
INLINE struct goroutine goroutine_current(void)
{
	const volatile u64 *registers = user_registers();
	u64 address = registers[ABI_GOROUTINE], stack[2] = {0};

	bpf_probe_read_user(stack, sizeof(stack), (void *)address);

	u64 size = stack[1] - stack[0];

	if (registers[ABI_SP] - stack[0] >= size || (size & (size - 1)))
		return (struct goroutine){0};
	return (struct goroutine){address, stack[1]};
}

/* Its id, or its address if that is not found. `goid` follows `atomicstatus` in runtime.g, which is 144 bytes in, or
 * 152 in Go 1.23 and 1.24. The word before it is a pointer, and so never looks like a status. */
INLINE u64 goroutine_id(u64 address)
{
	const u64 being_scanned = 0x1000, last_status = 15;
	u64 words[3] = {0};

	bpf_probe_read_user(words, sizeof(words), (void *)(address + 144));
	if ((words[0] & ~being_scanned) - 1 < last_status)
		return words[1];
	return (words[1] & ~being_scanned) - 1 < last_status ? words[2] : address;
}
