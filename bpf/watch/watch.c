/* Follows the traced processes through fork, exec and exit, and holds a command while its new code is attached to.
 *
 * Neither way of holding outlasts the tracer. A stop is sent only to a child that the kernel will send SIGCONT when the
 * tracer dies, and as a rule only while the child has run no code of its own. Later, when other threads or a parent
 * could notice a stop, the one thread that is loading waits here instead, for a bounded time. */
#include "vmlinux.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "abi/kernel.h"
#include "abi/machine.h"
#include "abi/watch.h"
#include "traits.h"

#define SIGNAL_TRAP 5
#define EXIT_SIGNAL_MASK 0x7f
#define SIGNAL_CONTINUE 18
#define SIGNAL_STOP 19
#define GROUP_IS_EXITING 4 /* SIGNAL_GROUP_EXIT */
#define TASK_IS_BLOCKED 2  /* TASK_UNINTERRUPTIBLE */
#define WAIT_LIMIT_NS 10000000000ULL
#define DEADLOCK_NS 1000000000ULL
#define LOOP_LIMIT (1 << 23)
#define MOST_GENERATIONS 4

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 65536);
	__type(key, __u32);
	__type(value, __u32);
} roles SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, __u32);
} waiters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} changes SEC(".maps");

/* None is const: libbpf would bind .rodata to each program, and each binding waits for a grace period. */
__u32 follows_children;
__u32 uses_perf_events;
__u64 tracer;          /* its struct task_struct */
__u32 namespace_level; /* of its pid namespace */
__u32 tracer_is_root;
__u32 is_ending;
__u32 is_overdue;              /* a wait ran out, so nothing waits until the tracer has caught up */
__u32 is_dropping_overwritten; /* the tracer has taken ABI_OVERWRITE_SIGNAL, and has not yet detached */
__u32 trapped_pid;             /* the last followed process to die of SIGTRAP */
__u32 fork_count;
__s32 namesake_count; /* of descendants that are not followed, and run the program that their followed ancestor runs */
__u32 lost_children, lost_changes;
__u32 may_preempt_tracepoints;

static __u32 process_id(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
	__u32 level = namespace_level;

	if (BPF_CORE_READ(pid, level) < level)
		return 0;
	struct upid *number = (void *)pid + bpf_core_field_offset(pid->numbers) + level * bpf_core_type_size(struct upid);
	struct upid *own = (void *)BPF_CORE_READ((struct task_struct *)tracer, thread_pid) + ((void *)number - (void *)pid);
	return BPF_CORE_READ(number, ns) == BPF_CORE_READ(own, ns) ? BPF_CORE_READ(number, nr) : 0;
}

static __u32 role_of(__u32 pid)
{
	__u32 *role = bpf_map_lookup_elem(&roles, &pid);

	return role ? *role : 0;
}

static int tracer_is_listening(void)
{
	return !*(volatile __u32 *)&is_ending && !(BPF_CORE_READ((struct task_struct *)tracer, flags) & ABI_TASK_EXITING);
}

/* Root's pipe (see src/target/command.c) can signal any process. Another user's may not, once the child has changed its
 * credentials, which also clears the parent-death signal. */
static int will_be_continued(struct task_struct *task)
{
	return (tracer_is_root || BPF_CORE_READ(task, group_leader, pdeath_signal) == SIGNAL_CONTINUE) &&
	       (__u64)BPF_CORE_READ(task, group_leader, real_parent) == tracer && tracer_is_listening();
}

static void report(struct task_struct *task, __u32 pid, __u32 flags, int should_stop)
{
	struct abi_change *change = bpf_ringbuf_reserve(&changes, sizeof(*change), 0);

	if (!change) {
		__sync_fetch_and_add(&lost_changes, 1);
		return;
	}
	if (should_stop && will_be_continued(task) && bpf_send_signal_thread(SIGNAL_STOP) == 0) {
		flags |= ABI_CHANGE_STOPPED;
		/* The tracer's last SIGCONT may have come between the check and the signal. */
		if (!will_be_continued(task))
			bpf_send_signal_thread(SIGNAL_CONTINUE);
	}
	*change = (struct abi_change){.pid = pid, .flags = flags};
	bpf_ringbuf_submit(change, 0);
}

/* The tracer runs this once, itself. */
SEC("guarded/raw_tp")
int sdt_introduce(void *context __attribute__((unused)))
{
	struct task_struct *task = (void *)bpf_get_current_task();

	tracer = (__u64)task;
	tracer_is_root = (__u32)bpf_get_current_uid_gid() == 0;
	namespace_level = BPF_CORE_READ(task, thread_pid, level);
	may_preempt_tracepoints = kernel_may_preempt_tracepoints();
	return 0;
}

