/* What depends on the machine that sdttrace is built for, in the kernel and in the tracer alike. A register's number is
 * its place, in words, in the kernel's struct pt_regs. */
#pragma once

#if defined(__TARGET_ARCH_x86) || defined(__x86_64__)

#define ABI_MACHINE_X86 1
#define ABI_MACHINE_ARM64 0

enum {
	ABI_PC = 16,
	ABI_SP = 19,
	ABI_FP = 4,
	ABI_LINK_REGISTER = ABI_PC, /* there is none: a call pushes its return address */
	ABI_FIRST_ARGUMENT = 14,
	ABI_RESULT = 10,
	ABI_USER_REGISTERS = 20,    /* those that a script can read */
	ABI_CONTEXT_REGISTERS = 21, /* those in a uprobe's context */
	ABI_CALL_PUSHES = 1,        /* words */
};

#elif defined(__TARGET_ARCH_arm64) || defined(__aarch64__)

#define ABI_MACHINE_X86 0
#define ABI_MACHINE_ARM64 1

enum {
	ABI_PC = 32,
	ABI_SP = 31,
	ABI_FP = 29,
	ABI_LINK_REGISTER = 30,
	ABI_FIRST_ARGUMENT = 0,
	ABI_RESULT = 0,
	ABI_USER_REGISTERS = 34,
	ABI_CONTEXT_REGISTERS = 34,
	ABI_CALL_PUSHES = 0,
};

#else
#error "sdttrace runs on x86-64 and arm64"
#endif
