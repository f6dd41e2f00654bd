/* The kernel's tracepoints and functions, with their parameters, from its BTF. Modules are not looked at. */
#pragma once

#include "kernel/types.h"

struct kernel_probe {
	const char *name;
	uint32_t id;                         /* of the function, which for a tracepoint is only its prototype's typedef */
	uint32_t prototype, named_prototype; /* the second has the parameters' names; or it is 0 */
	bool is_tracepoint;
};

typedef void kernel_probe_callback(void *context, const struct kernel_probe *probe);

void kernel_each_tracepoint(struct kernel_types *types, kernel_probe_callback *callback, void *context);
/* Leaves out those that take `...`, or anything wider than a register. */
void kernel_each_function(struct kernel_types *types, kernel_probe_callback *callback, void *context);
/* A struct that is passed by value is declared as the integer of its size. */
struct probe_declaration *kernel_declare_parameters(struct kernel_types *types, const struct kernel_probe *probe);
/* As DTrace has a return: an offset, which here is 0, and then the result unless that is void. */
struct probe_declaration *kernel_declare_result(struct kernel_types *types, const struct kernel_probe *probe);
/* From tracefs; NULL if that does not tell. */
struct probe_declaration *kernel_declare_syscall(struct kernel_types *types, const char *name, bool is_return);
