/* The few kernel types and fields that the BPF code reads. CO-RE finds their real offsets by name at load time. */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid {
	int nr;
	void *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct thread_info {
	unsigned long flags;
	__u32 status; /* x86 only */
};

struct thread_struct {
	unsigned long fsbase; /* x86 only */
	struct {
		unsigned long tp_value;
	} uw; /* arm64 only */
};

struct sched_entity {
	__u64 sum_exec_runtime;
};

typedef struct {
	unsigned long sig[1];
} sigset_t;

struct sigpending {
	sigset_t signal;
};

struct k_sigaction {
	struct sigaction {
		void *sa_handler;
		unsigned long sa_flags;
	} sa;
};

struct sighand_struct {
	struct k_sigaction action[1];
};

struct file_system_type {
	const char *name;
};

struct super_block {
	struct file_system_type *s_type;
};

struct inode {
	struct super_block *i_sb;
	__u32 i_rdev;
};

struct file {
	struct inode *f_inode;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct vm_area_struct {
	unsigned long vm_end;
	struct file *vm_file;
};

struct signal_struct {
	struct sigpending shared_pending;
	struct {
		int counter;
	} live;
	int group_exit_code;
	unsigned int flags;
};

struct xol_area {
	unsigned long vaddr;
};

struct mm_struct {
	struct file *exe_file;
	unsigned long start_code, end_code, start_stack, arg_start, arg_end;
	struct uprobes_state {
		struct xol_area *xol_area;
	} uprobes_state;
};

struct return_instance {
	unsigned long stack, orig_ret_vaddr;
	_Bool chained;
	struct return_instance *next;
};

struct uprobe_task {
	unsigned int depth;
	unsigned long vaddr, xol_vaddr;
	struct return_instance *return_instances;
};

/* Only whether these exist matters: see traits.h. */
struct srcu_ctr {
	int unused;
};

struct bpf_local_storage_elem {
	struct {
		int counter;
	} state;
};

struct task_struct {
	struct mm_struct *mm;
	struct uprobe_task *utask;
	unsigned int __state;
	unsigned long nvcsw, nivcsw;
	struct thread_info thread_info;
	struct sched_entity se;
	unsigned int flags;
	__u8 on_cpu; /* an int in older kernels, whose first byte will do */
	int exit_state;
	const struct cred *cred;
	struct css_set *cgroups;
	int pdeath_signal;
	int pid, tgid;
	struct signal_struct *signal;
	struct sighand_struct *sighand;
	struct sigpending pending;
	sigset_t blocked;
	struct files_struct *files;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_time;
	__u64 self_exec_id;
	char comm[16];
	struct thread_struct thread;
};

#pragma clang attribute pop
