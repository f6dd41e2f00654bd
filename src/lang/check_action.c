/* Checks of trace(), print(), tracemem(), ustack() and uregs[] that their signatures cannot express. */
#include "lang/checker.h"

void check_trace(struct checker *checker, struct node *call)
{
	checker_require_value(checker, call->arguments, node_is_dynamic(call->arguments) ? "D_TRACE_DYN" : "D_TRACE_VOID");
	if (call->arguments->type->is_c_string)
		call->arguments = node_convert(checker, call->arguments, checker->string);
}

void check_print(struct checker *checker, struct node *call)
{
	struct node *value = call->arguments;

	if (value->type->kind == TYPE_POINTER && value->type->target->size == 0)
		FAIL(checker, value->position, "D_PRINT_SIZE", "print() needs a pointer to something of known size, not %s",
		     value->type->name);
	if (value->type->kind == TYPE_POINTER)
		call->arguments = value = node_dereference(checker, value->position, value);
	checker_require_value(checker, value, value->kind == NODE_AGGREGATION ? "D_PRINT_AGG" : "D_PRINT_VOID");
}

void check_tracemem(struct checker *checker, struct node *call)
{
	const struct node *size = call->arguments->next;

	if (size->kind != NODE_INTEGER || size->value <= 0)
		FAIL(checker, size->position, "D_TRACEMEM_SIZE",
		     "argument 2 of tracemem() must be a positive constant; a third argument can vary");
}

void check_ustack(struct checker *checker, struct node *call)
{
	const struct node *frames = call->arguments, *string_size = frames ? frames->next : NULL;

	if (frames && (frames->kind != NODE_INTEGER || frames->value <= 0))
		FAIL(checker, frames->position, "D_USTACK_FRAMES", "argument 1 of %s() must be a positive constant",
		     call->builtin->name);
	if (string_size && (string_size->kind != NODE_INTEGER || string_size->value < 0))
		FAIL(checker, string_size->position, "D_USTACK_STRSIZE",
		     "argument 2 of %s() must be a constant, and not negative", call->builtin->name);
}

void check_uregs(struct checker *checker, struct node *call)
{
	const struct node *index = call->arguments;

	if (index->kind != NODE_INTEGER || index->value < 0)
		FAIL(checker, index->position, index->kind == NODE_INTEGER ? "D_REGS_IDX" : "D_PROTO_ARG",
		     "the index of uregs[] must be a register's constant, such as R_PC or R_SP");
}

void check_repeat(struct checker *checker, struct node *call)
{
	const struct description *description = checker->clause ? checker->clause->descriptions : NULL;

	if (!description || description->next || description->kind == DESCRIPTION_OPEN ||
	    strcmp(description->name, "END") != 0)
		FAIL(checker, call->position, "D_REPEAT_END", "repeat() can stand only in a clause whose one probe is END");
	checker->program->repeats_end = true;
}
