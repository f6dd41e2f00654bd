/* Built-ins that look into the kernel. Those whose names start with two underscores serve scripts/libraries. */
#include "codegen/builtin.h"

enum {
	ERROR_TEXT_SIZE = 64,
	ERROR_COUNT = 134,
};

static uint32_t word_offset(int64_t index)
{
	return (uint32_t)(offsetof(struct abi_frame, registers) + (ABI_REGISTER_EXTRA + index) * sizeof(uint64_t));
}

static void emit_word(struct generator *generator, const struct node *call)
{
	code_load(generator->code, R0, FRAME, word_offset(call->arguments->value), sizeof(uint64_t));
}

/* The probe's arguments take the place of the event's words, from which they are computed. */
static void emit_accept(struct generator *generator, const struct node *call)
{
	struct slot values[ABI_MAX_ARGUMENTS] = {0};
	int64_t count = 0;

	list_each (argument, call->arguments) {
		emit_value(generator, argument);
		values[count++] = generator_save(generator, R0);
	}
	while (count--) {
		generator_restore(generator, R1, values[count]);
		code_store(generator->code, FRAME, word_offset(count), R1, sizeof(uint64_t));
	}
	code_move(generator->code, R1, FRAME_ADDRESS);
	code_call(generator->code, "firing_accept");
}

/* The first argument for a subject that runs here, the second for one that is off CPU, and else nothing. */
static void emit_by_subject(struct generator *generator, const struct node *call)
{
	struct code *code = generator->code;

	code_move(code, R1, FRAME_ADDRESS);
	code_call(code, "subject_state");
	code_move(code, R1, R0);
	code_set(code, R0, 0);

	struct jump is_elsewhere = code_jump_if(code, BPF_JEQ, R1, ABI_SUBJECT_IS_ELSEWHERE);
	struct jump is_off_cpu = code_jump_if(code, BPF_JEQ, R1, ABI_SUBJECT_IS_OFF_CPU);

	emit_value(generator, call->arguments);

	struct jump done = code_jump(code);

	code_land(code, is_off_cpu);
	emit_value(generator, call->arguments->next);
	code_land(code, done);
	code_land(code, is_elsewhere);
}

static void emit_running_task(struct generator *generator, const struct node *call)
{
	(void)call;
	code_call_helper(generator->code, BPF_FUNC_get_current_task);
}

/* A table of the texts is among the constants. Its last row is for every other number. */
static void emit_error_text(struct generator *generator, const struct node *call)
{
	char texts[ERROR_COUNT + 1][ERROR_TEXT_SIZE] = {0};
	struct code *code = generator->code;

	for (int number = 0; number <= ERROR_COUNT; number++) {
		const char *text = number < ERROR_COUNT ? strerrordesc_np(number) : NULL;

		snprintf(texts[number], ERROR_TEXT_SIZE, "%.*s", (int)generator->compiled->layout.strsize,
		         text ? text : "Unknown error");
	}
	emit_value(generator, call->arguments);

	struct jump is_known = code_jump_if(code, BPF_JLT, R0, ERROR_COUNT);

	code_set(code, R0, ERROR_COUNT);
	code_land(code, is_known);
	code_operate_number(code, BPF_MUL, R0, ERROR_TEXT_SIZE);
	generator_constant(generator, R1, texts, sizeof(texts));
	code_operate(code, BPF_ADD, R0, R1);
}

#define OF_STACK(name, type) \
	.builtin = {name, BUILTIN_FUNCTION, type, BUILTIN_READS_STACK, NULL}, .needs = NEED_KERNEL_STACK

const struct descriptor builtin_kernel[] = {
	{.builtin = {"strerror", BUILTIN_FUNCTION, "string (int)", BUILTIN_YIELDS, NULL}, .emit = emit_error_text},
	{OF_STACK("__caller", "uint64_t ()"), RUNTIME_CALL("kernel_stack_caller", "f")},
	{OF_STACK("__stackdepth", "uint32_t ()"), RUNTIME_CALL("kernel_stack_depth", "f")},
	{FUNCTION("__subject", "uint64_t ()"), RUNTIME_CALL("subject_task", "f")},
	{FUNCTION("__running", "uint64_t ()"), .emit = emit_running_task},
	{FUNCTION("__subject_state", "int ()"), RUNTIME_CALL("subject_state", "f")},
	{FUNCTION("__ids", "uint64_t (address)"), RUNTIME_CALL("task_ids_in_namespace", "0")},
	{FUNCTION("__pid_number", "pid_t (address)"), RUNTIME_CALL("pid_in_namespace", "0")},
	{FUNCTION("__syscall", "int ()"), RUNTIME_CALL("syscall_current", "f!")},
	{FUNCTION("__file", "uint64_t (int)"), RUNTIME_CALL("subject_file", "f0")},
	{FUNCTION("__path", "string (address, address)"), RUNTIME_CALL("path_of_dentry", "t01"),
     .needs = NEED_KERNEL_MEMBERS},
	{FUNCTION("__initiate", "int (address, address)"), RUNTIME_CALL("initiator_set", "01")},
	{FUNCTION("__initiator", "uint64_t (address)"), RUNTIME_CALL("initiator_find", "0")},
	{FUNCTION("__switch", "uint64_t (address, address)"), RUNTIME_CALL("switch_note", "01")},
	{FUNCTION("__is_new", "int (uint64_t)"), RUNTIME_CALL("key_is_new", "0")},
	{FUNCTION(ORIGIN_WORD, "uint64_t (int)"), .emit = emit_word},
	{FUNCTION(ORIGIN_SUBJECT, "int (address)"), RUNTIME_CALL("subject_set", "f0"), .needs = NEED_KERNEL_MEMBERS},
	{FUNCTION(ORIGIN_ACCEPT, "void (...)"), .emit = emit_accept},
	{.builtin = {ORIGIN_BY_SUBJECT "stack", BUILTIN_ACTION, "stack (any, any)", BUILTIN_RECORDS, NULL},
     .emit = emit_by_subject},
	{FUNCTION(ORIGIN_BY_SUBJECT "number", "uint64_t (any, any)"), .emit = emit_by_subject},
	{.emit = NULL},
};
