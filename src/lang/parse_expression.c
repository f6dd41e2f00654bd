/* Expressions, with C's precedence and D's ^^ between && and ||. */
#include <string.h>

#include "lang/parser.h"

struct operator_rule {
	const char *spelling;
	enum operation operation;
	enum syntax_kind kind;
	int precedence;
};

#define BINARY(spelling, operation, precedence)        \
	{                                                  \
		spelling, operation, SYNTAX_BINARY, precedence \
	}
#define ASSIGNMENT(spelling, operation)       \
	{                                         \
		spelling, operation, SYNTAX_ASSIGN, 0 \
	}

static const struct operator_rule infix_operators[] = {
	BINARY("*", OP_MULTIPLY, 11),
	BINARY("/", OP_DIVIDE, 11),
	BINARY("%", OP_REMAINDER, 11),
	BINARY("+", OP_ADD, 10),
	BINARY("-", OP_SUBTRACT, 10),
	BINARY("<<", OP_SHIFT_LEFT, 9),
	BINARY(">>", OP_SHIFT_RIGHT, 9),
	BINARY("<", OP_LESS, 8),
	BINARY("<=", OP_LESS_EQUAL, 8),
	BINARY(">", OP_GREATER, 8),
	BINARY(">=", OP_GREATER_EQUAL, 8),
	BINARY("==", OP_EQUAL, 7),
	BINARY("!=", OP_NOT_EQUAL, 7),
	BINARY("&", OP_AND, 6),
	BINARY("^", OP_XOR, 5),
	BINARY("|", OP_OR, 4),
	BINARY("&&", OP_LOGICAL_AND, 3),
	BINARY("^^", OP_LOGICAL_XOR, 2),
	BINARY("||", OP_LOGICAL_OR, 1),
	ASSIGNMENT("=", OP_NONE),
	ASSIGNMENT("+=", OP_ADD),
	ASSIGNMENT("-=", OP_SUBTRACT),
	ASSIGNMENT("*=", OP_MULTIPLY),
	ASSIGNMENT("/=", OP_DIVIDE),
	ASSIGNMENT("%=", OP_REMAINDER),
	ASSIGNMENT("&=", OP_AND),
	ASSIGNMENT("|=", OP_OR),
	ASSIGNMENT("^=", OP_XOR),
	ASSIGNMENT("<<=", OP_SHIFT_LEFT),
	ASSIGNMENT(">>=", OP_SHIFT_RIGHT),
	{0},
};

static const struct operator_rule prefix_operators[] = {
	{"+", OP_NONE, SYNTAX_UNARY, 0},
	{"-", OP_NEGATE, SYNTAX_UNARY, 0},
	{"~", OP_COMPLEMENT, SYNTAX_UNARY, 0},
	{"!", OP_NOT, SYNTAX_UNARY, 0},
	{"*", OP_NONE, SYNTAX_DEREFERENCE, 0},
	{"&", OP_NONE, SYNTAX_ADDRESS, 0},
	{"++", OP_ADD, SYNTAX_STEP, 0},
	{"--", OP_SUBTRACT, SYNTAX_STEP, 0},
	{"stringof", OP_NONE, SYNTAX_STRINGOF, 0},
	{0},
};

static struct syntax *parse_unary(struct parser *parser);

static const struct operator_rule *see_operator(struct parser *parser, const struct operator_rule *rules)
{
	for (; rules->spelling; rules++)
		if (parser_sees(parser, rules->spelling))
			return rules;
	return NULL;
}

/* Makes a node of the next token. */
static struct syntax *take(struct parser *parser, enum syntax_kind kind, struct syntax *left)
{
	struct token token = parser_take(parser);
	struct syntax *syntax = parser_new_syntax(parser, kind, token.position);

	syntax->text = token.text;
	syntax->value = token.value;
	syntax->type = token.type;
	syntax->left = left;
	return syntax;
}

static struct syntax *take_operator(struct parser *parser, const struct operator_rule *rule, struct syntax *left)
{
	struct syntax *syntax = take(parser, rule->kind, left);

	syntax->operation = rule->operation;
	return syntax;
}

