/* Runs the parser over every source, and then the checker over the clauses. */
#include "lang/compile.h"

#include "lang/parser.h"
#include "util/buffer.h"

struct compilation {
	const struct compile_request *request;
	struct settings *settings;
	struct failure failure;
	jmp_buf escape;
	struct checker checker;
	struct parser parser;
	struct buffer notices; /* each ends with a NUL */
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
		.string = arena_copy(arena, &string, sizeof(string)),
		.symbols.arena = arena,
		.variables_end = &program->variables,
		.aggregations_end = &program->aggregations,
	};
	compilation->parser = (struct parser){
		.failure = failure,
		.arena = arena,
		.checker = &compilation->checker,
		.lexer = {.failure = failure,
	              .arena = arena,
	              .settings = compilation->settings,
	              .request = compilation->request},
		.clauses_end = &compilation->parser.clauses,
	};
	compilation->notices.size = 0;
}

/* Parses the declarations in a binary's .note.sdttrace. An error there only skips the rest of that note. */
static void parse_untrusted(struct compilation *compilation, const struct source *source)
{
	struct failure outer = compilation->failure;
	size_t node_count = compilation->parser.node_count, work = compilation->checker.work;
	struct error error;
	jmp_buf escape;

	compilation->failure = (struct failure){&error, &escape};
	compilation->checker.is_in_note = true;
	if (setjmp(escape) == 0)
		parse_source(&compilation->parser, source);
	else
		buffer_add(&compilation->notices, error.text, strlen(error.text) + 1);
	compilation->failure = outer;
	compilation->parser.node_count = node_count;
	compilation->checker.work = work;
	compilation->checker.depth = 0;
	compilation->checker.is_in_note = false;
}

static void parse_sources(struct compilation *compilation)
{
	for (size_t i = 0; i < compilation->request->source_count; i++) {
		const struct source *source = &compilation->request->sources[i];

		if (source->kind == SOURCE_UNTRUSTED)
			parse_untrusted(compilation, source);
		else
			parse_source(&compilation->parser, source);
	}
}

/* A pragma may stand before its provider or after it. */
static void assign_stabilities(struct compilation *compilation)
{
	for (struct stability *stability = compilation->parser.lexer.stabilities, *next; stability; stability = next) {
		next = stability->next;
		list_each (provider, compilation->checker.program->providers) {
			if (strcmp(provider->name, stability->provider) == 0) {
				stability->next = provider->stabilities;
				provider->stabilities = stability;
			}
		}
	}
}

static void refuse_unknown_mentions(struct compilation *compilation)
{
	struct checker *checker = &compilation->checker;

	list_each (mention, compilation->parser.lexer.mentions) {
		const char *name = mention->name;

		if (mention->is_provider && !provider_find(checker->program->providers, name))
			FAIL(checker, mention->position, "D_PRAGMA_DEPEND",
			     "the script requires the provider %s, which is neither built in nor declared", name);
		if (!mention->is_provider && !symbols_look_up(&checker->symbols, NAMES_GLOBAL, name))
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
		symbols_clear(&compilation->checker.symbols);
		program_free(compilation->checker.program);
		start(compilation);
		parse_sources(compilation);
	}
	assign_stabilities(compilation);
	refuse_empty_script(compilation);
	check_clauses(&compilation->checker, compilation->parser.clauses);
	refuse_unknown_mentions(compilation);
	refuse_unused_argument(compilation);
	return true;
}

struct program *program_compile(const struct compile_request *request, struct settings *settings, struct error *error)
{
	struct compilation compilation = {.request = request, .settings = settings, .failure.error = error};
	const struct buffer *notices = &compilation.notices;

	start(&compilation);
	bool is_valid = run(&compilation);

	for (size_t at = 0; at < notices->size; at += strlen(notices->bytes + at) + 1)
		diagnostics_notice_once(request->diagnostics, "ignoring the rest of a binary's own declarations: %s",
		                        notices->bytes + at);
	buffer_free(&compilation.notices);
	symbols_clear(&compilation.checker.symbols);
	if (is_valid)
		return compilation.checker.program;
	program_free(compilation.checker.program);
	return NULL;
}

void program_free(struct program *program)
{
	if (!program)
		return;
	arena_free(&program->arena);
	free(program);
}
