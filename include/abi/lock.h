/* The plockstat provider, which is made of probes on the entries and returns of libc's lock functions. */
#pragma once

#include <linux/types.h>

/* Site flags, above those of enum abi_site_flag. */
enum abi_lock_flag {
	/* Which plockstat probe the site stands for. Those on a function's return run in this order. */
	ABI_LOCK_CALLED = 1 << 16,   /* at the entry: the block probe, if the lock is already held */
	ABI_LOCK_SLEPT = 2 << 16,    /* at the return: the block probe, if it was free but the thread slept */
	ABI_LOCK_WAITED = 3 << 16,   /* at the return: the blocked probe, after either of those */
	ABI_LOCK_RETURNED = 4 << 16, /* at the return: the acquire probe, if the call got the lock */
	ABI_LOCK_RELEASED = 5 << 16, /* at the entry of an unlock function */
	ABI_LOCK_ROLE = 7 << 16,
	/* What kind of lock function it is */
	ABI_LOCK_READS = 1 << 19, /* a read-write lock is taken for reading */
	ABI_LOCK_WRITES = 1 << 20,
	ABI_LOCK_IS_RW = ABI_LOCK_READS | ABI_LOCK_WRITES, /* both are set for its unlock function */
	ABI_LOCK_TRIES = 1 << 21,                          /* it never waits */
	ABI_LOCK_MUSL = 1 << 22,                           /* else glibc */
	ABI_LOCK_32_BIT = 1 << 23,
	ABI_LOCK_FUNCTION_SHIFT = 24, /* above it: a number for the function */
};

enum abi_lock_wait {
	/* Whether the call waited: FORESEEN if the lock was held at its entry, UNFORESEEN if that showed only at its
	 * return. */
	ABI_WAIT_UNKNOWN,
	ABI_WAIT_NONE,
	ABI_WAIT_FORESEEN,
	ABI_WAIT_UNFORESEEN,
};

/* The lock function that a thread is in. */
struct abi_lock_call {
	__u64 lock; /* 0 if there is none */
	__u64 stack_pointer;
	__u64 time, sleeps; /* at the entry */
	__u32 function;     /* tells it from other lock functions that it calls */
	__u8 wait;          /* enum abi_lock_wait */
	__u8 is_recursive;
};