/* At sched_wakeup_new(child), in the parent. Unlike sched_process_fork it is under the run queue's lock, so this is
 * never preempted, and so never skipped. */
SEC("guarded/raw_tp")
int sdt_fork(struct bpf_raw_tracepoint_args *context)
{
	__u32 parent = process_id((void *)bpf_get_current_task()), child = process_id((void *)context->args[0]);
	__u32 role = role_of(parent);

	if (child == parent)
		return 0;
	if (role_of(ABI_EXITED_KEY(child)) == child)
		bpf_map_delete_elem(&roles, &(__u32){ABI_EXITED_KEY(child)});
	if (role) {
		__sync_fetch_and_add(&fork_count, 1);
		__sync_fetch_and_add(&namesake_count, 1);
	}
	if (role > ABI_ROLE_DESCENDANT)
		role = ABI_ROLE_DESCENDANT;
	if (role && follows_children) {
		if (bpf_map_update_elem(&roles, &child, &role, BPF_ANY) < 0)
			__sync_fetch_and_add(&lost_children, 1);
	} else if (role_of(child)) {
		bpf_map_delete_elem(&roles, &child); /* left by the last process with this pid */
	}
	return 0;
}

/* As by pthread_exit(). When a whole process ends or calls exec, its main thread may also go before the others. */
static int is_leader_leaving_alone(struct task_struct *task)
{
	return task == BPF_CORE_READ(task, group_leader) && !(BPF_CORE_READ(task, flags) & ABI_TASK_SIGNALED) &&
	       !(BPF_CORE_READ(task, signal, flags) & GROUP_IS_EXITING);
}

/* At sched_process_exit(task). If the kernel skips it, sdt_fork() keeps the next process with that
 * pid from inheriting the role. */
SEC("guarded/raw_tp")
int sdt_exit(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (void *)context->args[0];

	if (BPF_CORE_READ(task, signal, live.counter) == 0) {
		__u32 pid = process_id(task), exited = ABI_EXITED_KEY(pid);

		if (role_of(pid))
			bpf_map_update_elem(&roles, &exited, &pid, BPF_ANY);
		if (bpf_map_delete_elem(&roles, &pid) == 0 &&
		    (BPF_CORE_READ(task, signal, group_exit_code) & EXIT_SIGNAL_MASK) == SIGNAL_TRAP)
			trapped_pid = pid;
	} else if (uses_perf_events && is_leader_leaving_alone(task)) {
		__u32 pid = process_id(task);

		if (role_of(pid))
			report(task, pid, ABI_CHANGE_LOST_LEADER, 0);
	}
	return 0;
}

/* A child counts from its fork to its first exec, and any descendant when it runs that program anew. */
static void count_namesake(struct task_struct *task)
{
	struct task_struct *ancestor = task;

	for (int generation = 0; generation < MOST_GENERATIONS; generation++) {
		ancestor = BPF_CORE_READ(ancestor, real_parent);
		if (!role_of(process_id(ancestor)))
			continue;

		int was_copy = !generation && BPF_CORE_READ(task, self_exec_id) == BPF_CORE_READ(ancestor, self_exec_id) + 1;
		int is_same = BPF_CORE_READ(task, mm, exe_file, f_inode) == BPF_CORE_READ(ancestor, mm, exe_file, f_inode);

		__sync_fetch_and_add(&namesake_count, is_same - was_copy);
		return;
	}
}

static void report_exec(__u32 old_tid)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u32 pid = process_id(task);
	__u32 role = role_of(pid);
	int has_new_leader = old_tid != (__u32)bpf_get_current_pid_tgid();

	if (!role) {
		count_namesake(task);
		return;
	}
	namesake_count = 0;
	report(task, pid, ABI_CHANGE_EXEC | (has_new_leader ? ABI_CHANGE_NEW_LEADER : 0), role >= ABI_ROLE_COMMAND);
}

/* At sched_process_exec(task, old_pid, binprm). */
SEC("guarded/raw_tp")
int sdt_exec_raw(struct bpf_raw_tracepoint_args *context)
{
	report_exec((__u32)context->args[1]);
	return 0;
}

struct exec_event {
	__u64 header;
	__u32 filename, pid, old_pid;
};

/* The same as a classic tracepoint. */
SEC("guarded/tp")
int sdt_exec(const struct exec_event *event)
{
	report_exec(event->old_pid);
	return 1;
}

/* The cookie is 0, or the distance to the loader's r_state, which is 0 once a change to the libraries is complete. */
static int is_loading_complete(__u64 *registers)
{
	__u64 distance = bpf_get_attach_cookie(registers);
	int state = 0;

	if (distance)
		bpf_probe_read_user(&state, sizeof(state), (void *)(registers[ABI_PC] + distance));
	return state == 0;
}

