/* Code for a clause: its predicate, its statements and its record. */
#include <fnmatch.h>

#include "codegen/builtin.h"

static void emit_statements(struct generator *generator, const struct node *statements);

static bool assigns_string(const struct node *list);

static bool has_operand_that_assigns_string(const struct node *node)
{
	return assigns_string(node->left) || assigns_string(node->right) || assigns_string(node->condition) ||
	       assigns_string(node->arguments);
}

static bool assigns_string(const struct node *list)
{
	list_each (node, list) {
		if ((node->kind == NODE_ASSIGN && node->type->kind == TYPE_STRING) || has_operand_that_assigns_string(node))
			return true;
	}
	return false;
}

static void emit_whole_expression(struct generator *generator, const struct node *node)
{
	struct usage before = generator->usage;

	generator->position = node->position;
	generator->changes_strings = has_operand_that_assigns_string(node);
	emit_value(generator, node);
	generator->usage = before;
}

static void emit_if(struct generator *generator, const struct node *node)
{
	emit_whole_expression(generator, node->condition);

	struct jump skip = code_jump_if(generator->code, BPF_JEQ, R0, 0);

	emit_statements(generator, node->left);
	if (node->right) {
		struct jump otherwise = skip;

		skip = code_jump(generator->code);
		code_land(generator->code, otherwise);
		emit_statements(generator, node->right);
	}
	code_land(generator->code, skip);
}

static bool is_action(const struct node *node, unsigned flags)
{
	return node->kind == NODE_BUILTIN && (node->builtin->flags & flags);
}

static void emit_statements(struct generator *generator, const struct node *statements)
{
	list_each (statement, statements) {
		if (statement->kind == NODE_IF) {
			emit_if(generator, statement);
		} else if (is_action(statement, BUILTIN_RECORDS) && statement->type->kind != TYPE_VOID) {
			emit_action(generator, ACTION_TRACE, statement);
			emit_whole_expression(generator, statement);
			emit_recorded(generator, statement->type);
		} else {
			emit_whole_expression(generator, statement);
		}
		if (generator->code->jumps_too_far)
			generator_exceed(generator, "a branch here is longer than 28,000 instructions",
			                 "move part of it to another clause");
	}
}

static bool has_recording(const struct node *statements)
{
	list_each (statement, statements) {
		if (statement->kind == NODE_IF
		        ? has_recording(statement->left) || has_recording(statement->right)
		        : statement->kind == NODE_BUILTIN && (is_action(statement, BUILTIN_RECORDS) ||
		                                              (descriptor_of(statement->builtin)->needs & NEED_RECORDS)))
			return true;
	}
	return false;
}

static bool has_default_action(const struct clause *clause)
{
	return !clause->statements || (!clause->statements->next && is_action(clause->statements, BUILTIN_SPECULATES));
}

static void emit_arguments(struct generator *generator)
{
	generator->needs |= NEED_ARGUMENTS;
	emit_action(generator, ACTION_ARGUMENTS, NULL);
	code_move(generator->code, R1, FRAME_ADDRESS);
	code_move(generator->code, R2, CURSOR);
	code_call(generator->code, "put_arguments");
	code_move(generator->code, CURSOR, R0);
	generator->record_size += 8 + ABI_MAX_ARGUMENTS * (8 + (uint64_t)generator->compiled->layout.string_room);
}

static void emit_recording_body(struct generator *generator)
{
	struct code *code = generator->code;

	generator->needs |= NEED_RECORDS;
	code_move(code, R1, FRAME_ADDRESS);
	code_set(code, R2, generator->clause->index);
	code_call(code, "record_begin");
	code_move(code, CURSOR, R0);

	struct slot start = generator_save(generator, CURSOR);

	if (!generator->clause->has_body)
		emit_arguments(generator);
	emit_statements(generator, generator->clause->statements);
	if (!has_default_action(generator->clause)) {
		generator_restore(generator, R1, start);

		struct jump has_data = code_jump_if_registers(code, BPF_JNE, R1, CURSOR);

		code_return(code, 0);
		code_land(code, has_data);
	}
	code_move(code, R1, FRAME_ADDRESS);
	code_move(code, R2, CURSOR);
	code_set(code, R3, generator->holds_command);
	code_call(code, "record_submit");
}

static void emit_prologue(struct code *code)
{
	code_move(code, FRAME_ADDRESS, R1);
	code_point_at(code, FRAME, R1);
	code_set_linked(code, GLOBALS, ABI_MAP_MEMORY, 0);
	code_set_linked(code, R1, ABI_GLOBALS, 0);
	code_operate(code, BPF_ADD, GLOBALS, R1);
	code_store_number(code, FRAME_FIELD(timestamp), 0, FRAME_FIELD_SIZE(timestamp));
	code_store_number(code, FRAME_FIELD(speculation), 0, FRAME_FIELD_SIZE(speculation));
	code_store_number(code, FRAME_FIELD(scratch_used), 0, FRAME_FIELD_SIZE(scratch_used));
	code_store_number(code, FRAME_FIELD(next_token), 0, FRAME_FIELD_SIZE(next_token));
}

static bool may_run_at_end(const struct clause *clause)
{
	list_each (description, clause->descriptions)
		if (!*description->name || fnmatch(description->name, "END", 0) == 0)
			return true;
	return false;
}

static void emit_repeat_guard(struct code *code, const struct clause *clause)
{
	code_move(code, R1, FRAME_ADDRESS);
	code_set(code, R2, clause->index);
	code_call(code, "firing_skips");

	struct jump runs = code_jump_if(code, BPF_JEQ, R0, 0);

	code_return(code, 0);
	code_land(code, runs);
}

int clause_generate(struct compiled_script *compiled, const struct clause *clause, const struct settings *settings,
                    struct error *error)
{
	struct compiled_clause *result = &compiled->clauses[clause->index];
	struct generator generator = {
		.compiled = compiled,
		.settings = settings,
		.clause = clause,
		.code = &result->code,
		.position = clause->position,
		.error = error,
	};

	emit_prologue(generator.code);
	if (compiled->schema.program->repeats_end && may_run_at_end(clause))
		emit_repeat_guard(generator.code, clause);
	if (clause->predicate) {
		emit_whole_expression(&generator, clause->predicate);

		struct jump holds = code_jump_if(generator.code, BPF_JNE, R0, 0);

		code_return(generator.code, 0);
		code_land(generator.code, holds);
	}
	if (has_default_action(clause) || has_recording(clause->statements))
		emit_recording_body(&generator);
	else
		emit_statements(&generator, clause->statements);
	code_return(generator.code, 0);

	generator.position = clause->position;
	if (generator.code->jumps_too_far)
		generator_exceed(&generator, "a branch in this predicate is longer than 28,000 instructions",
		                 "split the clause");
	if (generator.record_size > LAYOUT_MAX_AREA)
		generator_exceed(&generator, "this clause can record more than 8 MiB", "split it, or lower strsize");
	if (generator.has_failed)
		return -error->code;
	if (compiled->layout.record_size < generator.record_size)
		compiled->layout.record_size = (uint32_t)generator.record_size;
	result->needs = generator.needs;
	compiled->needs |= generator.needs;
	return 0;
}
