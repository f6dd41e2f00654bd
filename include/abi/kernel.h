/* What the tracer tells the in-kernel runtime about the kernel, for the scripts that look into it. CO-RE could find
 * these offsets too, but would search the kernel's types for them at the start of every run. */
#pragma once

#include <linux/types.h>

/* Of task_struct's flags, which /proc/PID/stat shows too. */
#define ABI_TASK_EXITING 0x4    /* PF_EXITING */
#define ABI_TASK_SIGNALED 0x400 /* PF_SIGNALED: killed by a signal, or by another thread's exit_group or exec */

/* The members that the runtime reads, by struct. */
#define ABI_KERNEL_MEMBERS(row)                                                                                       \
	row(cred, uid) row(cred, gid) row(css_set, dfl_cgrp) row(cgroup, level) row(cgroup, ancestors) row(cgroup, kn)    \
		row(kernfs_node, id) row(dentry, d_parent) row(dentry, d_name) row(qstr, len) row(qstr, name) row(mount, mnt) \
			row(mount, mnt_parent) row(mount, mnt_mountpoint) row(vfsmount, mnt_root)

#define ABI_KERNEL_OFFSET(type, member) __u32 type##_##member;

struct abi_kernel {
	ABI_KERNEL_MEMBERS(ABI_KERNEL_OFFSET)
	/* The address of sorted words. An address with an odd number of them at or below it is in the kernel's own code.
	 * Any other is in a BPF program, or in the code by which a tracepoint calls one. */
	__u32 code_bounds, code_bound_count;
};

#define ABI_KERNEL_CODE_BOUND_BITS 14
#define ABI_KERNEL_STACK_DEPTH 127 /* PERF_MAX_STACK_DEPTH */

/* As bpf_get_stack() leaves it, and returns its size. */
struct abi_kernel_stack {
	__s64 size;
	__u64 is_sample; /* so it has no frames of the tracing */
	__u64 function;  /* the address of an fbt probe's; else 0 */
	__u64 addresses[ABI_KERNEL_STACK_DEPTH];
};

/* A thread that has begun something which the kernel will finish elsewhere, such as an I/O. */
struct abi_initiator {
	__u64 task, start_time;
	__u64 leader, leader_start_time; /* stands in once the thread has ended */
};

#define ABI_INITIATOR_COUNT 32768

/* Where the subject of a firing is. */
enum abi_subject_state {
	ABI_SUBJECT_IS_HERE,
	ABI_SUBJECT_IS_OFF_CPU,
	ABI_SUBJECT_IS_ELSEWHERE,
};

/* A process leaves the scope as its last thread starts to exit. Its pid then stays for a while under this key. */
#define ABI_EXITED_FLAG 0x80000000U
#define ABI_EXITED_KEY(pid) (ABI_EXITED_FLAG | ((pid)&1023))
