/* Code that starts a firing, runs the clauses that its site names in source order, and ends it. */
#include "codegen/entry.h"

#include "abi/machine.h"
#include "codegen/generator.h"

enum {
	/* A program may have 256 functions, and the runtime takes its share. Beyond this, clauses share functions. */
	MAX_CLAUSE_FUNCTIONS = 64,
	CLAUSES_PER_WORD = 8,
	CONTEXT = R9,
	CLAUSE_FLAGS = R8,
};

struct assembly {
	struct table *functions;
	const struct compiled_script *compiled;
	const char **function_of; /* by clause; NULL for one that this program leaves out */
	const struct entry_code *entry;
	bool has_error_clauses;
	unsigned needs;
};

static struct code *add_function(struct assembly *assembly, const char *name, const char **stored_name)
{
	struct table_entry *entry = table_put(assembly->functions, name, strlen(name));

	entry->value = memory_new(1, sizeof(struct code));
	if (stored_name)
		*stored_name = entry->key;
	return entry->value;
}

/* A function of several clauses takes the number of the one to run as its second argument. */
static void add_clauses(struct assembly *assembly, const bool *clauses, const bool *error_clauses)
{
	const size_t longest_shared = 20000;
	uint32_t count = assembly->compiled->schema.program->clause_count, share = count / MAX_CLAUSE_FUNCTIONS + 1,
			 held = 0;
	struct code *code = NULL;
	const char *name = NULL;
	size_t last_size = 0;
	struct jump other = {0};
	const struct clause *origin = assembly->entry->kernel.origin;

	for (uint32_t i = 0; i < count; i++) {
		const struct compiled_clause *clause = &assembly->compiled->clauses[i];

		if (!(clauses && clauses[i]) && !(error_clauses && error_clauses[i]) && !(origin && origin->index == i))
			continue;
		if (!code || held == share || last_size > longest_shared) {
			char text[32];

			snprintf(text, sizeof(text), "clause_%u", i);
			code = add_function(assembly, text, &name);
			held = 0;
		} else {
			code_land(code, other);
		}
		/* Skips to the function's next clause. After the last clause the jump is never patched, so it falls through. */
		other = code_jump_if(code, BPF_JNE, R2, (int32_t)i);
		code_append(code, &clause->code);
		held++;
		last_size = clause->code.instructions.count;
		assembly->function_of[i] = name;
		assembly->needs |= clause->needs;
		assembly->has_error_clauses |= error_clauses && error_clauses[i];
	}
}

static void call_with_frame(struct code *code, const char *function)
{
	code_move(code, R1, FRAME_ADDRESS);
	code_call(code, function);
}

static void call_clause(const struct assembly *assembly, struct code *code, uint32_t index, const char *on_fault)
{
	code_set(code, R2, index);
	code_set(code, R3, 0);
	call_with_frame(code, assembly->function_of[index]);
	if (!(assembly->compiled->clauses[index].needs & NEED_FAULTS))
		return;

	struct jump fine = code_jump_if(code, BPF_JEQ, R0, 0);

	code_move(code, R2, R0);
	code_set(code, R3, index);
	call_with_frame(code, on_fault);
	code_land(code, fine);
}

static bool any_of(const bool *clauses, uint32_t first, uint32_t end)
{
	return memchr(clauses + first, true, end - first);
}

/* Ends the firing if a clause has called exit(). That skips freeing an entity that ends here, which no longer
 * matters. */
static void skip_rest_after_exit(const struct assembly *assembly, struct code *code)
{
	code_load(code, R1, FRAME_FIELD(must_stop), FRAME_FIELD_SIZE(must_stop));

	struct jump goes_on = code_jump_if(code, BPF_JEQ, R1, 0);

	call_with_frame(code, "firing_end");
	code_return(code, assembly->entry->result);
	code_land(code, goes_on);
}

/* Calls each clause whose flag byte is set for the site. Eight flags are loaded as one word, so that a site skips other
 * sites' clauses eight at a time. */
static void run_clauses(const struct assembly *assembly, struct code *code, const bool *clauses, bool is_error)
{
	uint32_t count = clauses ? assembly->compiled->schema.program->clause_count : 0;
	const char *on_fault = assembly->has_error_clauses && !is_error ? ERROR_FUNCTION : "fault_report";

	code_load(code, R1, FRAME_FIELD(clauses), FRAME_FIELD_SIZE(clauses));
	code_point_at(code, CLAUSE_FLAGS, R1);
	for (uint32_t first = 0; first < count; first += CLAUSES_PER_WORD) {
		uint32_t end = count - first < CLAUSES_PER_WORD ? count : first + CLAUSES_PER_WORD;

		if (!any_of(clauses, first, end))
			continue;
		code_load(code, R1, CLAUSE_FLAGS, first, CLAUSES_PER_WORD);

		struct jump none = code_jump_if(code, BPF_JEQ, R1, 0);

		for (uint32_t i = first; i < end; i++) {
			if (!clauses[i])
				continue;
			code_load(code, R1, CLAUSE_FLAGS, i, 1);

			struct jump not_this = code_jump_if(code, BPF_JEQ, R1, 0);

			call_clause(assembly, code, i, on_fault);
			if (!is_error && (assembly->needs & NEED_EXIT))
				skip_rest_after_exit(assembly, code);
			code_land(code, not_this);
		}
		code_land(code, none);
	}
}

