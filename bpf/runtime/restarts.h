/* Telling quickly which returns of system calls need restarts.c. */
#pragma once

#include "runtime.h"

u64 firing_is_in_scope(void);
u64 syscall_resolve_restart(u64 number, s64 result);

/* ERESTARTSYS to ERESTART_RESTARTBLOCK */
INLINE bool is_restart_code(s64 result)
{
	return (u64)(-result - 512) <= 516 - 512;
}

/* restart_syscall(2), by which the kernel goes on with a sleep after the process was stopped. */
INLINE bool is_restart_call(u64 number)
{
	return number == (is_compat_call() ? 0 : RESTART_SYSCALL);
}
