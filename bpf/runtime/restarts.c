/* What a program sees of a system call that a signal has interrupted. At the tracepoint sys_exit its result is still
 * one of the kernel's own codes, which handle_signal() then turns into EINTR or into a restart. */
#include "restarts.h"

#include <bpf/bpf_core_read.h>

enum {
	RESTARTS_IF_ASKED = 512,       /* ERESTARTSYS: unless the handler lacks SA_RESTART */
	RESTARTS_ALWAYS = 513,         /* ERESTARTNOINTR */
	RESTARTS_BY_OWN_CALL = 516,    /* ERESTART_RESTARTBLOCK: by restart_syscall(2); like 514, only if no handler runs */
	ASKS_FOR_RESTART = 0x10000000, /* SA_RESTART */
	IGNORED = 1,                   /* SIG_IGN */
	SIGNALS_EXAMINED = 8,
};

enum handling {
	NO_HANDLER,
	HANDLER_INTERRUPTS,
	HANDLER_RESTARTS,
};

/* Counts the ones below the lowest one, without a branch. */
INLINE u64 lowest_bit(u64 set)
{
	u64 bits = (set & -set) - 1;

	bits -= bits >> 1 & 0x55 * EACH_BYTE;
	bits = (bits & 0x33 * EACH_BYTE) + (bits >> 2 & 0x33 * EACH_BYTE);
	return ((bits + (bits >> 4)) & 0x0f * EACH_BYTE) * EACH_BYTE >> 56;
}

/* The kernel delivers the lowest signal first, and the first handler decides. */
FUNCTION first_handling(u64 pending)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	u64 actions = (u64)BPF_CORE_READ(task, sighand) + bpf_core_field_offset(struct sighand_struct, action);

	pending &= ~BPF_CORE_READ(task, blocked.sig[0]);
#pragma clang loop unroll(disable)
	for (int i = 0; i < SIGNALS_EXAMINED && pending; i++, pending &= pending - 1) {
		struct k_sigaction *action = (void *)(actions + lowest_bit(pending) * bpf_core_type_size(struct k_sigaction));

		if ((u64)BPF_CORE_READ(action, sa.sa_handler) > IGNORED)
			return BPF_CORE_READ(action, sa.sa_flags) & ASKS_FOR_RESTART ? HANDLER_RESTARTS : HANDLER_INTERRUPTS;
	}
	return NO_HANDLER;
}

/* Returns whether the call will fail with EINTR. If not, it does not return to the program yet. */
FUNCTION syscall_is_interrupted(u64 code)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	u64 handling = first_handling(BPF_CORE_READ(task, pending.signal.sig[0]));

	if (handling == NO_HANDLER)
		handling = first_handling(BPF_CORE_READ(task, signal, shared_pending.signal.sig[0]));
	if (code == RESTARTS_ALWAYS || handling == NO_HANDLER)
		return false;
	return code != RESTARTS_IF_ASKED || handling == HANDLER_INTERRUPTS;
}

/* Returns the number of the call whose return this is for the program, or ABI_SYSCALL_COUNT if it sees none. */
FUNCTION syscall_resolve_restart(u64 number, s64 result)
{
	if (!firing_is_in_scope())
		return number;

	struct abi_thread *thread = thread_find();

	if (is_restart_call(number) && thread && thread->restarted_call) {
		number = thread->restarted_call - 1;
		thread->restarted_call = 0;
	}
	if (!is_restart_code(result) || syscall_is_interrupted(-result))
		return number;
	if (-result == RESTARTS_BY_OWN_CALL && (thread = thread_find_or_create()))
		thread->restarted_call = number + 1;
	return ABI_SYSCALL_COUNT;
}

EXPORTS(restarts, EXPORT(syscall_resolve_restart))
