/* The top level of a source, and the parser's view of the tokens. */
#include "lang/parser.h"

#include <string.h>

void parser_init(struct parser *parser, struct checker *checker, struct settings *settings,
                 const struct compile_request *request)
{
	*parser = (struct parser){
		.failure = checker->failure,
		.arena = checker->arena,
		.checker = checker,
		.lexer = {.failure = checker->failure, .arena = checker->arena, .settings = settings, .request = request},
		.clauses_end = &parser->clauses,
	};
}

void parser_assign_stabilities(struct parser *parser)
{
	for (struct stability *stability = parser->lexer.stabilities, *next; stability; stability = next) {
		next = stability->next;
		list_each (provider, parser->checker->program->providers) {
			if (strcmp(provider->name, stability->provider) == 0) {
				stability->next = provider->stabilities;
				provider->stabilities = stability;
			}
		}
	}
}

const struct token *parser_peek(struct parser *parser)
{
	if (!parser->has_token)
		parser->token = lexer_next(&parser->lexer);
	parser->has_token = true;
	return &parser->token;
}

struct token parser_take(struct parser *parser)
{
	parser_peek(parser);
	parser->has_token = false;
	return parser->token;
}

bool parser_sees(struct parser *parser, const char *text)
{
	const struct token *token = parser_peek(parser);

	return (token->kind == TOKEN_PUNCTUATION || token->kind == TOKEN_KEYWORD || token->kind == TOKEN_IDENTIFIER) &&
	       token->text[0] == text[0] && strcmp(token->text, text) == 0;
}

bool parser_accept(struct parser *parser, const char *text)
{
	if (!parser_sees(parser, text))
		return false;
	parser_take(parser);
	return true;
}

void parser_refuse(struct parser *parser, const char *expected)
{
	const struct token *token = parser_peek(parser);

	if (token->kind == TOKEN_END)
		FAIL(parser, token->position, "D_SYNTAX", "syntax error: expected %s at the end of the input", expected);
	if (token->kind == TOKEN_STRING)
		FAIL(parser, token->position, "D_SYNTAX", "syntax error: expected %s, but found a string", expected);
	FAIL(parser, token->position, "D_SYNTAX", "syntax error: expected %s, but found %s'%s%s'", expected,
	     token->kind == TOKEN_KEYWORD ? "the reserved word " : "", token->kind == TOKEN_AGGREGATION ? "@" : "",
	     token->text);
}

void parser_expect(struct parser *parser, const char *text)
{
	if (!parser_accept(parser, text))
		parser_refuse(parser, arena_format(parser->arena, "'%s'", text));
}

struct token parser_expect_identifier(struct parser *parser, const char *what)
{
	if (parser_peek(parser)->kind != TOKEN_IDENTIFIER)
		parser_refuse(parser, what);
	return parser_take(parser);
}

const char *parse_strings(struct parser *parser)
{
	if (parser_peek(parser)->kind != TOKEN_STRING)
		parser_refuse(parser, "a string");
	const char *text = parser_take(parser).text;

	for (unsigned count = 1; parser_peek(parser)->kind == TOKEN_STRING; count++) {
		if (count == LIMIT_NESTING || strlen(text) > SETTINGS_MAX_STRSIZE)
			FAIL(parser, parser->token.position, "D_LIMIT", "at most %d strings and %d characters can be joined",
			     LIMIT_NESTING, SETTINGS_MAX_STRSIZE);
		text = arena_format(parser->arena, "%s%s", text, parser_take(parser).text);
	}
	return text;
}

void parser_count_node(struct parser *parser)
{
	if (++parser->node_count > LIMIT_NODES)
		FAIL(parser, parser->token.position, "D_LIMIT",
		     "the program has more than %d operators, operands and declarations", LIMIT_NODES);
}

void parser_enter(struct parser *parser)
{
	if (++parser->depth > LIMIT_NESTING)
		FAIL(parser, parser->token.position, "D_LIMIT", "this is nested more than %d levels deep", LIMIT_NESTING);
}

void parser_leave(struct parser *parser)
{
	parser->depth--;
}

struct syntax *parser_new_syntax(struct parser *parser, enum syntax_kind kind, struct position position)
{
	struct syntax syntax = {.kind = kind, .position = position};

	parser_count_node(parser);
	return arena_copy(parser->arena, &syntax, sizeof(syntax));
}

/* The word that starts the next item, unless it is only the start of a probe description, as in `int-entry`. */
static const char *leading_word(struct parser *parser, const char *text)
{
	size_t length = lexer_word_length(text), description_length = lexer_description_length(text);
	bool is_pointer = text[length] == '*' && !memchr(text, ':', description_length);

	return arena_copy(parser->arena, text, length == description_length || is_pointer ? length : 0);
}

/* item: provider | inline | translator | declaration | clause */
static void parse_item(struct parser *parser, const char *text)
{
	const char *word = leading_word(parser, text);
	bool is_trusted = parser->lexer.is_trusted;

	if (strcmp(word, "provider") != 0)
		parser_import_typedef(parser, word, text + strlen(word), TYPE_IN_DECLARATION);
	if (strcmp(word, "provider") == 0)
		parse_provider(parser);
	else if (is_trusted && strcmp(word, "inline") == 0)
		parse_inline(parser);
	else if (is_trusted && strcmp(word, "translator") == 0)
		parse_translator(parser);
	else if (parser_is_specifier(parser, word))
		parse_declaration(parser);
	else if (is_trusted)
		parse_clause(parser);
	else
		parser_refuse(parser, "a type or a provider");
}

void parse_source(struct parser *parser, const struct source *source)
{
	static const enum scope scopes[] = {
		[SOURCE_SCRIPT] = SCOPE_SCRIPT,  [SOURCE_OPERAND] = SCOPE_SCRIPT,      [SOURCE_PROFILE] = SCOPE_PROFILE,
		[SOURCE_UNTRUSTED] = SCOPE_NOTE, [SOURCE_DECLARATIONS] = SCOPE_SCRIPT,
	};
	struct source_file *file = arena_new(parser->arena, sizeof(*file));

	if (source->file.size > LIMIT_SOURCE_SIZE)
		FAIL(parser, (struct position){0}, "D_LIMIT", "%s is larger than %d MiB", source->file.name,
		     LIMIT_SOURCE_SIZE >> 20);
	file->name = arena_string(parser->arena, source->file.name);
	file->text = arena_copy(parser->arena, source->file.text, source->file.size);
	file->size = source->file.size;
	parser->source = source;
	parser->has_token = false;
	parser->depth = 0;
	parser->provider_entry_count = 0;
	parser->lexer.is_trusted = source->kind != SOURCE_UNTRUSTED && source->kind != SOURCE_DECLARATIONS;
	parser->checker->definitions.scope = scopes[source->kind];
	lexer_start(&parser->lexer, file);
	/* No item looks past its last token, which leaves the lexer free to read a probe description next. */
	for (const char *text; (text = lexer_skip_blanks(&parser->lexer)) != file->text + file->size;) {
		parser_count_node(parser);
		if (!parse_header_item(parser, text))
			parse_item(parser, text);
		parser->script_item_count += scopes[source->kind] == SCOPE_SCRIPT;
	}
}
