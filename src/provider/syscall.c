/* The provider `syscall`, on the two tracepoints that every system call passes. */
#include "attach/fixed.h"

#include "provider/syscall_names.h"

static const enum syscall_abi abis[] = {SYSCALL_ABI_NATIVE, SYSCALL_ABI_I386};

static void provide(struct fixed_probes *probes)
{
	for (size_t i = 0; i < ARRAY_SIZE(abis); i++) {
		for (uint32_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
			const char *name = syscall_name(abis[i], number);

			if (!name)
				continue;
			fixed_offer(probes, &provider_syscall, name, "entry", FIRING_SYSCALL_ENTRY, 0);
			fixed_offer(probes, &provider_syscall, name, "return", FIRING_SYSCALL_RETURN, 0);
		}
	}
}

static int enable(struct fixed_probes *probes, const struct fixed_probe *probe, struct error *error)
{
	const char *tracepoint = probe->firing == FIRING_SYSCALL_ENTRY ? "raw_syscalls/sys_enter" : "raw_syscalls/sys_exit";

	for (size_t i = 0; i < ARRAY_SIZE(abis); i++) {
		int number = syscall_number(abis[i], probe->names->function);

		if (number >= 0)
			engine_set_syscall_site(probes->engine, probe->firing, abis[i] != SYSCALL_ABI_NATIVE, number,
			                        probe->cookie);
	}
	if (probes->is_linked[probe->firing])
		return 0;
	int link = engine_attach_tracepoint(probes->engine, probe->firing, tracepoint, error);
	if (link < 0)
		return link;
	vector_push(&probes->links.descriptors, link);
	probes->is_linked[probe->firing] = true;
	return 0;
}

const struct fixed_provider provider_syscall = {
	.name = "syscall",
	.other_module = "vmlinux", /* as in DTrace for Linux */
	.provide = provide,
	.enable = enable,
};
