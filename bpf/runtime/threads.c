/* Facts about the firing thread and its process. Ids are those of the tracer's pid namespace. */
#include "runtime.h"

#include "traits.h"

enum {
	MAX_ANCESTORS = 256
};

INLINE u64 number_at(u64 pid, u64 level)
{
	return pid + bpf_core_field_offset(struct pid, numbers) + level * bpf_core_type_size(struct upid);
}

/* The number of a struct pid, or 0 if it is outside our namespace. */
FUNCTION pid_in_namespace(u64 pid)
{
	u64 number = number_at(pid, linked(ABI_NAMESPACE_LEVEL));

	if (field_of(pid, pid, level) < linked(ABI_NAMESPACE_LEVEL) || field_of(number, upid, ns) != control()->namespace)
		return 0;
	return field_of(number, upid, nr);
}

INLINE u64 task_id_in_namespace(u64 task)
{
	return pid_in_namespace(field_of(task, task_struct, thread_pid));
}

FUNCTION process_id(u64 task)
{
	if (!linked(ABI_NAMESPACE_LEVEL))
		return field_of(task, task_struct, tgid);
	return task_id_in_namespace(field_of(task, task_struct, group_leader));
}

FUNCTION task_ids_in_namespace(u64 task)
{
	if (!linked(ABI_NAMESPACE_LEVEL))
		return process_id(task) << 32 | field_of(task, task_struct, pid);
	return process_id(task) << 32 | task_id_in_namespace(task);
}

/* A whole program, which the tracer runs before anything else. */
FUNCTION kernel_discover(void)
{
	u64 pid = field_of(bpf_get_current_task(), task_struct, thread_pid), level = field_of(pid, pid, level);

	control()->namespace_level = level;
	control()->namespace = field_of(number_at(pid, level), upid, ns);
	control()->may_preempt_tracepoints = kernel_may_preempt_tracepoints();
	control()->has_reliable_task_storage = kernel_has_reliable_task_storage();
	return 0;
}

/* The id by which the thread knows itself. */
FUNCTION task_own_id(void)
{
	u64 pid = field_of(bpf_get_current_task(), task_struct, thread_pid);

	return field_of(number_at(pid, field_of(pid, pid, level)), upid, nr);
}

FUNCTION task_ppid(u64 frame)
{
	return process_id(field_of(subject_of(frame), task_struct, real_parent));
}

struct ancestry {
	u64 task, wanted, found;
};

INLINE bool climb(struct ancestry *ancestry)
{
	u64 task = ancestry->task;

	ancestry->found = process_id(task) == ancestry->wanted;
	ancestry->task = field_of(task, task_struct, real_parent);
	return ancestry->found || ancestry->task == task;
}
DEFINE_LOOP(climb, struct ancestry, 8)

FUNCTION task_descends_from(u64 frame, u64 pid)
{
	struct ancestry ancestry = {.task = subject_of(frame), .wanted = (u32)pid};

	climb_loop(&ancestry, MAX_ANCESTORS);
	return ancestry.found;
}

/* The process's name, which threads that name themselves do not change. */
FUNCTION task_execname(u64 frame, u64 to)
{
	u64 *words = at(to);

	if (linked(ABI_HAS_SUBJECT)) {
		task_copy_name(words, field_of(subject_of(frame), task_struct, group_leader));
	} else {
		const u64 *name = (const u64 *)bpf_get_current_task_btf()->group_leader->comm;

		words[0] = name[0];
		words[1] = name[1];
	}
	words[2] = 0;
	byte_at(to + linked(ABI_STRSIZE)) = 0;
	return to;
}

FUNCTION task_threadname(u64 frame, u64 to)
{
	u64 *words = at(to);

	task_copy_name(words, subject_of(frame));
	words[2] = 0;
	byte_at(to + linked(ABI_STRSIZE)) = 0;
	return to;
}

struct joining {
	u64 at, end;
};

INLINE bool join_words(struct joining *words)
{
	if (words->at >= words->end)
		return true;
	if (!byte_at(words->at))
		byte_at(words->at) = ' ';
	words->at++;
	return false;
}
DEFINE_LOOP(join_words, struct joining, 16)

/* The command line, with spaces between its words. */
FUNCTION task_execargs(u64 frame, u64 to)
{
	u64 space = field_of(subject_of(frame), task_struct, mm), start = field_of(space, mm_struct, arg_start);
	u64 size = field_of(space, mm_struct, arg_end) - start;
	struct joining words = {to, to + smaller(size ? size - 1 : 0, linked(ABI_STRSIZE))};

	if (size > linked(ABI_STRSIZE) + 1)
		count(ABI_COUNT_CUT_STRING);
	if (size && user_read(frame, to, start, words.end - to))
		join_words_loop(&words, linked(ABI_STRSIZE));
	byte_at(words.end) = 0;
	return to;
}

FUNCTION task_uid(u64 frame)
{
	if (is_about_another(frame))
		return member_of(field_of(subject_of(frame), task_struct, cred), cred, uid, sizeof(u32));
	return (u32)bpf_get_current_uid_gid();
}

FUNCTION task_gid(u64 frame)
{
	if (is_about_another(frame))
		return member_of(field_of(subject_of(frame), task_struct, cred), cred, gid, sizeof(u32));
	return bpf_get_current_uid_gid() >> 32;
}

FUNCTION task_cpu(void)
{
	return bpf_get_smp_processor_id();
}

FUNCTION task_signal(u64 frame, u64 number)
{
	if (is_about_another(frame))
		return fault(frame, ABI_FAULT_NOT_RUNNING, 0);
	return bpf_send_signal(number) ? fault(frame, ABI_FAULT_ILLEGAL_OPERATION, number) : 0;
}

EXPORTS(tasks, EXPORT(kernel_discover) EXPORT(task_ppid) EXPORT(task_descends_from) EXPORT(task_execname)
                   EXPORT(task_threadname) EXPORT(task_execargs) EXPORT(task_uid) EXPORT(task_gid) EXPORT(task_cpu)
                       EXPORT(task_signal))
