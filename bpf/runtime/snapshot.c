/* The firings of the provider snapshot, which are about a thread that is not running: see abi/snapshot.h. */
#include "unwind.h"

u64 frame_claim(u64 site_address, u64 ids);
u64 firing_accept(u64 frame);
u64 firing_end(u64 frame);
u64 jstack_record(u64 frame, u64 to, u64 limits, u64 self, u64 flags);
u64 erlang_entity_begin(u64 frame);
u64 entity_given_name(u64 frame, u64 to);
u64 erlang_entity_state(u64 frame, u64 wants_mailbox);

/* A whole program, for an iterator over one task. */
__noinline int snapshot_thread(const u64 *arguments)
{
	struct task_struct *task = (struct task_struct *)arguments[1];
	struct abi_stopped_thread *thread = &snapshot()->thread;

	if (!task || !task->mm)
		return 0;
	thread->task = (u64)task;
	thread->switches = task->nvcsw + task->nivcsw;
	forget_memory();
	thread->is_on_cpu = field_of((u64)task, task_struct, on_cpu);
	thread->thread_pointer = thread_pointer_of(task);
	bpf_probe_read_kernel(thread->registers, sizeof(thread->registers), (void *)bpf_task_pt_regs(task));
	return 0;
}

FUNCTION firing_begin_snapshot(u64 site_address, u64 ids)
{
	u64 frame = frame_claim(site_address, ids), rehearsal = snapshot()->rehearsal;
	u64 stack = linked(ABI_SNAPSHOT) + offsetof(struct abi_snapshot, stack);

	if (!frame)
		return 0;
	frame_at(frame)->subject = snapshot()->thread.task;
	if (!rehearsal) {
		firing_accept(frame);
		return frame;
	}
	if (rehearsal & ABI_REHEARSES_STACK)
		jstack_record(frame, stack, (u64)ABI_SNAPSHOT_FRAMES << 32 | ABI_SNAPSHOT_FRAMES,
		              linked(ABI_SNAPSHOT) + offsetof(struct abi_snapshot, state), ABI_JSTACK_NATIVE);
	if (rehearsal & ABI_REHEARSES_ENTITY) {
		erlang_entity_begin(frame);
		entity_given_name(frame, linked(ABI_SNAPSHOT) + sizeof(struct abi_snapshot));
		erlang_entity_state(frame, true);
		frame_at(frame)->fault = 0;
	}
	firing_end(frame);
	return 0;
}

EXPORTS(snapshot, EXPORT(snapshot_thread) EXPORT(firing_begin_snapshot))
