/* The in-kernel code that differs between machines, beyond the numbers of abi/machine.h. Included by runtime.h. */
#pragma once

#include "abi/machine.h"

enum {
	SMALLEST_PAGE = 4096
};

#if ABI_MACHINE_X86

/* Whoever sees this store also sees the earlier ones. x86 keeps them in order by itself. */
INLINE void store_release(u64 *word, u64 value)
{
	forget_memory();
	*(volatile u64 *)word = value;
}

INLINE u64 thread_pointer_of(const struct task_struct *task)
{
	return task->thread.fsbase;
}

/* The address in a pointer of the traced process. */
INLINE u64 untagged(u64 pointer)
{
	return pointer;
}

/* The address in a saved return address. `trampoline` is that of return probes, or 0. */
INLINE u64 unsigned_return(u64 address, u64 trampoline __attribute__((unused)))
{
	return address;
}

/* As ABI_TEST_FLAGS numbers them. */
INLINE u64 condition_flags(const volatile u64 *registers)
{
	u64 flags = registers[18];

	return (flags & 1) | (flags >> 1 & 2) | (flags >> 4 & 12) | (flags >> 7 & 16);
}

/* Of a function that has no frame: at its first instruction, or at a return or a tail call. */
INLINE u64 bare_return_address(const volatile u64 *registers, u64 word_size)
{
	u64 address = 0;

	bpf_probe_read_user(&address, word_size == 4 ? 4 : 8, (void *)registers[ABI_SP]);
	return address;
}

/* Newer kernels turn a probed five-byte nop into a call to a page of their own. That holds a few instructions, the
 * first of which are push %rcx; push %r11; push %rax; mov $__NR_uprobe, %rax. */
INLINE bool is_in_uprobe_trampoline(u64 pc)
{
	u64 code[2] = {0};

	if (pc % SMALLEST_PAGE < 32)
		bpf_probe_read_user(code, sizeof(code), (void *)(pc - pc % SMALLEST_PAGE));
	return code[0] == 0x50c0c74850534151 && (code[1] & 0xffffffffff) == 0x050f000001;
}

/* Newer kernels make cs a union, which the verifier will not read as a word. */
INLINE bool is_readable_register(int number)
{
	return number != 17;
}

/* Whether the thread is in a 32-bit system call: TS_COMPAT. */
INLINE bool is_compat_call(void)
{
	return bpf_get_current_task_btf()->thread_info.status & 2;
}

/* orig_ax */
INLINE u64 syscall_number(const volatile u64 *registers)
{
	return registers[15];
}

/* di, si, dx, r10, r8, r9; and bx, cx, dx, si, di, bp */
#define SYSCALL_REGISTERS 14, 13, 12, 7, 9, 8
#define COMPAT_SYSCALL_REGISTERS 5, 11, 12, 13, 14, 4
#define HAS_COMPAT_SYSCALL_NAMES true
#define RESTART_SYSCALL 219

#else

INLINE void store_release(u64 *word, u64 value)
{
	__sync_lock_test_and_set(word, value);
}

INLINE u64 thread_pointer_of(const struct task_struct *task)
{
	return task->thread.uw.tp_value;
}

/* The processor ignores a user pointer's top byte, where allocators keep tags, but the kernel's helpers do not. */
INLINE u64 untagged(u64 pointer)
{
	return pointer & (u64)((s64)(pointer << 8) >> 8);
}

/* Pointer authentication signs the bits above the address. Programs stay within 48 bits, but a kernel with 52-bit
 * addresses puts its trampoline at the very top. */
INLINE u64 unsigned_return(u64 address, u64 trampoline)
{
	return address & ((1ULL << (trampoline >> 48 ? 52 : 48)) - 1);
}

INLINE u64 condition_flags(const volatile u64 *registers)
{
	return registers[33] >> 28 & 15;
}

INLINE u64 bare_return_address(const volatile u64 *registers, u64 word_size __attribute__((unused)))
{
	return registers[ABI_LINK_REGISTER];
}

INLINE bool is_in_uprobe_trampoline(u64 pc __attribute__((unused)))
{
	return false;
}

INLINE bool is_readable_register(int number __attribute__((unused)))
{
	return true;
}

/* TIF_32BIT */
INLINE bool is_compat_call(void)
{
	return bpf_get_current_task_btf()->thread_info.flags >> 22 & 1;
}

/* syscallno */
INLINE u64 syscall_number(const volatile u64 *registers)
{
	return *(const volatile u32 *)&registers[35];
}

#define SYSCALL_REGISTERS 0, 1, 2, 3, 4, 5
#define COMPAT_SYSCALL_REGISTERS SYSCALL_REGISTERS
#define HAS_COMPAT_SYSCALL_NAMES false
#define RESTART_SYSCALL 128

#endif
