/* The user registers, and the firings whose arguments come from them: system calls and timers. */
#include "restarts.h"

#include <bpf/bpf_core_read.h>

u64 firing_begin(u64 site_address);

#define EXTRA(state, index) ((state)->registers[ABI_REGISTER_EXTRA + (index)])

INLINE void load_syscall_arguments(struct abi_frame *state)
{
	static const int native[] = {SYSCALL_REGISTERS}, compat[] = {COMPAT_SYSCALL_REGISTERS};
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

FUNCTION registers_load(u64 frame)
{
	struct abi_frame *state = frame_at(frame);
	const volatile u64 *registers = user_registers();

#pragma unroll
	for (int i = 0; i < ABI_USER_REGISTERS; i++) {
		if (is_readable_register(i))
			state->registers[i] = registers[i];
	}
	return 0;
}

FUNCTION register_read(u64 frame, u64 number)
{
	if (is_about_another(frame))
		return fault(frame, ABI_FAULT_NOT_RUNNING, 0);
	if (number >= ABI_USER_REGISTERS)
		return fault(frame, ABI_FAULT_BAD_INDEX, number);
	return frame_at(frame)->registers[at_most(number, ABI_USER_REGISTERS)];
}

/* There are four tables of sites: for entries and returns, of native and of compat calls. */
INLINE u64 begin_syscall(u64 number, bool is_return)
{
	u64 table = is_return * 2 + is_compat_call();

	if (!HAS_COMPAT_SYSCALL_NAMES && is_compat_call() && firing_is_in_scope())
		control()->has_unnamed_syscalls = true;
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
	const s64 interrupted = -4; /* EINTR */
	u64 number = syscall_number(user_registers());

	if (is_compat_call() && (int)result < 0 && (int)result >= -largest_errno)
		result = (int)result;
	if (is_restart_code(result) || is_restart_call(number)) {
		number = syscall_resolve_restart(number, result);
		result = is_restart_code(result) ? interrupted : result;
	}

	u64 frame = begin_syscall(number, true);

	if (!frame)
		return 0;

	struct abi_frame *state = frame_at(frame);

	if (result < 0 && result >= -largest_errno) {
		state->error_number = -result;
		result = -1;
	}
	EXTRA(state, 0) = result;
	EXTRA(state, 1) = state->error_number;
	return frame;
}

/* Whether the thread is doing the tracer's work: it is held, or it runs in a page that the kernel adds for uprobes. */
INLINE bool is_working_for_tracer(void)
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	u64 pc = user_registers()[ABI_PC], page = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
	u32 thread = bpf_get_current_pid_tgid();

	return (page && pc - page < SMALLEST_PAGE) || is_in_uprobe_trampoline(pc) ||
	       bpf_map_lookup_elem(linked_map(ABI_MAP_HELD), &thread);
}

FUNCTION firing_begin_sample(u64 cookie)
{
	return is_working_for_tracer() ? 0 : firing_begin(cookie);
}

/* `calls` has a byte for each native call, and then for each compat one. */
INLINE bool is_among(u64 calls, u64 number)
{
	return number < ABI_SYSCALL_COUNT && byte_at(calls + (u64)is_compat_call() * ABI_SYSCALL_COUNT + number);
}

/* For a probe that is made from some system calls. Its words are their arguments. */
FUNCTION firing_begin_call_entry(u64 site_address, u64 calls, u64 number)
{
	u64 frame = is_among(calls, number) ? firing_begin(site_address) : 0;

	if (frame)
		load_syscall_arguments(frame_at(frame));
	return frame;
}

/* Its words are the result, which is a negative errno on failure, and then the call's arguments. */
FUNCTION firing_begin_call_return(u64 site_address, u64 calls, s64 result)
{
	u64 frame = is_among(calls, syscall_number(user_registers())) ? firing_begin(site_address) : 0;

	if (!frame)
		return 0;

	struct abi_frame *state = frame_at(frame);

	load_syscall_arguments(state);
	if (ABI_MACHINE_ARM64) /* the result has taken its register */
		EXTRA(state, 0) = user_registers()[ABI_CONTEXT_REGISTERS];
#pragma unroll
	for (int i = 6; i > 0; i--)
		EXTRA(state, i) = EXTRA(state, i - 1);
	EXTRA(state, 0) = is_compat_call() ? (int)result : result;
	return frame;
}

/* The system call that the running thread is in, or -1. */
FUNCTION syscall_current(u64 frame)
{
	if (is_about_another(frame))
		return fault(frame, ABI_FAULT_NOT_RUNNING, 0);
	return is_compat_call() ? -1 : (int)syscall_number(user_registers());
}

/* A timer's arguments: the interrupted program counter, first if it is the kernel's and second if not. */
FUNCTION timer_set_arguments(u64 frame, s64 pc)
{
	struct abi_frame *state = frame_at(frame);

	if (!pc)
		pc = (s64)user_registers()[ABI_PC];
	EXTRA(state, 0) = pc < 0 ? pc : 0;
	EXTRA(state, 1) = pc < 0 ? 0 : pc;
	return 0;
}

EXPORTS(registers, EXPORT(registers_load) EXPORT(register_read) HOT(firing_begin_syscall_entry)
                       HOT(firing_begin_syscall_return) EXPORT(firing_begin_sample) EXPORT(timer_set_arguments)
                           EXPORT(firing_begin_call_entry) EXPORT(firing_begin_call_return) EXPORT(syscall_current))
