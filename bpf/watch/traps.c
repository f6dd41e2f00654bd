/* The last look at a process's traps, from a uprobe on _exit() and execve(): see abi/traps.h. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "abi/traps.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, struct abi_traps);
} traps SEC(".maps");

struct look {
	struct abi_traps *list;
};

/* The read fails on a page that is not present. Nothing has run there since it was dropped. */
static long check_trap(__u32 index, struct look *look)
{
	struct abi_traps *list = look->list;
	const struct abi_trap *trap = &list->traps[index % ABI_MAX_TRAPS];
	__u64 bytes;

	if (bpf_probe_read_user(&bytes, sizeof(bytes), (void *)trap->address) == 0 && bytes == trap->original)
		list->missing = index + 1;
	return 0;
}

/* The cookie is the pid. */
SEC("guarded/uprobe")
int sdt_check_traps(void *registers)
{
	__u32 pid = bpf_get_attach_cookie(registers);
	struct look look = {bpf_map_lookup_elem(&traps, &pid)};

	if (look.list)
		bpf_loop(look.list->count, check_trap, &look, 0);
	return 0;
}
