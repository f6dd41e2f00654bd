/* Built-ins for the firing thread's stack, and for addresses that are printed by name. */
#include "abi/kernel.h"
#include "abi/language.h"
#include "codegen/builtin.h"

/* Sets the first two arguments, the frame and room for the stack. Returns the most frames that it may have. */
static uint64_t prepare_stack(struct generator *generator, const struct node *call, uint64_t usual, uint64_t most)
{
	struct layout *layout = &generator->compiled->layout;
	uint64_t frames = call->arguments ? (uint64_t)call->arguments->value : usual;

	if (frames > most)
		frames = most;

	uint32_t size = (uint32_t)(sizeof(struct abi_stack) + frames * sizeof(uint64_t));

	if (layout->stack_size < size)
		layout->stack_size = size;
	if (layout->object_size < size)
		layout->object_size = size;
	code_move(generator->code, R1, FRAME_ADDRESS);
	generator_temporary(generator, R2, size);
	return frames;
}

static void emit_kernel_stack(struct generator *generator, const struct node *call)
{
	uint64_t frames = prepare_stack(generator, call, generator->settings->stackframes, ABI_KERNEL_STACK_DEPTH);

	code_set(generator->code, R3, (int64_t)frames);
	code_call(generator->code, "kernel_stack_record");
}

static void emit_stack(struct generator *generator, const struct node *call)
{
	uint64_t frames = prepare_stack(generator, call, generator->settings->ustackframes, SETTINGS_MAX_USTACKFRAMES);

	code_set(generator->code, R3, (int64_t)frames);
	code_call(generator->code, "stack_record");
}

/* More native frames are walked than can be recorded, since recursion collapses and they may not be wanted. */
static void emit_jstack(struct generator *generator, const struct node *call)
{
	const uint64_t spare_natives = 128;
	uint64_t frames = prepare_stack(generator, call, generator->settings->ustackframes, SETTINGS_MAX_USTACKFRAMES);
	uint64_t natives = frames + spare_natives;

	if (natives > SETTINGS_MAX_USTACKFRAMES)
		natives = SETTINGS_MAX_USTACKFRAMES;
	code_set(generator->code, R3, (int64_t)(natives << 32 | frames));
	generator_temporary(generator, R4, ABI_JSTACK_STATE_SIZE + 2 * natives * sizeof(uint64_t));
	code_set(generator->code, R5,
	         (generator->settings->nativeframes ? ABI_JSTACK_NATIVE : 0) | (call->arguments ? 0 : ABI_JSTACK_COUNTED));
	code_call(generator->code, "jstack_record");
}

static void emit_address_itself(struct generator *generator, const struct node *call)
{
	emit_value(generator, call->arguments);
}

#define STACK(name, emitter) \
	.builtin = {name, BUILTIN_ACTION, "stack (int?, int?)", BUILTIN_RECORDS, check_ustack}, .emit = (emitter)
#define NAMING(name, signature) \
	.builtin = {name, BUILTIN_ACTION, signature, BUILTIN_RECORDS, NULL}, .emit = emit_address_itself
#define KERNEL_NAMING(name, signature) \
	.builtin = {name, BUILTIN_ACTION, signature, BUILTIN_RECORDS | BUILTIN_YIELDS, NULL}, .emit = emit_address_itself
#define VARIABLE(name, type) .builtin = {name, BUILTIN_VARIABLE, type, BUILTIN_READS_STACK, NULL}

const struct descriptor builtin_stacks[] = {
	{.builtin = {"stack", BUILTIN_ACTION, "stack (int?)", BUILTIN_RECORDS | BUILTIN_YIELDS, check_ustack},
     .emit = emit_kernel_stack,
     .needs = NEED_KERNEL_STACK},
	{STACK("ustack", emit_stack), .needs = NEED_UNWINDING},
	{STACK("jstack", emit_jstack), .needs = NEED_UNWINDING | NEED_LANGUAGE_FRAMES},
	{VARIABLE("ucaller", "uint64_t"), RUNTIME_CALL("stack_caller", "ft"), .needs = NEED_UNWINDING},
	{VARIABLE("ustackdepth", "uint32_t"), RUNTIME_CALL("stack_depth", "f"), .needs = NEED_UNWINDING},
	{NAMING("usym", "symbol (address)")},
	{NAMING("ufunc", "symbol (address)")},
	{NAMING("umod", "module (address)")},
	{NAMING("uaddr", "location (address)")},
	{KERNEL_NAMING("sym", "symbol (address)")},
	{KERNEL_NAMING("func", "symbol (address)")},
	{KERNEL_NAMING("mod", "module (address)")},
	{.emit = NULL},
};
