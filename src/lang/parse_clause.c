/* Clauses: probe descriptions, predicates and statements. */
#include <stdlib.h>
#include <string.h>

#include "lang/function_field.h"
#include "lang/parser.h"

enum {
	FIELD_COUNT = FIELD_NAME + 1
};

static void read_id(struct parser *parser, struct description *description)
{
	struct token number;

	if (literal_parse_integer(description->text, &number) != LITERAL_VALID || number.value <= 0 ||
	    number.value > UINT32_MAX)
		FAIL(parser, description->position, "D_PDESC_INVAL", "%s is not a probe ID; sdttrace -l lists them",
		     description->text);
	description->id = (uint32_t)number.value;
}

/* As in "app::run", "f[abi:cxx11]", "{shim:vtable#0}", and Go's "type:.eq.T" and "go:(*T).M". */
static bool is_in_name(const char *function, const char *colon)
{
	int depth = 0;

	for (const char *at = function; at < colon; at++)
		depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
	return depth > 0 || colon[-1] == ':' || strchr(":.(", colon[1]);
}

/* Fields are filled from the right, starting at the one that the source's option names. */
static void split_fields(struct parser *parser, struct description *description, enum description_field last)
{
	const char **fields[FIELD_COUNT] = {&description->provider, &description->module, &description->function,
	                                    &description->name};
	char *rest = arena_string(parser->arena, description->text);
	const char *function = last >= FIELD_FUNCTION ? function_field_start(rest) : NULL;
	const char *name = last == FIELD_NAME ? strrchr(rest, ':') : rest + strlen(rest);
	size_t colons = 0;

	for (const char *at = rest; *at; at++)
		colons += *at == ':' && !(function && at >= function && at < name && is_in_name(function, at));
	if (colons > last)
		FAIL(parser, description->position, "D_PDESC_INVAL",
		     "invalid probe description %s: it has too many fields; the order is provider:module:function:name",
		     description->text);
	if (function && colons == last && last == FIELD_NAME) {
		description->name = name + 1;
		rest[name - rest] = '\0';
		description->provider = strsep(&rest, ":");
		description->module = strsep(&rest, ":");
		description->function = rest;
		return;
	}
	for (size_t field = last - colons; field < last; field++)
		*fields[field] = strsep(&rest, ":");
	*fields[last] = rest;
	description->is_pair = last == FIELD_NAME && colons == 1;
}

static struct description *parse_description(struct parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	const char *text = lexer_skip_blanks(lexer);
	size_t length = function_field_extend(text, lexer_description_length(text));
	struct description *description = arena_new(parser->arena, sizeof(*description));
	enum description_field field = parser->source->kind == SOURCE_OPERAND ? parser->source->field : FIELD_NAME;

	if (length == 0)
		parser_refuse(parser, "a probe description or a declaration");
	if (parser->description_count == LIMIT_DESCRIPTIONS)
		FAIL(parser, lexer->position, "D_LIMIT", "a program can have at most %d probe descriptions",
		     LIMIT_DESCRIPTIONS);
	description->statement = (uint32_t)parser->description_count++;
	description->position = lexer->position;
	description->text = macro_splice(lexer, lexer->position, arena_copy(parser->arena, text, length));
	description->provider = description->module = description->function = description->name = "";
	description->is_optional = probe_patterns_match(lexer->optionals, description->text);
	lexer_advance(lexer, length);
	if (field == FIELD_ID || (*description->text && !description->text[strspn(description->text, "0123456789")]))
		read_id(parser, description);
	else
		split_fields(parser, description, field);

	const struct matcher *matcher = parser->checker->matcher;

	description->kind = matcher->classify(matcher->context, description);
	if (description->kind == DESCRIPTION_OPEN && checker_is_derived(parser->checker, description))
		description->kind = DESCRIPTION_DERIVED;
	notes_read(parser->checker->notes, description, false); /* the clause may name their types */
	if (description->kind == DESCRIPTION_OPEN && !checker_is_declared(parser->checker, description)) {
		struct description copy = *description;

		copy.next = parser->unknown_descriptions;
		parser->unknown_descriptions = arena_copy(parser->arena, &copy, sizeof(copy));
	}
	return description;
}