static struct syntax *parse_nested(struct parser *parser, struct syntax *(*parse)(struct parser *))
{
	parser_enter(parser);
	struct syntax *syntax = parse(parser);

	parser_leave(parser);
	return syntax;
}

static struct syntax *parse_until_parenthesis(struct parser *parser)
{
	struct syntax *syntax = parse_nested(parser, parse_expression);

	parser_expect(parser, ")");
	return syntax;
}

/* After "->" or "." no word is reserved. */
static const char *parse_selector(struct parser *parser, const char *what)
{
	return parser_peek(parser)->kind == TOKEN_KEYWORD ? parser_take(parser).text
	                                                  : parser_expect_identifier(parser, what).text;
}

/* name: identifier | ("self" | "thread" | "this") "->" selector */
static struct syntax *parse_name(struct parser *parser)
{
	bool is_keyword = parser_peek(parser)->kind == TOKEN_KEYWORD;
	struct syntax *syntax = take(parser, SYNTAX_NAME, NULL);

	syntax->on_thread = strcmp(syntax->text, "thread") == 0 && parser_sees(parser, "->") &&
	                    !definitions_look_up(&parser->checker->definitions, NAMES_GLOBAL, "thread");
	if (!is_keyword && !syntax->on_thread)
		return syntax;
	syntax->storage = strcmp(syntax->text, "this") == 0 ? STORAGE_THIS : STORAGE_SELF;
	parser_expect(parser, "->");
	syntax->text = parse_selector(parser, "a variable's name");
	return syntax;
}

/* offsetof: "offsetof" "(" type-name "," identifier ")" */
static struct syntax *parse_offsetof(struct parser *parser)
{
	struct syntax *syntax = take(parser, SYNTAX_OFFSETOF, NULL);

	parser_expect(parser, "(");
	syntax->type = parse_type_name(parser);
	parser_expect(parser, ",");
	syntax->text = parser_expect_identifier(parser, "a member's name").text;
	parser_expect(parser, ")");
	return syntax;
}

/* xlate: "xlate" "<" type-name ">" "(" expression ")" */
static struct syntax *parse_xlate(struct parser *parser)
{
	struct syntax *syntax = take(parser, SYNTAX_XLATE, NULL);

	parser_expect(parser, "<");
	syntax->type = parse_type_name(parser);
	parser_expect(parser, ">");
	parser_expect(parser, "(");
	syntax->left = parse_until_parenthesis(parser);
	return syntax;
}

/* primary: integer | string+ | aggregation | name | offsetof | xlate */
static struct syntax *parse_primary(struct parser *parser)
{
	enum token_kind kind = parser_peek(parser)->kind;

	if (kind == TOKEN_INTEGER)
		return take(parser, SYNTAX_INTEGER, NULL);
	if (kind == TOKEN_STRING) {
		struct syntax *syntax = parser_new_syntax(parser, SYNTAX_STRING, parser->token.position);

		syntax->text = parse_strings(parser);
		return syntax;
	}
	if (kind == TOKEN_AGGREGATION)
		return take(parser, SYNTAX_AGGREGATION, NULL);
	if (kind == TOKEN_IDENTIFIER || parser_sees(parser, "self") || parser_sees(parser, "this"))
		return parse_name(parser);
	if (parser_sees(parser, "offsetof"))
		return parse_offsetof(parser);
	if (parser_sees(parser, "xlate"))
		return parse_xlate(parser);
	parser_refuse(parser, "an expression");
}

/* arguments: assignment ("," assignment)* */
static struct syntax *parse_arguments(struct parser *parser)
{
	struct syntax *arguments = NULL, **end = &arguments;

	do {
		*end = parse_nested(parser, parse_assignment);
		end = &(*end)->next;
	} while (parser_accept(parser, ","));
	return arguments;
}

