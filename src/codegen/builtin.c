/* The table of built-ins, and the emitter of those that are one call to the runtime. */
#include "codegen/builtin.h"

static const struct descriptor *const topics[] = {
	builtin_actions, builtin_aggregators, builtin_context, builtin_kernel,
	builtin_memory,  builtin_stacks,      builtin_strings,
};

const struct builtin *codegen_find_builtin(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(topics); i++) {
		for (const struct descriptor *row = topics[i]; row->builtin.name; row++) {
			if (strcmp(row->builtin.name, name) == 0)
				return &row->builtin;
		}
	}
	return NULL;
}

void emit_runtime_call(struct generator *generator, const struct node *call)
{
	const struct descriptor *descriptor = descriptor_of(call->builtin);
	struct slot saved[5] = {0};
	size_t count = 0;
	int reg = R1;
	bool may_read_kernel = false;

	list_each (argument, call->arguments) {
		emit_present_value(generator, argument);
		saved[count++] = generator_save(generator, R0);
		may_read_kernel |= descriptor->reads_kernel && node_points_to_kernel(argument);
	}
	for (const char *letter = descriptor->passing; *letter && *letter != '!'; letter++, reg++) {
		if (*letter == 'f')
			code_move(generator->code, reg, FRAME_ADDRESS);
		else if (*letter == 't')
			generator_temporary(generator, reg, generator->compiled->layout.string_room);
		else if (*letter == 'c')
			code_set(generator->code, reg, generator->clause->index);
		else if (*letter != 'n' && (size_t)(*letter - '0') < count)
			generator_restore(generator, reg, saved[*letter - '0']);
		else
			code_set(generator->code, reg, descriptor->number);
	}
	if (may_read_kernel)
		generator_allow_kernel(generator, true);
	code_call(generator->code, descriptor->function);
	if (may_read_kernel)
		generator_allow_kernel(generator, false);
	if (strchr(descriptor->passing, '!'))
		generator_check_fault(generator);
}
