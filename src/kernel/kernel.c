/* Answers the compiler's questions from BTF and kallsyms. */
#include "kernel/kernel.h"

static bool is_vmlinux(const char *module)
{
	return !module || !*module || strcmp(module, "vmlinux") == 0;
}

static const struct type *find_type(void *context, const char *module, enum outside_name kind, const char *name)
{
	return is_vmlinux(module) ? kernel_types_find(&((struct kernel *)context)->types, kind, name) : NULL;
}

/* Only with a backquote: among its tens of thousands of enumerators, a misspelt variable could find one. */
static const struct type *find_constant(void *context, const char *module, const char *name, int64_t *value)
{
	struct kernel *kernel = context;

	return module && is_vmlinux(module) ? kernel_types_find_enumerator(&kernel->types, name, value) : NULL;
}

/* BTF has no types for ordinary variables. These are the ones that scripts usually want. */
static const struct type *type_of_variable(struct kernel *kernel, const char *name)
{
	if (!strcmp(name, "jiffies") || !strcmp(name, "jiffies_64") || !strcmp(name, "max_pfn"))
		return &type_unsigned_long;
	if (!strcmp(name, "avenrun"))
		return type_array_of(&kernel->types.arena, &type_unsigned_long, 3);
	if (!strcmp(name, "linux_banner"))
		return type_array_of(&kernel->types.arena, &type_char, 0);
	if (!strcmp(name, "init_task"))
		return kernel_types_find(&kernel->types, OUTSIDE_STRUCT, "task_struct");
	return NULL;
}

static bool find_symbol(void *context, const char *module, const char *name, struct outside_symbol *result)
{
	struct kernel *kernel = context;
	const struct kernel_symbol *symbol = kallsyms_find(&kernel->symbols, module, name);

	if (!symbol)
		return false;
	result->address = symbol->address;
	result->type = symbol->is_code ? kernel_types_find_function(&kernel->types, name) : type_of_variable(kernel, name);
	return true;
}

static const char *problem(void *context)
{
	const struct kernel *kernel = context;

	if (kernel->types.has_tried && !kernel->types.btf)
		return "the kernel's types are not known: /sys/kernel/btf/vmlinux is missing, and takes CONFIG_DEBUG_INFO_BTF";
	return kallsyms_problem(&kernel->symbols);
}

struct outside_source kernel_source(struct kernel *kernel)
{
	return (struct outside_source){
		.context = kernel,
		.space = SPACE_KERNEL,
		.find_type = find_type,
		.find_constant = find_constant,
		.find_symbol = find_symbol,
		.problem = problem,
	};
}

void kernel_free(struct kernel *kernel)
{
	kernel_types_free(&kernel->types);
	kallsyms_free(&kernel->symbols);
}
