/* The names of system calls. */
#pragma once

#include <stdint.h>

enum syscall_abi {
	SYSCALL_ABI_X86_64,
	SYSCALL_ABI_I386,
	SYSCALL_ABI_ARM64,
#ifdef __aarch64__
	SYSCALL_ABI_NATIVE = SYSCALL_ABI_ARM64,
#else
	SYSCALL_ABI_NATIVE = SYSCALL_ABI_X86_64,
#endif
};

/* Every call's number is below this. */
#define SYSCALL_NUMBER_LIMIT 512

/* NULL for a number that has no call, and for every number of an ABI that this machine cannot run. */
const char *syscall_name(enum syscall_abi abi, uint32_t number);
/* -1 if there is no such call. */
int syscall_number(enum syscall_abi abi, const char *name);
