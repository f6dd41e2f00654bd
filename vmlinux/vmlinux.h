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

struct signal_struct {
	struct {
		int counter;
	} live;
	int group_exit_code;
};

struct sigpending {
	struct {
		unsigned long sig[1];
	} signal;
};

struct xol_area {
	unsigned long vaddr;
};

struct mm_struct {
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
	int pdeath_signal;
	int pid, tgid;
	struct signal_struct *signal;
	struct sigpending pending;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_time;
	__u64 self_exec_id;
	char comm[16];
	struct thread_struct thread;
};

#pragma clang attribute pop
