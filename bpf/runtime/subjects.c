/* Which thread an event of the kernel is about, and whether that one is traced. It need not be the one that runs. */
#include "runtime.h"

FUNCTION subject_has_just_left(u64 task, u64 pid)
{
	if (!(field_of(task, task_struct, flags) & ABI_TASK_EXITING))
		return false;

	u32 key = ABI_EXITED_KEY((u32)pid), *exited = bpf_map_lookup_elem(linked_map(ABI_MAP_SCOPE), &key);

	return exited && *exited == pid;
}

INLINE bool is_in_cgroup(u64 task)
{
	u64 cgroup = member_of(field_of(task, task_struct, cgroups), css_set, dfl_cgrp, sizeof(u64));
	u64 ancestor = member_of(cgroup + linked(ABI_CGROUP_LEVEL) * sizeof(u64), cgroup, ancestors, sizeof(u64));

	return member_of(cgroup, cgroup, level, sizeof(u32)) >= linked(ABI_CGROUP_LEVEL) &&
	       member_of(member_of(ancestor, cgroup, kn, sizeof(u64)), kernfs_node, id, sizeof(u64)) ==
	           linked(ABI_CGROUP_ID);
}

FUNCTION subject_is_in_scope(u64 task, u64 process)
{
	u32 pid = process;

	if (linked(ABI_ALL_PROCESSES))
		return pid != 0 || !linked(ABI_NAMESPACE_LEVEL);
	if (linked(ABI_CGROUP_ID) && is_in_cgroup(task))
		return true;
	return bpf_map_lookup_elem(linked_map(ABI_MAP_SCOPE), &pid) || subject_has_just_left(task, pid);
}

/* Makes the firing about that task, and returns whether it counts. */
FUNCTION subject_set(u64 frame, u64 task)
{
	struct abi_frame *state = frame_at(frame);
	u64 ids = task_ids_in_namespace(task);

	state->subject = task;
	state->pid = ids >> 32;
	state->tid = ids;
	return subject_is_in_scope(task, ids >> 32);
}

FUNCTION subject_task(u64 frame)
{
	return subject_of(frame);
}

/* Returns an enum abi_subject_state. */
FUNCTION subject_state(u64 frame)
{
	if (!is_about_another(frame))
		return ABI_SUBJECT_IS_HERE;
	return field_of(subject_of(frame), task_struct, on_cpu) ? ABI_SUBJECT_IS_ELSEWHERE : ABI_SUBJECT_IS_OFF_CPU;
}

FUNCTION firing_accept(u64 frame)
{
	struct abi_site *site = site_of(frame);

	frame_at(frame)->is_accepted = true;
	if (!site->has_fired)
		site->has_fired = true;
	return 0;
}

/* Notes that the object at `key` is the task's. The kernel reuses addresses, so an untraced task wipes the note. */
FUNCTION initiator_set(u64 key, u64 task)
{
	if (!task || !subject_is_in_scope(task, process_id(task))) {
		if (bpf_map_lookup_elem(linked_map(ABI_MAP_INITIATORS), &key))
			bpf_map_delete_elem(linked_map(ABI_MAP_INITIATORS), &key);
		return 0;
	}

	u64 leader = field_of(task, task_struct, group_leader);
	struct abi_initiator initiator = {task, field_of(task, task_struct, start_time), leader,
	                                  field_of(leader, task_struct, start_time)};

	if (bpf_map_update_elem(linked_map(ABI_MAP_INITIATORS), &key, &initiator, BPF_ANY))
		count(ABI_DROP_UPDATE);
	return 0;
}

/* The memory of a task that has ended either still says so, or has been put to another use. */
INLINE bool is_alive(u64 task, u64 start_time)
{
	return field_of(task, task_struct, start_time) == start_time && !field_of(task, task_struct, exit_state);
}

/* Returns the task, or 0. */
FUNCTION initiator_find(u64 key)
{
	const struct abi_initiator *initiator = bpf_map_lookup_elem(linked_map(ABI_MAP_INITIATORS), &key);

	if (!initiator)
		return 0;
	if (is_alive(initiator->task, initiator->start_time))
		return initiator->task;
	return is_alive(initiator->leader, initiator->leader_start_time) ? initiator->leader : 0;
}

/* Of the firings that bring one key at about the same time, only the first gets true. */
FUNCTION key_is_new(u64 key)
{
	u64 *slot = &control()->seen_keys[(key * 0x9e3779b97f4a7c15 >> 32) % ABI_SEEN_KEYS];

	return __sync_lock_test_and_set(slot, key) != key;
}

/* Returns `to`. Some kernels leave a switch out of their tracepoint, which shows at the next one on that CPU. */
FUNCTION switch_note(u64 from, u64 to)
{
	u64 cpu = bpf_get_smp_processor_id();

	if (cpu >= ABI_WATCHED_CPUS)
		return to;

	u64 *last = &control()->switched_to[at_most(cpu, ABI_WATCHED_CPUS - 1)];

	if (*last && *last != from && subject_is_in_scope(from, process_id(from)))
		__sync_fetch_and_add(&control()->unseen_switches, 1);
	return *last = to;
}

EXPORTS(subjects, EXPORT(switch_note) EXPORT(subject_set) EXPORT(subject_task) EXPORT(subject_state)
                      EXPORT(firing_accept) EXPORT(initiator_set) EXPORT(initiator_find) EXPORT(key_is_new))