/* Adds the function that reports a fault and runs the ERROR clauses. Its arguments are the frame, the line and the
 * clause. */
static void add_error_function(struct assembly *assembly, const bool *error_clauses)
{
	struct code *code = add_function(assembly, ERROR_FUNCTION, NULL);

	code_move(code, FRAME_ADDRESS, R1);
	code_call(code, "error_enter");
	code_move(code, R1, FRAME_ADDRESS);
	code_point_at(code, FRAME, R1);
	run_clauses(assembly, code, error_clauses, true);
	call_with_frame(code, "error_leave");
	code_return(code, 0);
}

static void begin_firing(const struct entry_code *entry, struct code *code)
{
	int first = entry->kernel.site ? R3 : R1;

	if (entry->kernel.site) {
		code_set(code, R1, entry->kernel.site);
		code_set(code, R2, entry->kernel.detail);
	} else if (!entry->begin_count) {
		code_call_helper(code, BPF_FUNC_get_attach_cookie);
		code_move(code, R1, R0);
	}
	for (int i = 0; i < entry->begin_count; i++)
		code_load(code, first + i, CONTEXT, entry->begin_offsets[i], 8);
	code_call(code, entry->begin);
}

static void set_registers(const struct assembly *assembly, struct code *code)
{
	const struct entry_code *entry = assembly->entry;
	bool has_entities = assembly->compiled->needs & NEED_ENTITIES;

	if (entry->context == CONTEXT_USER_REGISTERS &&
	    (has_entities || (assembly->needs & (NEED_ARGUMENTS | NEED_REGISTERS)))) {
		for (uint32_t i = 0; i < ABI_CONTEXT_REGISTERS; i++) {
			code_load(code, R1, CONTEXT, i * 8, 8);
			code_store(code, FRAME_FIELD(registers) + i * sizeof(uint64_t), R1, 8);
		}
	} else if (assembly->needs & NEED_REGISTERS) {
		call_with_frame(code, "registers_load");
	}
	if (entry->set_arguments && (assembly->needs & NEED_ARGUMENTS)) {
		if (entry->context == CONTEXT_INTERRUPTED_REGISTERS)
			code_load(code, R2, CONTEXT, ABI_PC * 8, 8);
		else
			code_set(code, R2, 0);
		call_with_frame(code, entry->set_arguments);
	}
}

static void clear_locals(const struct compiled_script *compiled, struct code *code)
{
	list_each (variable, compiled->schema.program->variables) {
		const struct home *home = &compiled->layout.homes[variable->index];

		if (variable->storage != STORAGE_THIS)
			continue;
		if (type_fits_word(variable->type) || variable->type->kind == TYPE_STRING) {
			code_store_number(code, FRAME, home->offset, 0, 8);
		} else {
			code_set(code, R1, home->offset);
			code_operate(code, BPF_ADD, R1, FRAME_ADDRESS);
			code_set(code, R2, home->size);
			code_call(code, "memory_clear");
		}
	}
}

static void leave_unless_filter_passes(const struct entry_code *entry, const char *filter, struct code *code)
{
	call_with_frame(code, filter);

	struct jump fires = code_jump_if(code, BPF_JNE, R0, 0);

	call_with_frame(code, "firing_end");
	code_return(code, entry->result);
	code_land(code, fires);
}

static void load_words(const struct kernel_entry *kernel, struct code *code)
{
	for (uint32_t i = 0; i < ABI_MAX_ARGUMENTS; i++) {
		struct context_word word = kernel->words[i];
		uint32_t place = offsetof(struct abi_frame, registers) + (ABI_REGISTER_EXTRA + i) * sizeof(uint64_t);

		if (word.is_zero) {
			code_store_number(code, FRAME, place, 0, sizeof(uint64_t));
		} else if (word.size && kernel->copies_words) {
			code_move(code, R1, FRAME);
			code_operate_number(code, BPF_ADD, R1, (int32_t)place);
			code_set(code, R2, word.size);
			code_move(code, R3, CONTEXT);
			code_operate_number(code, BPF_ADD, R3, word.offset);
			code_call_helper(code, BPF_FUNC_probe_read_kernel);
		} else if (word.size) {
			code_load(code, R1, CONTEXT, word.offset, word.size);
			code_store(code, FRAME, place, R1, sizeof(uint64_t));
		}
	}
}