/* suffix: "[" arguments "]" | "(" arguments? ")" | ("." | "->") selector | "++" | "--" */
static struct syntax *parse_suffixes(struct parser *parser, struct syntax *syntax)
{
	for (;;) {
		if (parser_sees(parser, "[")) {
			syntax = take(parser, SYNTAX_INDEX, syntax);
			syntax->arguments = parse_arguments(parser);
			parser_expect(parser, "]");
		} else if (parser_sees(parser, "(")) {
			syntax = take(parser, SYNTAX_CALL, syntax);
			syntax->arguments = parser_sees(parser, ")") ? NULL : parse_arguments(parser);
			parser_expect(parser, ")");
		} else if (parser_sees(parser, ".") || parser_sees(parser, "->")) {
			syntax = take(parser, parser_sees(parser, ".") ? SYNTAX_MEMBER : SYNTAX_ARROW, syntax);
			syntax->text = parse_selector(parser, "a member's name");
		} else if (parser_sees(parser, "++") || parser_sees(parser, "--")) {
			syntax = take_operator(parser, see_operator(parser, prefix_operators), syntax);
			syntax->is_postfix = true;
		} else {
			return syntax;
		}
		if (syntax->kind == SYNTAX_INDEX || syntax->kind == SYNTAX_CALL)
			syntax->position = syntax->left->position;
	}
}

/* sizeof: "sizeof" ("(" type-name ")" | unary) */
static struct syntax *parse_sizeof(struct parser *parser)
{
	struct syntax *syntax = take(parser, SYNTAX_SIZEOF, NULL);

	if (!parser_accept(parser, "(")) {
		syntax->left = parse_nested(parser, parse_unary);
	} else if (parser_sees_type(parser)) {
		syntax->type = parse_type_name(parser);
		parser_expect(parser, ")");
	} else {
		syntax->left = parse_suffixes(parser, parse_until_parenthesis(parser));
	}
	return syntax;
}

/* unary: prefix unary | sizeof | "(" type-name ")" unary | ("(" expression ")" | primary) suffix* */
static struct syntax *parse_unary(struct parser *parser)
{
	const struct operator_rule *rule = see_operator(parser, prefix_operators);
	struct position position = parser->token.position;
	struct syntax *syntax;

	if (parser_sees(parser, "sizeof"))
		return parse_sizeof(parser);
	if (rule) {
		syntax = take_operator(parser, rule, NULL);
	} else if (!parser_accept(parser, "(")) {
		return parse_suffixes(parser, parse_primary(parser));
	} else if (!parser_sees_type(parser)) {
		return parse_suffixes(parser, parse_until_parenthesis(parser));
	} else {
		syntax = parser_new_syntax(parser, SYNTAX_CAST, position);
		syntax->type = parse_type_name(parser);
		parser_expect(parser, ")");
	}
	syntax->left = parse_nested(parser, parse_unary);
	return syntax;
}

/* binary: unary (operator unary)*, by precedence climbing */
static struct syntax *parse_binary(struct parser *parser, int lowest)
{
	struct syntax *syntax = parse_unary(parser);

	for (const struct operator_rule *rule;
	     (rule = see_operator(parser, infix_operators)) && rule->precedence >= lowest;) {
		syntax = take_operator(parser, rule, syntax);
		syntax->right = parse_binary(parser, rule->precedence + 1);
	}
	return syntax;
}

/* conditional: binary ("?" expression ":" conditional)? */
struct syntax *parse_conditional(struct parser *parser)
{
	struct syntax *condition = parse_binary(parser, 1);

	if (!parser_sees(parser, "?"))
		return condition;
	struct syntax *syntax = take(parser, SYNTAX_CONDITIONAL, NULL);

	syntax->condition = condition;
	syntax->left = parse_nested(parser, parse_expression);
	parser_expect(parser, ":");
	syntax->right = parse_nested(parser, parse_conditional);
	return syntax;
}

/* assignment: conditional (assignment-operator assignment)? */
struct syntax *parse_assignment(struct parser *parser)
{
	struct syntax *syntax = parse_conditional(parser);
	const struct operator_rule *rule = see_operator(parser, infix_operators);

	if (rule) {
		syntax = take_operator(parser, rule, syntax);
		syntax->right = parse_nested(parser, parse_assignment);
	}
	return syntax;
}

/* expression: assignment ("," assignment)* */
struct syntax *parse_expression(struct parser *parser)
{
	struct syntax *syntax = parse_assignment(parser);

	while (parser_sees(parser, ",")) {
		syntax = take(parser, SYNTAX_COMMA, syntax);
		syntax->right = parse_assignment(parser);
	}
	return syntax;
}
