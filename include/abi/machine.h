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
	ABI_GOROUTINE = 1,          /* where Go code keeps its runtime.g */
	ABI_USER_REGISTERS = 20,    /* those that a script can read */
	ABI_CONTEXT_REGISTERS = 21, /* those in a uprobe's context */
	ABI_CALL_PUSHES = 1,        /* words */
};

/* clang-format off */
#define ABI_REGISTER_NAMES \
	{"R15", 0},  {"R14", 1},  {"R13", 2},  {"R12", 3},  {"RBP", 4},  {"RBX", 5},  {"R11", 6},  {"R10", 7}, \
	{"R9", 8},   {"R8", 9},   {"RAX", 10}, {"RCX", 11}, {"RDX", 12}, {"RSI", 13}, {"RDI", 14}, {"ORIG_RAX", 15}, \
	{"RIP", 16}, {"CS", 17},  {"RFL", 18}, {"RSP", 19}, {"SS", 20},  {"EBP", 4},  {"EBX", 5},  {"EAX", 10}, \
	{"ECX", 11}, {"EDX", 12}, {"ESI", 13}, {"EDI", 14}, {"EIP", 16}, {"EFL", 18}, {"ESP", 19}, {"FP", 4}, \
	{"SP", 19},  {"PC", 16},  {"PS", 18},  {"R0", 10},  {"R1", 12},
/* clang-format on */

/* The tables of system calls that the build makes from <asm/unistd*.h> */
#define ABI_SYSCALL_NAMES "syscalls-unistd_64.h"
#define ABI_COMPAT_SYSCALL_NAMES "syscalls-unistd_32.h"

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
	ABI_GOROUTINE = 28,
	ABI_USER_REGISTERS = 34,
	ABI_CONTEXT_REGISTERS = 34,
	ABI_CALL_PUSHES = 0,
};

/* clang-format off */
#define ABI_REGISTER_NAMES \
	{"X0", 0},   {"X1", 1},   {"X2", 2},   {"X3", 3},   {"X4", 4},   {"X5", 5},   {"X6", 6},   {"X7", 7}, \
	{"X8", 8},   {"X9", 9},   {"X10", 10}, {"X11", 11}, {"X12", 12}, {"X13", 13}, {"X14", 14}, {"X15", 15}, \
	{"X16", 16}, {"X17", 17}, {"X18", 18}, {"X19", 19}, {"X20", 20}, {"X21", 21}, {"X22", 22}, {"X23", 23}, \
	{"X24", 24}, {"X25", 25}, {"X26", 26}, {"X27", 27}, {"X28", 28}, {"X29", 29}, {"X30", 30}, {"FP", 29}, \
	{"LR", 30},  {"SP", 31},  {"PC", 32},  {"PS", 33},  {"R0", 0},   {"R1", 1},
/* clang-format on */

#define ABI_SYSCALL_NAMES "syscalls-unistd.h"

#else
#error "sdttrace runs on x86-64 and arm64"
#endif
