/* The kernel's stack, which the program's entry has put in the frame, without the frames of the tracing itself. */
#include "runtime.h"

/* Whether the first `count` bounds exist, and none lies above the address. As a function of its own, it keeps the
 * verifier from following each path of the search. */
FUNCTION code_bounds_reach(u64 count, u64 address)
{
	const struct abi_kernel *kernel = &control()->kernel;

	return count <= kernel->code_bound_count && word_at(kernel->code_bounds + (count - 1) * sizeof(u64)) <= address;
}

/* Whether the address is in the kernel's own code: see struct abi_kernel. */
FUNCTION address_is_kernel_code(u64 address)
{
	u64 below = 0;

#pragma clang loop unroll(disable)
	for (int bit = ABI_KERNEL_CODE_BOUND_BITS - 1; bit >= 0; bit--) {
		u64 reaches = code_bounds_reach(below + (1ULL << bit), address);

		barrier_var(reaches);
		below += reaches << bit;
	}
	return below % 2 || !control()->kernel.code_bound_count;
}

INLINE struct abi_kernel_stack *kernel_stack_of(u64 frame)
{
	return at(frame + linked(ABI_FRAME_KERNEL_STACK));
}

INLINE u64 kernel_stack_address(u64 frame, u64 index)
{
	return frame + linked(ABI_FRAME_KERNEL_STACK) + offsetof(struct abi_kernel_stack, addresses) + index * sizeof(u64);
}

/* The number of frames, and above it how many of the innermost are the tracing's own. */
FUNCTION kernel_stack_measure(u64 frame)
{
	const u64 most_own_frames = 10;
	s64 size = kernel_stack_of(frame)->size;
	u64 depth = size > 0 ? size / sizeof(u64) : 0, own = 0;

	if (kernel_stack_of(frame)->is_sample)
		return depth;
#pragma clang loop unroll(disable)
	while (own < most_own_frames && own < depth && !address_is_kernel_code(word_at(kernel_stack_address(frame, own))))
		own++;
	if (own == most_own_frames || own == depth)
		own = 0;

	/* Newer kernels jump to a function's trampoline, and so leave no frame of the function itself. */
	const u64 longest_prologue = 32;
	u64 function = kernel_stack_of(frame)->function;

	if (function && own && word_at(kernel_stack_address(frame, own)) - function > longest_prologue)
		word_at(kernel_stack_address(frame, --own)) = function;
	return own << 32 | (depth - own);
}

FUNCTION kernel_stack_record(u64 frame, u64 to, u64 limit)
{
	u64 measures = kernel_stack_measure(frame), depth = smaller((u32)measures, limit);

	*(struct abi_stack *)at(to) = (struct abi_stack){0, depth, depth < (u32)measures};
	memory_move(to + sizeof(struct abi_stack), kernel_stack_address(frame, measures >> 32), depth * sizeof(u64));
	return to;
}

FUNCTION kernel_stack_depth(u64 frame)
{
	return (u32)kernel_stack_measure(frame);
}

FUNCTION kernel_stack_caller(u64 frame)
{
	u64 measures = kernel_stack_measure(frame);

	return (u32)measures < 2 ? 0 : word_at(kernel_stack_address(frame, (measures >> 32) + 1));
}

EXPORTS(kernel_stacks, EXPORT(kernel_stack_record) EXPORT(kernel_stack_depth) EXPORT(kernel_stack_caller))