static void point_at_kernel_stack(struct code *code, int reg, uint32_t offset)
{
	code_set_linked(code, reg, ABI_FRAME_KERNEL_STACK, offset);
	code_operate(code, BPF_ADD, reg, FRAME);
}

/* Only the entry has the context, which the helper wants. */
static void take_kernel_stack(const struct entry_code *entry, struct code *code)
{
	point_at_kernel_stack(code, R2, offsetof(struct abi_kernel_stack, addresses));
	code_move(code, R1, CONTEXT);
	code_set(code, R3, ABI_KERNEL_STACK_DEPTH * sizeof(uint64_t));
	code_set(code, R4, 0);
	code_call_helper(code, BPF_FUNC_get_stack);
	point_at_kernel_stack(code, R1, 0);
	code_store(code, R1, offsetof(struct abi_kernel_stack, size), R0, sizeof(uint64_t));
	code_store_number(code, R1, offsetof(struct abi_kernel_stack, is_sample),
	                  entry->context == CONTEXT_INTERRUPTED_REGISTERS, sizeof(uint64_t));
	code_set(code, R0, 0);
	if (entry->kernel.is_in_function) {
		code_move(code, R1, CONTEXT);
		code_call_helper(code, BPF_FUNC_get_func_ip);
	}
	point_at_kernel_stack(code, R1, 0);
	code_store(code, R1, offsetof(struct abi_kernel_stack, function), R0, sizeof(uint64_t));
}

static void leave_unless_accepted(const struct assembly *assembly, struct code *code)
{
	const struct clause *origin = assembly->entry->kernel.origin;

	load_words(&assembly->entry->kernel, code);
	if (!origin) {
		call_with_frame(code, "firing_accept");
		return;
	}
	if (assembly->compiled->clauses[origin->index].needs & NEED_KERNEL_STACK)
		take_kernel_stack(assembly->entry, code);
	call_clause(assembly, code, origin->index, "fault_report");
	code_load(code, R1, FRAME_FIELD(is_accepted), FRAME_FIELD_SIZE(is_accepted));

	struct jump fires = code_jump_if(code, BPF_JNE, R1, 0);

	call_with_frame(code, "firing_end");
	code_return(code, assembly->entry->result);
	code_land(code, fires);
}

static void add_entry(struct assembly *assembly, const bool *clauses)
{
	struct code *code = add_function(assembly, ENTRY_FUNCTION, NULL);
	bool has_entities = assembly->compiled->needs & NEED_ENTITIES;
	bool pauses_clock = (assembly->needs & NEED_CPU_TIME) && !assembly->entry->kernel.site;

	code_move(code, CONTEXT, R1);
	begin_firing(assembly->entry, code);

	struct jump counts = code_jump_if(code, BPF_JNE, R0, 0);

	code_return(code, assembly->entry->result);
	code_land(code, counts);
	code_move(code, FRAME_ADDRESS, R0);
	code_point_at(code, FRAME, R0);
	for (const char *const *filter = assembly->entry->filters.names; *filter; filter++)
		leave_unless_filter_passes(assembly->entry, *filter, code);
	if (assembly->entry->kernel.site)
		leave_unless_accepted(assembly, code);
	if (assembly->needs & NEED_KERNEL_STACK)
		take_kernel_stack(assembly->entry, code);
	set_registers(assembly, code);
	if (has_entities)
		call_with_frame(code, "entity_begin");
	if (has_entities && assembly->entry->asks_vm && (assembly->compiled->needs & NEED_VM_ENTITIES))
		call_with_frame(code, "erlang_entity_begin");
	clear_locals(assembly->compiled, code);
	if (pauses_clock)
		call_with_frame(code, "clock_pause");
	run_clauses(assembly, code, clauses, false);
	if (pauses_clock)
		call_with_frame(code, "clock_resume");
	if (has_entities)
		call_with_frame(code, "entity_end");
	call_with_frame(code, "firing_end");
	code_return(code, assembly->entry->result);
	/* The verifier is strict about what a program of the tracing type returns, even from a check that never fails. */
	vector_each (instruction, &code->instructions)
		if (assembly->entry->kernel.copies_words && instruction->code == (BPF_ALU64 | BPF_MOV | BPF_K) &&
		    instruction->dst_reg == R0 && instruction->imm == ABI_OUT_OF_BOUNDS)
			instruction->imm = 0;
}

void entry_generate(struct table *functions, const struct compiled_script *compiled, const struct entry_code *entry,
                    const bool *clauses, const bool *error_clauses)
{
	struct assembly assembly = {
		.functions = functions,
		.compiled = compiled,
		.entry = entry,
		.function_of = memory_new(compiled->schema.program->clause_count, sizeof(const char *)),
	};

	add_clauses(&assembly, clauses, error_clauses);
	if (assembly.has_error_clauses)
		add_error_function(&assembly, error_clauses);
	add_entry(&assembly, clauses);
	free(assembly.function_of);
}
