/* What the programs that follow processes tell the tracer. */
#pragma once

#include <linux/types.h>

/* SIGURG. It is pending for the tracer while a library with uprobes has been written to, and nothing done about it. */
#define ABI_OVERWRITE_SIGNAL 23
/* As the cookie of the program that holds: the process is about to map files, and waits only if one is overwritten. */
#define ABI_HOOK_BEFORE_MAPPING 1

/* Why a process is followed. A child gets its parent's role, but no higher than a descendant's. */
enum abi_role {
	ABI_ROLE_OBSERVED = 1, /* -p: it is held only to keep it from mapping an overwritten library */
	ABI_ROLE_DESCENDANT,   /* of a command: it waits when it has loaded code */
	ABI_ROLE_COMMAND,      /* it also stops at an exec */
	ABI_ROLE_STARTING,     /* a command before its first release, which may be long in coming: it always stops */
};

enum abi_change_flag {
	ABI_CHANGE_EXEC = 1,        /* with neither this nor ABI_CHANGE_LOST_LEADER, the process has loaded code */
	ABI_CHANGE_NEW_LEADER = 2,  /* the exec was by another thread than the main one, to which uprobes are bound */
	ABI_CHANGE_STOPPED = 4,     /* it was sent SIGSTOP, and needs SIGCONT */
	ABI_CHANGE_LOST_LEADER = 8, /* the main thread has ended, and others run on; only where uprobes are perf events */
};

struct abi_change {
	__u32 pid;
	__u32 flags;
	__u32 waiter; /* if not 0, a thread waits until this key is taken out of the map `waiters` */
};
