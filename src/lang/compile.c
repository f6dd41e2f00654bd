/* Runs the parser over every source, and then the checker over the clauses. */
#include "lang/compile.h"

#include "lang/parser.h"
#include "lang/provider_file.h"

struct compilation {
	const struct compile_request *request;
	struct settings *settings;
	struct failure failure;
	jmp_buf escape;
	struct checker checker;
	struct parser parser;
	struct notes notes;
};

static void start(struct compilation *compilation)
{
	struct program *program = memory_new(1, sizeof(*program));
	struct arena *arena = &program->arena;
	struct failure *failure = &compilation->failure;
	struct type string = {.kind = TYPE_STRING, .name = "string", .alignment = 1, .target = &type_char};

	string.size = (uint32_t)compilation->settings->strsize;
	compilation->checker = (struct checker){
		.failure = failure,
		.arena = arena,
		.program = program,
		.settings = compilation->settings,
		.find_builtin = compilation->request->find_builtin,
		.matcher = &compilation->request->matcher,
		.notes = &compilation->notes,
		.outside = &compilation->request->outside,
		.string = arena_copy(arena, &string, sizeof(string)),
		.definitions.arena = arena,
		.variables_end = &program->variables,
		.aggregations_end = &program->aggregations,
	};
	compilation->notes = (struct notes){compilation->request, &compilation->checker, 0};
	parser_init(&compilation->parser, &compilation->checker, compilation->settings, compilation->request);
}

static void parse_sources(struct compilation *compilation)
{
	notes_read(&compilation->notes, NULL, false);
	for (size_t i = 0; i < compilation->request->source_count; i++) {
		const struct source *source = &compilation->request->sources[i];
		uint64_t strsize = compilation->settings->strsize;

		compilation->checker.definitions.prefix = source->prefix;
		parse_source(&compilation->parser, source);
		/* A script that is kept apart must not cut the others' strings either. */
		if (source->prefix && compilation->settings->strsize < strsize)
			compilation->settings->strsize = strsize;
	}
	/* A later pragma may have widened the scope. */
	list_each (syntax, compilation->parser.clauses)
		list_each (description, syntax->clause->descriptions)
			notes_read(&compilation->notes, description, false);
}

static void refuse_unknown_mentions(struct compilation *compilation)
{
	struct checker *checker = &compilation->checker;

	list_each (mention, compilation->parser.lexer.mentions) {
		const char *name = mention->name;

		if (mention->is_provider && !provider_find(checker->program->providers, name))
			FAIL(checker, mention->position, "D_PRAGMA_DEPEND",
			     "the script requires the provider %s, which is neither built in nor declared", name);
		if (!mention->is_provider && !definitions_look_up(&checker->definitions, NAMES_GLOBAL, name))
			FAIL(checker, mention->position, "D_PRAGMA_UNUSED", "this pragma is about %s, which is never declared",
			     name);
	}
}

static void refuse_empty_script(struct compilation *compilation)
{
	for (size_t i = 0; i < compilation->request->source_count && !compilation->parser.script_item_count; i++) {
		const struct source *source = &compilation->request->sources[i];

		if (source->kind == SOURCE_SCRIPT || source->kind == SOURCE_OPERAND)
			FAIL(&compilation->parser, (struct position){0}, "D_EMPTY", "%s has no clause and no declaration",
			     source->file.name);
	}
}

static void refuse_unused_argument(struct compilation *compilation)
{
	const struct compile_request *request = compilation->request;
	size_t count = request->macro_argument_count;

	if (count > 1 && !compilation->parser.lexer.has_used_last_argument && !compilation->settings->argref)
		FAIL(&compilation->parser, (struct position){0}, "D_MACRO_UNUSED",
		     "extraneous argument '%s' ($%zu is not referenced); -x argref allows it",
		     request->macro_arguments[count - 1], count - 1);
}

static bool run(struct compilation *compilation)
{
	compilation->failure.escape = &compilation->escape;
	if (setjmp(compilation->escape) != 0)
		return false;
	parse_sources(compilation);
	/* `#pragma D option strsize` applies to the whole program, but structs above it were laid out with the old size. So
	 * parse again. */
	if (compilation->settings->strsize != compilation->checker.string->size) {
		definitions_clear(&compilation->checker.definitions);
		program_free(compilation->checker.program);
		start(compilation);
		parse_sources(compilation);
	}
	parser_assign_stabilities(&compilation->parser);
	refuse_empty_script(compilation);
	check_clauses(&compilation->checker, compilation->parser.clauses);
	refuse_unknown_mentions(compilation);
	refuse_unused_argument(compilation);
	return true;
}

/* The mistakes in a clause mean little if its probe does not exist. */
static void prefer_refusal(const struct compilation *compilation, struct error *error)
{
	const struct matcher *matcher = &compilation->request->matcher;

	list_each (description, matcher->refuses ? compilation->parser.unknown_descriptions : NULL)
		if (matcher->refuses(description, error))
			return;
}

struct program *program_compile(const struct compile_request *request, struct settings *settings, struct error *error)
{
	struct compilation compilation = {.request = request, .settings = settings, .failure.error = error};

	start(&compilation);
	bool is_valid = run(&compilation);

	definitions_clear(&compilation.checker.definitions);
	if (is_valid)
		return compilation.checker.program;
	prefer_refusal(&compilation, error);
	program_free(compilation.checker.program);
	return NULL;
}

void sources_mend(const struct compile_request *request, struct settings *settings, struct buffer *texts)
{
	struct error ignored;
	struct compilation compilation = {.request = request, .settings = settings};

	compilation.failure = (struct failure){&ignored, &compilation.escape};
	start(&compilation);
	for (size_t i = 0; i < request->source_count; i++)
		provider_file_mend(&compilation.parser, &request->sources[i].file, &texts[i]);
	definitions_clear(&compilation.checker.definitions);
	program_free(compilation.checker.program);
}

void program_free(struct program *program)
{
	if (!program)
		return;
	arena_free(&program->arena);
	free(program);
}
