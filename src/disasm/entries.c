/* A function's first instruction can run again within one call: when a loop starts there, and in Go when the stack
 * has grown. */
#include "disasm/entries.h"

#include "disasm/body.h"

enum {
	LONGEST_STACK_CHECK = 12 /* instructions */
};

/* Whether the code there calls runtime.morestack, and then starts the function again. */
static bool grows_stack(const struct instruction_list *code, uint64_t address)
{
	bool has_call = false;

	vector_each (at, &code->items) {
		if (at->address < address)
			continue;
		if (at->flow > FLOW_CALL)
			return has_call && at->flow == FLOW_JUMP && at->target == code->items.items[0].address;
		has_call |= at->flow == FLOW_CALL;
	}
	return false;
}

/* The check leaves the arguments and the stack pointer as they were. Returns 0 if there is none. */
static uint64_t end_of_stack_check(const struct instruction_list *code)
{
	uint64_t end = 0;

	for (size_t i = 0; i < code->items.count && i < LONGEST_STACK_CHECK; i++) {
		const struct instruction *at = &code->items.items[i];

		if (at->flow == FLOW_BRANCH && grows_stack(code, at->target))
			end = at->address + at->size;
	}
	return end;
}

const char *entry_find(struct code_reader *reader, uint64_t function, bool is_go, struct function_entry *entry)
{
	const struct symbol *symbol = symbols_function_at(object_symbols(reader->object), function);
	struct code_region region = {function, function + (symbol && symbol->address == function ? symbol->size : 0),
	                             symbol, false};
	struct body body = {0};
	const char *problem = NULL;

	*entry = (struct function_entry){.address = function};
	if (region.start == region.end || !code_may_loop_to_start(reader, region))
		return NULL;
	if (is_go) {
		problem = code_decode(reader, region, &body.instructions);
		entry->address = problem ? function : end_of_stack_check(&body.instructions);
		body_free(&body);
		if (entry->address)
			return problem;
		entry->address = function;
	}
	if (!body_read(reader, region, function, &body)) {
		vector_each (at, &body.instructions.items)
			if ((at->flow == FLOW_JUMP || at->flow == FLOW_BRANCH) && at->target == function &&
			    at->test.kind != ABI_TEST_UNKNOWN && (at->is_reached || body.has_hidden_entries))
				vector_push(&entry->loops.items, *at);
	}
	body_free(&body);
	return NULL;
}
