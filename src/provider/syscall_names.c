/* The names of system calls: those in the kernel headers at build time, and those that newer kernels have added. */
#include "provider/syscall_names.h"

#include <string.h>

#include "abi/machine.h"
#include "util/memory.h"

typedef const char *const syscall_table[SYSCALL_NUMBER_LIMIT];

static syscall_table native_names = {
#include ABI_SYSCALL_NAMES
};

static syscall_table compat_names = {
#ifdef ABI_COMPAT_SYSCALL_NAMES
#include ABI_COMPAT_SYSCALL_NAMES
#endif
};

/* Since Linux 5.1, a new call has the same number on every machine. */
static syscall_table recent_names = {
	[449] = "futex_waitv",       [450] = "set_mempolicy_home_node",
	[451] = "cachestat",         [452] = "fchmodat2",
	[453] = "map_shadow_stack",  [454] = "futex_wake",
	[455] = "futex_wait",        [456] = "futex_requeue",
	[457] = "statmount",         [458] = "listmount",
	[459] = "lsm_get_self_attr", [460] = "lsm_set_self_attr",
	[461] = "lsm_list_modules",  [462] = "mseal",
	[463] = "setxattrat",        [464] = "getxattrat",
	[465] = "listxattrat",       [466] = "removexattrat",
	[467] = "open_tree_attr",    [468] = "file_getattr",
	[469] = "file_setattr",      [470] = "listns",
	[471] = "rseq_slice_yield",
};

static syscall_table recent_x86_64_names = {[335] = "uretprobe", [336] = "uprobe"};

const char *syscall_name(enum syscall_abi abi, uint32_t number)
{
	const char *const *names = abi == SYSCALL_ABI_NATIVE ? native_names : compat_names;

	if (!names[0] || number >= SYSCALL_NUMBER_LIMIT)
		return NULL;
	if (names[number])
		return names[number];
	if (ABI_MACHINE_X86 && abi == SYSCALL_ABI_NATIVE && recent_x86_64_names[number])
		return recent_x86_64_names[number];
	return recent_names[number];
}

int syscall_number(enum syscall_abi abi, const char *name)
{
	for (uint32_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
		const char *candidate = syscall_name(abi, number);

		if (candidate && !strcmp(candidate, name))
			return (int)number;
	}
	return -1;
}

bool syscall_is_uprobes(const char *name)
{
	return !strcmp(name, "uprobe") || !strcmp(name, "uretprobe");
}

#define REPLACED_BY(calls) "programs and C libraries often call " calls " in its place: trace that too"
#define IN_VDSO "the C library mostly answers this from the vDSO, with no system call"

static const struct {
	const char *name, *reason;
} silences[] = {
	{"accept", REPLACED_BY("accept4")},
	{"access", REPLACED_BY("faccessat or faccessat2")},
	{"alarm", REPLACED_BY("setitimer")},
	{"chmod", REPLACED_BY("fchmodat")},
	{"chown", REPLACED_BY("fchownat")},
	{"clone", REPLACED_BY("clone3")},
	{"creat", REPLACED_BY("openat")},
	{"dup2", REPLACED_BY("dup3")},
	{"epoll_create", REPLACED_BY("epoll_create1")},
	{"epoll_wait", REPLACED_BY("epoll_pwait or epoll_pwait2")},
	{"eventfd", REPLACED_BY("eventfd2")},
	{"exit", "it ends one thread: a process ends by exit_group"},
	{"faccessat", REPLACED_BY("faccessat2")},
	{"fork", REPLACED_BY("clone or clone3")},
	{"fstat", REPLACED_BY("newfstatat or statx")},
	{"getdents", REPLACED_BY("getdents64")},
	{"getrlimit", REPLACED_BY("prlimit64")},
	{"inotify_init", REPLACED_BY("inotify_init1")},
	{"lchown", REPLACED_BY("fchownat")},
	{"link", REPLACED_BY("linkat")},
	{"lstat", REPLACED_BY("newfstatat or statx")},
	{"mkdir", REPLACED_BY("mkdirat")},
	{"mknod", REPLACED_BY("mknodat")},
	{"nanosleep", REPLACED_BY("clock_nanosleep")},
	{"open", REPLACED_BY("openat")},
	{"pipe", REPLACED_BY("pipe2")},
	{"poll", REPLACED_BY("ppoll")},
	{"readlink", REPLACED_BY("readlinkat")},
	{"rename", REPLACED_BY("renameat or renameat2")},
	{"rmdir", REPLACED_BY("unlinkat")},
	{"select", REPLACED_BY("pselect6")},
	{"setrlimit", REPLACED_BY("prlimit64")},
	{"signalfd", REPLACED_BY("signalfd4")},
	{"stat", REPLACED_BY("newfstatat or statx")},
	{"symlink", REPLACED_BY("symlinkat")},
	{"unlink", REPLACED_BY("unlinkat")},
	{"utime", REPLACED_BY("utimensat")},
	{"utimes", REPLACED_BY("utimensat")},
	{"vfork", REPLACED_BY("clone or clone3")},
	{"waitpid", REPLACED_BY("wait4 or waitid")},
	{"clock_gettime", IN_VDSO},
	{"getcpu", IN_VDSO},
	{"gettimeofday", IN_VDSO},
	{"time", IN_VDSO},
};

const char *syscall_silence(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(silences); i++)
		if (!strcmp(name, silences[i].name))
			return silences[i].reason;
	return syscall_is_uprobes(name) ? "the kernel makes this call for a tracer's probes, so it is not the program's"
	                                : NULL;
}