static struct syntax *parse_block(struct parser *parser);
static struct syntax *parse_statement(struct parser *parser);

/* branch: block | statement */
static struct syntax *parse_branch(struct parser *parser)
{
	parser_enter(parser);
	struct syntax *statements = parser_sees(parser, "{") ? parse_block(parser) : parse_statement(parser);

	parser_leave(parser);
	return statements;
}

/* if: "if" "(" expression ")" branch ("else" branch)? */
static struct syntax *parse_if(struct parser *parser)
{
	struct syntax *syntax = parser_new_syntax(parser, SYNTAX_IF, parser_take(parser).position);

	parser_expect(parser, "(");
	syntax->condition = parse_expression(parser);
	parser_expect(parser, ")");
	syntax->left = parse_branch(parser);
	if (parser_accept(parser, "else"))
		syntax->right = parse_branch(parser);
	return syntax;
}

/* statement: if | expression? ";"   The last one of a block needs no semicolon. Returns NULL for an empty one. */
static struct syntax *parse_statement(struct parser *parser)
{
	if (parser_accept(parser, ";"))
		return NULL;
	if (parser_sees(parser, "if"))
		return parse_if(parser);
	if (parser_sees(parser, "for") || parser_sees(parser, "while") || parser_sees(parser, "do"))
		FAIL(parser, parser->token.position, "D_SYNTAX", "syntax error: D has no loops");
	struct syntax *syntax = parse_expression(parser);

	if (!parser_sees(parser, "}") && !parser_accept(parser, ";"))
		parser_refuse(parser, "';' or '}'");
	return syntax;
}

/* block: "{" statement* "}" */
static struct syntax *parse_block(struct parser *parser)
{
	struct syntax *statements = NULL, **end = &statements;

	parser_expect(parser, "{");
	while (!parser_accept(parser, "}")) {
		if (parser_peek(parser)->kind == TOKEN_END)
			parser_refuse(parser, "'}'");
		*end = parse_statement(parser);
		if (*end)
			end = &(*end)->next;
	}
	return statements;
}

/* predicate: "/" expression "/" */
static struct syntax *parse_predicate(struct parser *parser)
{
	lexer_advance(&parser->lexer, 1);
	parser->lexer.in_predicate = true;
	struct syntax *predicate = parse_expression(parser);

	if (parser_peek(parser)->kind != TOKEN_PREDICATE_END)
		parser_refuse(parser, "'/' to close the predicate");
	parser_take(parser);
	parser->lexer.in_predicate = false;
	return predicate;
}

/* clause: description ("," description)* predicate? block   On the command line, the last one needs no block. */
void parse_clause(struct parser *parser)
{
	struct clause_syntax *syntax = arena_new(parser->arena, sizeof(*syntax));
	struct clause *clause = arena_new(parser->arena, sizeof(*clause));
	struct program *program = parser->checker->program;
	struct description **end = &clause->descriptions;

	if (program->clause_count == LIMIT_CLAUSES)
		FAIL(parser, parser->lexer.position, "D_LIMIT", "a program can have at most %d clauses", LIMIT_CLAUSES);
	clause->index = program->clause_count++;
	clause->source = (uint32_t)(parser->source - parser->lexer.request->sources);
	clause->position = parser->lexer.position;
	do {
		*end = parse_description(parser);
		end = &(*end)->next;
	} while (*lexer_skip_blanks(&parser->lexer) == ',' && parser_accept(parser, ","));
	if (*lexer_rest(&parser->lexer) == '/')
		syntax->predicate = parse_predicate(parser);
	clause->has_body = parser_sees(parser, "{");
	if (clause->has_body)
		syntax->statements = parse_block(parser);
	else if (parser->source->kind != SOURCE_OPERAND || parser_peek(parser)->kind != TOKEN_END)
		parser_refuse(parser, syntax->predicate ? "{ actions } after the predicate"
		                                        : "a /predicate/ or { actions } after the probe description");
	syntax->clause = clause;
	syntax->prefix = parser->source->prefix;
	*parser->clauses_end = syntax;
	parser->clauses_end = &syntax->next;
}
