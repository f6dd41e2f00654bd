/* The provider `syscall`, on the two tracepoints that every system call passes. */
#include "kernel/probes.h"
#include "provider/provider.h"
#include "provider/syscall_names.h"

/* A raw tracepoint's context is the registers, and then the call's number or its result. A classic one's is a header,
 * the number, and on a return the result. */

/* Its extra registers are the call's six arguments. */
static const struct program_kind program_entry = {
	.name = "sdt_sys_enter",
	.type = BPF_PROG_TYPE_RAW_TRACEPOINT,
	.entry = {"firing_begin_syscall_entry", {8}, .begin_count = 1, .asks_vm = true},
	.tracepoint = "raw_syscalls/sys_enter",
	.classic_offset = 8,
	.runs_in_targets = true,
	.is_hot = true,
};

/* Its first extra register is the result as libc returns it, so -1 on failure. */
static const struct program_kind program_return = {
	.name = "sdt_sys_exit",
	.type = BPF_PROG_TYPE_RAW_TRACEPOINT,
	.entry = {"firing_begin_syscall_return", {8}, .begin_count = 1, .asks_vm = true},
	.tracepoint = "raw_syscalls/sys_exit",
	.classic_offset = 16,
	.runs_in_targets = true,
	.is_hot = true,
};

struct syscall_state {
	bool is_attached[2]; /* for entries, and for returns */
};

static void list_probes(builtin_probe_callback *callback, void *context)
{
	for (enum syscall_abi abi = SYSCALL_ABI_NATIVE; abi <= SYSCALL_ABI_COMPAT; abi++) {
		for (uint32_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
			const char *name = syscall_name(abi, number);

			if (!name)
				continue;

			const char *silence = syscall_silence(name);

			callback(context,
			         &(struct builtin_probe){name, "entry", &program_entry, 6, {0, 1, 2, 3, 4, 5}, .silence = silence});
			callback(context, &(struct builtin_probe){name, "return", &program_return, 2, {0, 0}, .silence = silence});
		}
	}
}

/* arm64 has none of the old calls. */
static const char *hint(const struct probe_query *query)
{
	return strcmp(match_query_provider(query), "syscall") == 0 ? syscall_silence(query->function) : NULL;
}

static const struct probe_declaration *declare(const struct probe_search *search, const struct builtin_probe *probe)
{
	return kernel_declare_syscall(&search->kernel->types, probe->function, probe->program == &program_return);
}

static int attach(const struct provider_run *run, const struct builtin_probe *probe, uint64_t cookie,
                  struct error *error)
{
	struct syscall_state *state = run->state;
	bool is_return = probe->program == &program_return;

	for (enum syscall_abi abi = SYSCALL_ABI_NATIVE; abi <= SYSCALL_ABI_COMPAT; abi++) {
		int number = syscall_number(abi, probe->function);

		if (number >= 0 && !syscall_is_uprobes(probe->function))
			engine_set_syscall_site(run->engine, is_return, abi == SYSCALL_ABI_COMPAT, (uint32_t)number, cookie);
	}
	if (state->is_attached[is_return])
		return 0;
	int link = engine_attach_tracepoint(run->engine, probe->program, error);
	if (link < 0)
		return link;
	vector_push(&run->links->descriptors, link);
	state->is_attached[is_return] = true;
	return 0;
}

const struct provider_descriptor provider_syscall = {
	.probes = {.name = "syscall",
               .list_probes = list_probes,
               .declare = declare,
               .other_module = "vmlinux" /* as in DTrace for Linux */,
               .hint = hint},
	.state_size = sizeof(struct syscall_state),
	.attach = attach,
};
