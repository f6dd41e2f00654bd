/* Generating a whole script. */
#include "codegen/generator.h"

enum {
	MAX_INSTRUCTIONS = 600000
}; /* the verifier stops at a million, and visits some twice */

static int generate_clauses(struct image *image, const struct settings *settings, struct error *error)
{
	size_t instructions = 0;

	list_each (clause, image->plan.program->clauses) {
		if (clause_generate(image, clause, settings, error))
			return -error->code;
		instructions += image->clauses[clause->index].code.instructions.count;
		if (instructions > MAX_INSTRUCTIONS)
			return source_error(
				error, clause->position, "D_LIMIT",
				"with this clause the script needs more than 600,000 instructions; split it over two runs");
	}
	return 0;
}

struct image *image_new(const struct program *program, const struct settings *settings, bool record_context,
                        struct error *error)
{
	struct image *image = memory_new(1, sizeof(*image));

	image->plan.program = program;
	image->plan.aggregators = arena_new(&image->arena, program->aggregation_count * sizeof(enum aggregator));
	image->clauses = arena_new(&image->arena, program->clause_count * sizeof(*image->clauses));
	image->record_context = record_context;
	if (layout_init(&image->layout, program, (uint32_t)settings->strsize, error) ||
	    generate_clauses(image, settings, error)) {
		image_free(image);
		return NULL;
	}
	if (record_context)
		image->needs |= NEED_ENTITIES;
	if (!program->may_meet_entities)
		image->needs &= ~(unsigned)NEED_ENTITIES;
	return image;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	for (uint32_t i = 0; i < image->plan.program->clause_count; i++)
		code_free(&image->clauses[i].code);
	vector_free(&image->plan.actions);
	layout_free(&image->layout);
	arena_free(&image->arena);
	free(image);
}

const struct plan *image_plan(const struct image *image)
{
	return &image->plan;
}

void image_dump(const struct image *image, FILE *out)
{
	list_each (clause, image->plan.program->clauses) {
		fprintf(out, "clause %u, line %u:\n", clause->index, clause->position.line);
		code_dump(&image->clauses[clause->index].code, out);
	}
}
