/* Generating a whole script. */
#include "codegen/generator.h"

enum {
	MAX_INSTRUCTIONS = 600000
}; /* the verifier stops at a million, and visits some twice */

static int generate_clauses(struct compiled_script *compiled, const struct settings *settings, struct error *error)
{
	size_t instructions = 0;

	list_each (clause, compiled->schema.program->clauses) {
		if (clause_generate(compiled, clause, settings, error))
			return -error->code;
		instructions += compiled->clauses[clause->index].code.instructions.count;
		if (instructions > MAX_INSTRUCTIONS)
			return source_error(
				error, clause->position, "D_LIMIT",
				"with this clause the script needs more than 600,000 instructions; split it over two runs");
	}
	return 0;
}

static struct compiled_script *generate(const struct program *program, const struct settings *settings,
                                        uint32_t stack_size, struct error *error)
{
	struct compiled_script *compiled = memory_new(1, sizeof(*compiled));

	compiled->schema.program = program;
	compiled->schema.aggregators = arena_new(&compiled->arena, program->aggregation_count * sizeof(enum aggregator));
	compiled->clauses = arena_new(&compiled->arena, program->clause_count * sizeof(*compiled->clauses));

	int result = layout_init(&compiled->layout, program, (uint32_t)settings->strsize, error);

	compiled->layout.stack_size = stack_size;
	if (result || generate_clauses(compiled, settings, error)) {
		compiled_script_free(compiled);
		return NULL;
	}
	return compiled;
}

struct compiled_script *compiled_script_new(const struct program *program, const struct settings *settings,
                                            bool record_context, struct error *error)
{
	struct compiled_script *compiled = generate(program, settings, sizeof(struct abi_stack), error);

	/* A variable can bring any clause's stack to any other, so their largest size must be known from the start. */
	if (compiled && compiled->layout.keeps_stacks) {
		uint32_t stack_size = compiled->layout.stack_size;

		compiled_script_free(compiled);
		compiled = generate(program, settings, stack_size, error);
	}
	if (!compiled)
		return NULL;
	compiled->record_context = record_context;
	if (record_context)
		compiled->needs |= NEED_ENTITIES;
	if (settings->entities && program->may_ask_vm &&
	    (compiled->needs & (program->may_meet_vm ? NEED_ENTITIES : NEED_ENTITY_KEY)))
		compiled->needs |= NEED_VM_ENTITIES;
	if (!program->may_meet_entities && !(settings->entities && (compiled->needs & NEED_VM_ENTITIES)))
		compiled->needs &= ~(unsigned)NEED_ENTITIES;
	return compiled;
}

void compiled_script_free(struct compiled_script *compiled)
{
	if (!compiled)
		return;
	for (uint32_t i = 0; i < compiled->schema.program->clause_count; i++)
		code_free(&compiled->clauses[i].code);
	vector_free(&compiled->schema.actions);
	layout_free(&compiled->layout);
	arena_free(&compiled->arena);
	free(compiled);
}

const struct record_schema *compiled_script_schema(const struct compiled_script *compiled)
{
	return &compiled->schema;
}

void compiled_script_dump(const struct compiled_script *compiled, FILE *out)
{
	list_each (clause, compiled->schema.program->clauses) {
		fprintf(out, "clause %u, line %u:\n", clause->index, clause->position.line);
		code_dump(&compiled->clauses[clause->index].code, out);
	}
}
