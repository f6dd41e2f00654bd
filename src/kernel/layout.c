/* Looks up members in BTF, and the code of tracing in kallsyms. */
#include "kernel/layout.h"

#include <errno.h>

int kernel_find_members(struct kernel *kernel, struct abi_kernel *layout, struct error *error)
{
#define ROW(type, member) {#type, #member, &layout->type##_##member},
	const struct {
		const char *type, *member;
		uint32_t *offset;
	} rows[] = {ABI_KERNEL_MEMBERS(ROW)};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct type *type = kernel_types_find(&kernel->types, OUTSIDE_STRUCT, rows[i].type);
		const struct member *member = type ? type_find_member(type_complete(type), rows[i].member) : NULL;

		if (!member)
			return error_set(error, ENOTSUP, "this script needs the member %s of struct %s, which this kernel lacks",
			                 rows[i].member, rows[i].type);
		*rows[i].offset = member->offset;
	}
	return 0;
}

static bool is_own_code(const struct kernel_symbol *symbol)
{
	static const char *const prefixes[] = {"bpf_trace_run", "__bpf_trace_", "__traceiter_",    "perf_trace_",
	                                       "bpf_get_stack", "bpf_prog_",    "bpf_trampoline_", "_etext"};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncmp(symbol->name, prefixes[i], strlen(prefixes[i])) == 0)
			return false;
	return symbol->is_code && strcmp(symbol->module, "vmlinux") == 0;
}

struct code_bounds kernel_find_code_bounds(struct kernel *kernel)
{
	const size_t most = (1U << ABI_KERNEL_CODE_BOUND_BITS) - 2;
	struct code_bounds bounds = {0};
	uint64_t end = 0;

	kallsyms_at(&kernel->symbols, 0); /* reads them */
	vector_each (symbol, &kernel->symbols.symbols) {
		if (is_own_code(symbol) != bounds.addresses.count % 2 && bounds.addresses.count < most)
			vector_push(&bounds.addresses, symbol->address);
		end = symbol->address;
	}
	if (bounds.addresses.count % 2)
		vector_push(&bounds.addresses, end);
	return bounds;
}