/* The tracer sets the flag before it takes the signal. */
static int is_library_overwritten(void)
{
	unsigned long pending = BPF_CORE_READ((struct task_struct *)tracer, pending.signal.sig[0]);

	return (pending >> (ABI_OVERWRITE_SIGNAL - 1) & 1) || __sync_fetch_and_add(&is_dropping_overwritten, 0);
}

static int is_before_mapping(__u64 *registers)
{
	return bpf_get_attach_cookie(registers) == ABI_HOOK_BEFORE_MAPPING;
}

static int needs_tracer(__u64 *registers, __u32 role)
{
	if (is_before_mapping(registers))
		return role && is_library_overwritten();
	return role >= ABI_ROLE_DESCENDANT && is_loading_complete(registers);
}

/* For kernels whose uprobe programs cannot sleep. */
SEC("guarded/uprobe")
int sdt_load_stop(__u64 *registers)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u32 pid = process_id(task);
	__u32 role = role_of(pid);

	if (needs_tracer(registers, role))
		report(task, pid, 0, role >= ABI_ROLE_COMMAND);
	return 0;
}

struct wait {
	__u64 deadline;
	__u64 tracer_switches, tracer_moved_at;
	__u64 code;
	__u32 waiter;
	__u16 is_over, is_deadlocked; /* no padding, which Linux 6.1 would refuse as uninitialized */
};

/* Whoever closes a uprobe's perf event waits for this program to end, and holds a lock that opening one needs. */
static int tracer_is_stuck(struct wait *wait, __u64 now)
{
	struct task_struct *task = (void *)tracer;
	__u64 switches = BPF_CORE_READ(task, nvcsw);

	if (switches != wait->tracer_switches || !(BPF_CORE_READ(task, __state) & TASK_IS_BLOCKED)) {
		wait->tracer_switches = switches;
		wait->tracer_moved_at = now;
	}
	return now - wait->tracer_moved_at > DEADLOCK_NS;
}

/* Global, so that it is verified once. Inside the two loops, it took Linux 7.3.8 some 54,000 steps at every start. */
__noinline int check_wait(struct wait *wait)
{
	if (!wait)
		return 0;
	__u64 now = bpf_ktime_get_ns();
	__u32 waiter = wait->waiter;
	char byte;

	if (now > wait->deadline)
		is_overdue = 1;
	wait->is_deadlocked = uses_perf_events && tracer_is_stuck(wait, now);
	/* Walking the page tables gives up the CPU if the tracer needs it, even on a kernel that does not preempt. It
	 * fails once the thread has been killed. */
	wait->is_over = is_overdue || wait->is_deadlocked || !bpf_map_lookup_elem(&waiters, &waiter) ||
	                !tracer_is_listening() ||
	                bpf_copy_from_user_task(&byte, 1, (void *)wait->code, bpf_get_current_task_btf(), 0) < 0;
	return 0;
}

static long wait_once(__u32 index __attribute__((unused)), struct wait *wait)
{
	check_wait(wait);
	return wait->is_over ? 1 : 0;
}

static long wait_long(__u32 index __attribute__((unused)), struct wait *wait)
{
	bpf_loop(LOOP_LIMIT, wait_once, wait, 0);
	return wait->is_over ? 1 : 0;
}

SEC("guarded/uprobe")
int sdt_load_wait(__u64 *registers)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct abi_change change = {.pid = process_id(task), .waiter = (__u32)bpf_get_current_pid_tgid()};
	__u32 role = role_of(change.pid);

	if (!needs_tracer(registers, role))
		return 0;
	/* The tracer is going to detach, and a perf event does not close while this program runs. */
	int blocks_detach = uses_perf_events && is_before_mapping(registers);
	int must_stop = (role == ABI_ROLE_STARTING || blocks_detach) && will_be_continued(task);
	if (must_stop || is_overdue || bpf_map_update_elem(&waiters, &change.waiter, &change.pid, BPF_ANY) < 0) {
		report(task, change.pid, 0, must_stop);
		return 0;
	}
	struct wait wait = {
		.deadline = bpf_ktime_get_ns() + WAIT_LIMIT_NS,
		.code = registers[ABI_PC],
		.waiter = change.waiter,
	};
	if (bpf_ringbuf_output(&changes, &change, sizeof(change), 0) == 0)
		bpf_loop(LOOP_LIMIT, wait_long, &wait, 0);
	else
		__sync_fetch_and_add(&lost_changes, 1);
	if (bpf_map_delete_elem(&waiters, &change.waiter) < 0 || !wait.is_deadlocked)
		return 0;
	if (role >= ABI_ROLE_COMMAND && will_be_continued(task))
		report(task, change.pid, 0, 1);
	else
		is_overdue = 1;
	return 0;
}
