/* What differs between machines: user registers, and the numbers and arguments of system calls. */
#include "runtime.h"

u64 firing_begin(u64 site_address);

#define EXTRA(state, index) ((state)->registers[ABI_REGISTER_EXTRA + (index)])

#ifdef __TARGET_ARCH_x86
enum {
	BP = 4,
	BX = 5,
	R10 = 7,
	R9 = 8,
	R8 = 9,
	CX = 11,
	DX = 12,
	SI = 13,
	DI = 14,
	ORIG_AX = 15,
	PC = 16,
	CS = 17,
	WORDS = 20
};

INLINE bool is_compat_call(void)
{
	const u32 ts_compat = 2;

	return bpf_get_current_task_btf()->thread_info.status & ts_compat;
}

INLINE u64 syscall_number(void)
{
	return user_registers()[ORIG_AX];
}

/* Newer kernels make this one a union, which the verifier will not read as a word. */
INLINE bool is_readable(int word)
{
	return word != CS;
}

INLINE void load_syscall_arguments(struct abi_frame *state)
{
	static const int native[] = {DI, SI, DX, R10, R8, R9}, compat[] = {BX, CX, DX, SI, DI, BP};
	const volatile u64 *registers = user_registers();

#pragma unroll
	for (int i = 0; i < 6; i++)
		EXTRA(state, i) = registers[native[i]];
	if (!is_compat_call())
		return;
#pragma unroll
	for (int i = 0; i < 6; i++)
		EXTRA(state, i) = (u32)registers[compat[i]];
}
#else
enum {
	PC = 32,
	WORDS = 34,
	SYSCALLNO = 35
};

INLINE bool is_compat_call(void)
{
	return false;
}

INLINE u64 syscall_number(void)
{
	return *(const volatile u32 *)&user_registers()[SYSCALLNO];
}

INLINE bool is_readable(int word)
{
	return word < WORDS;
}

INLINE void load_syscall_arguments(struct abi_frame *state)
{
	const volatile u64 *registers = user_registers();

#pragma unroll
	for (int i = 0; i < 6; i++)
		EXTRA(state, i) = registers[i];
}
#endif

FUNCTION registers_load(u64 frame)
{
	struct abi_frame *state = frame_at(frame);
	const volatile u64 *registers = user_registers();

#pragma unroll
	for (int i = 0; i < WORDS; i++) {
		if (is_readable(i))
			state->registers[i] = registers[i];
	}
	return 0;
}

FUNCTION register_read(u64 frame, u64 number)
{
	if (number >= WORDS)
		return fault(frame, ABI_FAULT_BAD_INDEX, number);
	return frame_at(frame)->registers[at_most(number, WORDS)];
}

/* There are four tables of sites: for entries and returns, of native and of compat calls. */
INLINE u64 begin_syscall(u64 number, bool is_return)
{
	u64 table = is_return * 2 + is_compat_call();

	if (number >= ABI_SYSCALL_COUNT)
		return 0;
	return firing_begin(*(u32 *)at(linked(ABI_SYSCALLS) + (table * ABI_SYSCALL_COUNT + number) * sizeof(u32)));
}

FUNCTION firing_begin_syscall_entry(u64 number)
{
	u64 frame = begin_syscall(number, false);

	if (frame)
		load_syscall_arguments(frame_at(frame));
	return frame;
}

FUNCTION firing_begin_syscall_return(s64 result)
{
	const s64 largest_errno = 4095;
	u64 frame = begin_syscall(syscall_number(), true);

	if (!frame)
		return 0;

	struct abi_frame *state = frame_at(frame);

	if (is_compat_call() && (int)result < 0 && (int)result >= -largest_errno)
		result = (int)result;
	if (result < 0 && result >= -largest_errno) {
		state->error_number = -result;
		result = -1;
	}
	EXTRA(state, 0) = result;
	EXTRA(state, 1) = state->error_number;
	return frame;
}

/* A timer's arguments: the interrupted program counter, first if it is the kernel's and second if not. */
FUNCTION timer_set_arguments(u64 frame, s64 pc)
{
	struct abi_frame *state = frame_at(frame);

	if (!pc)
		pc = (s64)user_registers()[PC];
	EXTRA(state, 0) = pc < 0 ? pc : 0;
	EXTRA(state, 1) = pc < 0 ? 0 : pc;
	return 0;
}

EXPORTS(registers, EXPORT(registers_load) EXPORT(register_read) HOT(firing_begin_syscall_entry)
                       HOT(firing_begin_syscall_return) EXPORT(timer_set_arguments))
