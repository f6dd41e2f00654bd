/* Actions: what a clause records for the tracer to print or do, speculation, signals and exit(). */
#include <signal.h>

#include "codegen/builtin.h"
#include "lang/format.h"

static enum action_kind kind_of(const struct node *call)
{
	return (enum action_kind)descriptor_of(call->builtin)->number;
}

static void emit_recording(struct generator *generator, const struct node *call)
{
	emit_action(generator, kind_of(call), call);
	list_each (piece, call->format ? call->format->pieces : NULL)
		generator->compiled->schema.uses_symbols |= piece->conversion == 'A' || piece->conversion == 'a';
	list_each (argument, call->arguments) {
		struct usage before = generator->usage;

		if (argument->kind == NODE_AGGREGATION)
			continue;
		emit_present_value(generator, argument);
		emit_recorded(generator, argument->type);
		generator->usage = before;
	}
}

/* An action such as printa() or trunc(), whose loss changes what is printed later. If its record is dropped, that is
 * also counted as ABI_DROP_COMMAND. */
static void emit_command(struct generator *generator, const struct node *call)
{
	generator->holds_command = true;
	emit_recording(generator, call);
}

static void emit_tracemem(struct generator *generator, const struct node *call)
{
	static const struct type byte = {.kind = TYPE_INTEGER, .name = "char", .size = 1, .alignment = 1};
	static const struct type bytes = {.kind = TYPE_ARRAY, .name = "char []", .alignment = 1, .target = &byte};
	const struct node *largest = call->arguments->next;

	emit_action(generator, ACTION_TRACEMEM, call);
	emit_value(generator, call->arguments);

	struct slot pointer = generator_save(generator, R0);

	emit_value(generator, largest->next ? largest->next : largest);
	code_set(generator->code, R3, largest->value);

	struct jump too_many = code_jump_if_registers(generator->code, BPF_JGT, R0, R3);

	code_move(generator->code, R3, R0);
	code_land(generator->code, too_many);
	generator_restore(generator, R2, pointer);
	generator_allow_kernel(generator, node_points_to_kernel(call->arguments));
	emit_recorded_bytes(generator, &bytes, (uint64_t)largest->value);
}

static void emit_exit(struct generator *generator, const struct node *call)
{
	emit_action(generator, ACTION_EXIT, call);
	emit_value(generator, call->arguments);

	struct slot status = generator_save(generator, R0);

	emit_recorded(generator, call->arguments->type);
	code_move(generator->code, R1, FRAME_ADDRESS);
	generator_restore(generator, R2, status);
	code_call(generator->code, "firing_exit");
}

static void emit_ticket(struct generator *generator, const struct node *call, bool closes)
{
	emit_value(generator, call->arguments);
	code_move(generator->code, R2, R0);
	code_set(generator->code, R3, closes);
	generator_call_checked(generator, "speculation_ticket");
}

static void emit_speculate(struct generator *generator, const struct node *call)
{
	emit_ticket(generator, call, false);

	struct jump is_active = code_jump_if(generator->code, BPF_JNE, R0, 0);

	code_return(generator->code, 0);
	code_land(generator->code, is_active);
	code_store(generator->code, FRAME_FIELD(speculation), R0, FRAME_FIELD_SIZE(speculation));
}

static void emit_closing(struct generator *generator, const struct node *call)
{
	static const struct type ticket_type = {.kind = TYPE_INTEGER, .name = "uint32_t", .size = 4, .alignment = 4};

	emit_ticket(generator, call, true);

	struct slot ticket = generator_save(generator, R0);
	struct jump is_inactive = code_jump_if(generator->code, BPF_JEQ, R0, 0);

	generator->holds_command = true;
	emit_action(generator, kind_of(call), call);
	generator_restore(generator, R0, ticket);
	emit_recorded(generator, &ticket_type);
	code_land(generator->code, is_inactive);
}

#define ACTION(name, signature, flags, check) .builtin = {name, BUILTIN_ACTION, signature, flags, check}
#define RECORDING(name, signature, check, kind) \
	ACTION(name, signature, BUILTIN_RECORDS, check), .emit = emit_recording, .number = (kind)
#define COMMAND(name, signature, flags, check, kind) \
	ACTION(name, signature, BUILTIN_RECORDS | (flags), check), .emit = emit_command, .number = (kind)
#define CLOSING(name, flags, kind)                                                   \
	ACTION(name, "void (int)", flags, NULL), .emit = emit_closing, .number = (kind), \
											 .needs = NEED_SPECULATION | NEED_RECORDS

const struct descriptor builtin_actions[] = {
	{RECORDING("trace", "void (any)", check_trace, ACTION_TRACE)},
	{RECORDING("print", "void (any)", check_print, ACTION_PRINT)},
	{RECORDING("printf", "void (string, ...)", check_printf, ACTION_PRINTF)},
	{RECORDING("task_mark", "void (key, string)", NULL, ACTION_TASK_MARK)},
	{RECORDING("task_send", "void (key, key, string)", NULL, ACTION_TASK_SEND)},
	{RECORDING("task_recv", "void (key, key, string)", NULL, ACTION_TASK_RECV)},
	{ACTION("tracemem", "void (address, size_t, size_t?)", BUILTIN_RECORDS, check_tracemem), .emit = emit_tracemem},
	{COMMAND("printa", "void (...)", 0, check_printa, ACTION_PRINTA)},
	{COMMAND("trunc", "void (@, int64_t?)", 0, NULL, ACTION_TRUNC)},
	{COMMAND("clear", "void (@)", 0, NULL, ACTION_CLEAR)},
	{COMMAND("normalize", "void (@, int64_t)", 0, NULL, ACTION_NORMALIZE)},
	{COMMAND("denormalize", "void (@)", 0, NULL, ACTION_DENORMALIZE)},
	{COMMAND("setopt", "void (string, string?)", 0, NULL, ACTION_SETOPT)},
	{COMMAND("freopen", "void (...)", BUILTIN_DESTRUCTIVE, check_printf, ACTION_FREOPEN)},
	{COMMAND("ftruncate", "void ()", 0, NULL, ACTION_FTRUNCATE)},
	{COMMAND("system", "void (...)", BUILTIN_DESTRUCTIVE, check_printf, ACTION_SYSTEM)},
	{ACTION("exit", "void (int)", BUILTIN_RECORDS | BUILTIN_EXITS, NULL), .emit = emit_exit, .needs = NEED_EXIT},
	{ACTION("repeat", "void ()", 0, check_repeat), RUNTIME_CALL("firing_repeat", "c")},
	{ACTION("raise", "void (int)", BUILTIN_DESTRUCTIVE, NULL), RUNTIME_CALL("task_signal", "f0!")},
	{ACTION("stop", "void ()", BUILTIN_DESTRUCTIVE, NULL), RUNTIME_CALL("task_signal", "fn!"), .number = SIGSTOP},
	{FUNCTION("speculation", "int ()"), RUNTIME_CALL("speculation_open", ""), .needs = NEED_SPECULATION},
	{ACTION("speculate", "void (int)", BUILTIN_SPECULATES, NULL), .emit = emit_speculate, .needs = NEED_SPECULATION},
	{CLOSING("commit", BUILTIN_COMMITS, ACTION_COMMIT)},
	{CLOSING("discard", 0, ACTION_DISCARD)},
	{.emit = NULL},
};
