/* The descriptors of built-in variables, functions, actions and aggregating functions. Each builtin_*.c file has a
 * table of them for one topic, which ends with an empty row, and builtin.c lists the tables. */
#pragma once

#include "codegen/generator.h"

struct descriptor {
	struct builtin builtin;
	/* Takes the NODE_BUILTIN, or for an aggregating function the NODE_AGGREGATE. */
	void (*emit)(struct generator *generator, const struct node *node);
	/* For emit_runtime_call(): the function, and a letter for each argument that it takes:
	 *   0-9  that argument of the call, or `number` if it was left out    f  the frame    c  the clause's number
	 *   t    room for a string    n  `number`
	 * A final ! says that it can fault. */
	const char *function, *passing;
	int64_t number;    /* an omitted argument's default, or a parameter of `emit` */
	unsigned needs;    /* enum need */
	bool reads_kernel; /* it follows a pointer into the kernel, as copyin() must not */
};

#define FUNCTION(function_name, type) \
	.builtin = {.name = (function_name), .kind = BUILTIN_FUNCTION, .signature = (type)}
#define RUNTIME_CALL(function_name, letters) \
	.emit = emit_runtime_call, .function = (function_name), .passing = (letters)

static inline const struct descriptor *descriptor_of(const struct builtin *builtin)
{
	return (const struct descriptor *)builtin;
}

void emit_runtime_call(struct generator *generator, const struct node *call);

extern const struct descriptor builtin_actions[], builtin_aggregators[], builtin_context[], builtin_kernel[],
	builtin_memory[], builtin_stacks[], builtin_strings[];
