/* The lives of processes and threads, and signals. */

enum { CLD_EXITED = 1, CLD_KILLED, CLD_DUMPED };

/* As wait(2) gives it. 4 is SIGNAL_GROUP_EXIT. */
inline int __exit_status = curthread->signal->flags & 4 ? curthread->signal->group_exit_code : curthread->exit_code;

inline int __has_never_run[struct vmlinux`task_struct *t] = t->pid && !t->nvcsw && !t->nivcsw;

/* A timer's or a fault's signal has no sender. The pointers 0 and 1 are SEND_SIG_NOINFO and SEND_SIG_PRIV, the code -2
 * is SI_TIMER, and -5 is SI_SIGIO. */
inline int __has_sender[int number, struct vmlinux`kernel_siginfo *info] =
    (uintptr_t)info < 2 ? !info : number == SIGCHLD || (info->si_code <= 0 && info->si_code != -2 && info->si_code != -5);

provider proc {
	probe create(struct vmlinux`task_struct *child) : (psinfo_t *child)
	    on tracepoint "sched/sched_wakeup_new"(struct vmlinux`task_struct *task) when (task->pid == task->tgid) gives (task);

	probe lwp__create(struct vmlinux`task_struct *child, struct vmlinux`task_struct *process)
	    : (lwpsinfo_t *child, psinfo_t *process)
	    on tracepoint "sched/sched_wakeup_new"(struct vmlinux`task_struct *task) gives (task, task);

	probe start()
	    on tracepoint "sched/sched_switch"(uint8_t, void *, struct vmlinux`task_struct *to)
	    about (to) when (__has_never_run[to] && to->pid == to->tgid);

	probe lwp__start()
	    on tracepoint "sched/sched_switch"(uint8_t, void *, struct vmlinux`task_struct *to)
	    about (to) when (__has_never_run[to]);

	probe exec(string path)
	    on entry "execve"(uintptr_t path) gives (path)
	    on entry "execveat"(int, uintptr_t path) gives (path);

	probe exec__success()
	    on tracepoint "sched/sched_process_exec"();

	probe exec__failure(int error)
	    on return "execve execveat"(long result) when (result < 0) gives (-result);

	probe lwp__exit()
	    on tracepoint "sched/sched_process_exit"();

	/* Threads that exit together can all find that none is left. */
	probe exit(int reason, int status)
	    on tracepoint "sched/sched_process_exit"()
	    when (!curthread->signal->live.counter && __is_new((uint64_t)curthread->signal ^ curthread->group_leader->start_time))
	    gives (__exit_status & 0x80 ? CLD_DUMPED : __exit_status & 0x7f ? CLD_KILLED : CLD_EXITED,
	        __exit_status & 0x7f ? __exit_status & 0x7f : __exit_status >> 8 & 0xff);

	probe lwp__found()
	    on threads "start"(struct vmlinux`task_struct *task) about (task) when (task && !task->exit_state);

	probe lwp__remains()
	    on threads "end"(struct vmlinux`task_struct *task) about (task) when (task && !task->exit_state);

	probe signal__send(struct vmlinux`task_struct *receiver, struct vmlinux`task_struct *process, int number)
	    : (lwpsinfo_t *receiver, psinfo_t *process, int number)
	    on tracepoint "signal/signal_generate"(int number, struct vmlinux`kernel_siginfo *info, struct vmlinux`task_struct *to)
	    about (__has_sender[number, info] ? curthread : to) gives (to, to, number);

	/* The handlers 0 and 1 are SIG_DFL and SIG_IGN. */
	probe signal__handle(int number, struct vmlinux`kernel_siginfo *info, uintptr_t handler)
	    on tracepoint "signal/signal_deliver"(int number, void *info, struct vmlinux`k_sigaction *action)
	    when ((uintptr_t)action->sa.sa_handler > 1) gives (number, info, action->sa.sa_handler);
};
