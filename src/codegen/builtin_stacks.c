/* Built-ins for the firing thread's stack, and for addresses that are printed by name. */
#include "codegen/builtin.h"

static void emit_stack(struct generator *generator, const struct node *call)
{
	struct layout *layout = &generator->compiled->layout;
	uint64_t frames = call->arguments ? (uint64_t)call->arguments->value : generator->settings->ustackframes;

	if (frames > SETTINGS_MAX_USTACKFRAMES)
		frames = SETTINGS_MAX_USTACKFRAMES;

	uint32_t size = (uint32_t)(sizeof(struct abi_stack) + frames * sizeof(uint64_t));

	if (layout->stack_size < size)
		layout->stack_size = size;
	if (layout->object_size < size)
		layout->object_size = size;
	code_move(generator->code, R1, FRAME_ADDRESS);
	generator_temporary(generator, R2, size);
	code_set(generator->code, R3, (int64_t)frames);
	code_call(generator->code, "stack_record");
}

static void emit_address_itself(struct generator *generator, const struct node *call)
{
	emit_value(generator, call->arguments);
}

#define STACK(name) \
	.builtin = {name, BUILTIN_ACTION, "stack (int?, int?)", BUILTIN_RECORDS, check_ustack}, .emit = emit_stack
#define NAMING(name, signature) \
	.builtin = {name, BUILTIN_ACTION, signature, BUILTIN_RECORDS, NULL}, .emit = emit_address_itself
#define VARIABLE(name, type) .builtin = {name, BUILTIN_VARIABLE, type, 0, NULL}

const struct descriptor builtin_stacks[] = {
	{STACK("ustack"), .needs = NEED_UNWINDING},
	{STACK("jstack"), .needs = NEED_UNWINDING},
	{VARIABLE("ucaller", "uint64_t"), RUNTIME_CALL("stack_caller", "ft"), .needs = NEED_UNWINDING},
	{VARIABLE("ustackdepth", "uint32_t"), RUNTIME_CALL("stack_depth", "f"), .needs = NEED_UNWINDING},
	{NAMING("usym", "symbol (address)")},
	{NAMING("ufunc", "symbol (address)")},
	{NAMING("umod", "module (address)")},
	{NAMING("uaddr", "location (address)")},
	{.emit = NULL},
};
