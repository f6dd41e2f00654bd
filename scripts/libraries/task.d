/* Threads, processes and CPUs, in the shapes that DTrace gives them. */

enum { SSLEEP = 1, SRUN, SZOMB, SSTOP, SIDL, SONPROC, SWAIT };

/* What a thread sleeps on. SOBJ_IO is not DTrace's. */
enum { SOBJ_NONE, SOBJ_MUTEX, SOBJ_RWLOCK, SOBJ_CV, SOBJ_SEMA, SOBJ_USER, SOBJ_USER_PI, SOBJ_SHUTTLE, SOBJ_IO };

typedef struct psinfo {
	int pr_nlwp;
	pid_t pr_pid, pr_ppid, pr_pgid, pr_sid;
	uid_t pr_uid, pr_euid;
	gid_t pr_gid, pr_egid;
	uintptr_t pr_addr;
	size_t pr_size, pr_rssize;
	uint64_t pr_start;
	string pr_fname, pr_psargs;
	int pr_argc;
	uintptr_t pr_argv, pr_envp;
	int pr_zoneid, pr_projid, pr_taskid, pr_poolid, pr_contract;
} psinfo_t;

typedef struct lwpsinfo {
	int pr_flag;
	pid_t pr_lwpid;
	uintptr_t pr_addr;
	char pr_stype, pr_state, pr_sname, pr_nice;
	int pr_syscall, pr_pri;
	string pr_clname, pr_name;
	int pr_onpro;
} lwpsinfo_t;

typedef struct cpuinfo {
	int cpu_id;
} cpuinfo_t;

inline struct vmlinux`task_struct *curthread = (struct vmlinux`task_struct *)__subject();

/* Before Linux 6.2 these counts are plain numbers. Since then, each CPU holds back a little of them. */
inline int64_t __pages[struct vmlinux`mm_struct *m, int kind] =
    firstof(m->rss_stat.count[kind].counter, m->rss_stat[kind].count);

translator psinfo_t < struct vmlinux`task_struct *t > {
	pr_nlwp = t->signal->nr_threads;
	pr_pid = __ids(t) >> 32;
	pr_ppid = __ids(t->real_parent) >> 32;
	pr_pgid = __pid_number(t->signal->pids[vmlinux`PIDTYPE_PGID]);
	pr_sid = __pid_number(t->signal->pids[vmlinux`PIDTYPE_SID]);
	pr_uid = t->cred->uid.val;
	pr_euid = t->cred->euid.val;
	pr_gid = t->cred->gid.val;
	pr_egid = t->cred->egid.val;
	pr_addr = (uintptr_t)t->group_leader;
	pr_size = t->mm ? t->mm->total_vm * (__PAGE_SIZE / 1024) : 0;
	pr_rssize = t->mm ? (__pages[t->mm, vmlinux`MM_FILEPAGES] + __pages[t->mm, vmlinux`MM_ANONPAGES] +
	    __pages[t->mm, vmlinux`MM_SHMEMPAGES]) * (__PAGE_SIZE / 1024) : 0;
	pr_start = t->group_leader->start_time;
	pr_fname = stringof(t->group_leader->comm);
	pr_psargs = t->mm && t->mm == curthread->mm && !__subject_state() ? execargs : stringof(t->group_leader->comm);
	pr_argc = t->mm ? *(int *)t->mm->start_stack : 0;
	pr_argv = t->mm ? t->mm->start_stack + 8 : 0;
	pr_envp = t->mm ? t->mm->start_stack + 8 * (*(int *)t->mm->start_stack + 2) : 0;
	pr_zoneid = 0;
	pr_projid = 0;
	pr_taskid = 0;
	pr_poolid = 0;
	pr_contract = 0;
};

/* The bits are TASK_DEAD, then __TASK_STOPPED and __TASK_TRACED, then TASK_NEW, then TASK_WAKING. */
inline char __state[struct vmlinux`task_struct *t] =
    t->exit_state || t->__state & 0x80 ? SZOMB : t->__state & 0xc ? SSTOP : t->__state & 0x800 ? SIDL :
    t->__state & ~0x200 ? SSLEEP : t->on_cpu ? SONPROC : SRUN;

/* The system call that the thread is in. That can be told only of the one that runs here. */
inline int __call[struct vmlinux`task_struct *t] = (uint64_t)t == __running() && !__subject_state() ? __syscall() : -1;

inline int __is_lock_call[int call] =
    call == SYS_futex || call == SYS_flock || call == SYS_fcntl || call == SYS_semop || call == SYS_semtimedop;
inline int __is_sync_call[int call] = call == SYS_fsync || call == SYS_fdatasync;

/* The bits are TASK_UNINTERRUPTIBLE, and TASK_NOLOAD, which makes that a kernel thread's idling. */
inline char __sleep_type[struct vmlinux`task_struct *t] =
    t->in_iowait || __is_sync_call[__call[t]] ? SOBJ_IO : __is_lock_call[__call[t]] ? SOBJ_USER :
    (t->__state & 0x402) == 2 ? SOBJ_MUTEX : SOBJ_CV;

translator lwpsinfo_t < struct vmlinux`task_struct *t > {
	pr_flag = t->flags;
	pr_lwpid = __ids(t);
	pr_addr = (uintptr_t)t;
	pr_stype = __state[t] == SSLEEP ? __sleep_type[t] : SOBJ_NONE;
	pr_state = __state[t];
	pr_sname = "?SRZTIO"[__state[t]];
	pr_nice = t->static_prio - 120;
	pr_syscall = __call[t];
	pr_pri = t->prio;
	pr_clname = t->policy == 1 || t->policy == 2 ? "RT" : t->policy == 6 ? "DL" : t->policy == 5 ? "IDL" : "TS";
	pr_name = stringof(t->comm);
	pr_onpro = t->thread_info.cpu;
};

translator cpuinfo_t < int number > {
	cpu_id = number;
};

inline psinfo_t *curpsinfo = xlate<psinfo_t *>(curthread);
inline lwpsinfo_t *curlwpsinfo = xlate<lwpsinfo_t *>(curthread);
inline cpuinfo_t *curcpu = xlate<cpuinfo_t *>(cpu);

/* A container's host name stands for its zone. The number is PROC_UTS_INIT_INO. */
inline string zonename = !curthread->nsproxy || curthread->nsproxy->uts_ns->ns.inum == 0xeffffffe ? "global" :
    stringof(curthread->nsproxy->uts_ns->name.nodename);

inline uint64_t caller = __caller();
inline uint32_t stackdepth = __stackdepth();
