/* The names of system calls: those in the kernel headers at build time, and those that newer kernels have added. */
#include "provider/syscall_names.h"

#include <string.h>

#include "abi/machine.h"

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
