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
