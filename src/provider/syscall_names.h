/* The names of system calls. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum syscall_abi {
	SYSCALL_ABI_NATIVE,
	SYSCALL_ABI_COMPAT, /* of 32-bit x86 processes */
};

/* Every call's number is below this. */
#define SYSCALL_NUMBER_LIMIT 512

/* NULL for a number that has no call, and for every number of an ABI that is not traced on this machine. */
const char *syscall_name(enum syscall_abi abi, uint32_t number);
/* -1 if there is no such call. */
int syscall_number(enum syscall_abi abi, const char *name);
/* Whether it is one of the calls by which newer x86 kernels run uprobes, in place of a trap. */
bool syscall_is_uprobes(const char *name);
/* Why a program that seems to make the call may never do so, as `open` is `openat`; or NULL. */
const char *syscall_silence(const char *name);
