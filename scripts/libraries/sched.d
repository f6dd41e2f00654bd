/* The scheduler. These tracepoints run under its locks, so they are never preempted, and never skipped. */

/* A thread that was about to sleep goes on running if a signal is pending. 0x80 is TASK_DEAD. */
inline int __blocks[int is_preempted, struct vmlinux`task_struct *t, unsigned state] =
    !is_preempted && state && t->__state;

provider sched {
	probe sleep()
	    on tracepoint "sched/sched_switch"(uint8_t is_preempted, struct vmlinux`task_struct *from, void *, unsigned state)
	    when (__blocks[is_preempted, from, state] && !(state & 0x80));

	probe preempt()
	    on tracepoint "sched/sched_switch"(uint8_t is_preempted, struct vmlinux`task_struct *from, void *, unsigned state)
	    when (!__blocks[is_preempted, from, state] && from->pid);

	/* It runs in whoever wakes the thread, which for a timer or a device is whatever was interrupted. */
	probe wakeup(struct vmlinux`task_struct *woken, struct vmlinux`task_struct *process, struct vmlinux`task_struct *waker)
	    : (lwpsinfo_t *woken, psinfo_t *process, lwpsinfo_t *waker, psinfo_t *waker)
	    on tracepoint "sched/sched_waking"(struct vmlinux`task_struct *task) about (task) gives (task, task, __running());

	probe enqueue(struct vmlinux`task_struct *task, struct vmlinux`task_struct *process, int queue, int is_front)
	    : (lwpsinfo_t *task, psinfo_t *process, cpuinfo_t *queue, int is_front)
	    on tracepoint "sched/sched_wakeup"(struct vmlinux`task_struct *task)
	    about (task) when (!task->on_cpu) gives (task, task, task->thread_info.cpu, 0)
	    on tracepoint "sched/sched_wakeup_new"(struct vmlinux`task_struct *task)
	    about (task) gives (task, task, task->thread_info.cpu, 0)
	    on tracepoint "sched/sched_switch"(uint8_t is_preempted, struct vmlinux`task_struct *from, void *, unsigned state)
	    when (!__blocks[is_preempted, from, state] && from->pid) gives (from, from, cpu, 0);

	probe dequeue(struct vmlinux`task_struct *task, struct vmlinux`task_struct *process, int queue)
	    : (lwpsinfo_t *task, psinfo_t *process, cpuinfo_t *queue)
	    on tracepoint "sched/sched_switch"(uint8_t, void *, struct vmlinux`task_struct *to)
	    about (to) when (to->pid) gives (to, to, cpu);

	probe off__cpu(struct vmlinux`task_struct *next, struct vmlinux`task_struct *process)
	    : (lwpsinfo_t *next, psinfo_t *process)
	    on tracepoint "sched/sched_switch"(uint8_t, void *, struct vmlinux`task_struct *to) gives (to, to);

	probe on__cpu()
	    on tracepoint "sched/sched_switch"(uint8_t, void *from, void *to) about (__switch(from, to));
};
