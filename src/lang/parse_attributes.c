/* Qualifiers and GCC's attributes, which system headers bring in. Most mean nothing to a script. */
#include "lang/parser.h"

enum {
	LARGEST_ALIGNMENT = 16, /* that any type needs */
	MAX_ALIGNMENT = 1 << 20,
};

bool parser_is_qualifier(const char *word)
{
	static const char *const qualifiers[] = {
		"const",         "volatile", "restrict", "__restrict", "__restrict__", "__const",   "__volatile__",
		"__extension__", "userland", "inline",   "__inline",   "__inline__",   "_Noreturn", "__attribute__",
	};

	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++)
		if (qualifiers[i][0] == *word && strcmp(qualifiers[i], word) == 0)
			return true;
	return false;
}

void parser_skip_group(struct parser *parser, const char *open, const char *close)
{
	parser_expect(parser, open);
	for (size_t depth = 1; depth > 0; parser_take(parser)) {
		if (parser_peek(parser)->kind == TOKEN_END)
			parser_expect(parser, close);
		depth += parser_sees(parser, open);
		depth -= parser_sees(parser, close);
	}
}

static bool is_attribute(const char *word, const char *name)
{
	size_t length = strlen(name);

	return !strcmp(word, name) ||
	       (!strncmp(word, "__", 2) && !strncmp(word + 2, name, length) && !strcmp(word + 2 + length, "__"));
}

/* alignment: ("(" constant ")")? */
static void parse_alignment(struct parser *parser, struct position position)
{
	struct attributes attributes = parser->attributes;
	int64_t alignment = LARGEST_ALIGNMENT;

	if (parser_accept(parser, "(")) {
		parser_enter(parser);
		if (!checker_evaluate(parser->checker, parse_conditional(parser), &alignment) || alignment <= 0 ||
		    alignment > MAX_ALIGNMENT || (alignment & (alignment - 1)))
			FAIL(parser, position, "D_SYNTAX", "an alignment must be a constant power of two");
		parser_leave(parser);
		parser_expect(parser, ")");
	}
	if (alignment > attributes.alignment)
		attributes.alignment = (uint32_t)alignment;
	parser->attributes = attributes;
}

/* attributes: "(" "(" (word ("(" anything ")")? | ",")* ")" ")" */
static void parse_attributes(struct parser *parser)
{
	parser_expect(parser, "(");
	parser_expect(parser, "(");
	while (!parser_accept(parser, ")")) {
		if (parser_peek(parser)->kind == TOKEN_END)
			parser_expect(parser, ")");

		struct token name = parser_take(parser);

		if (is_attribute(name.text, "mode") || is_attribute(name.text, "vector_size") ||
		    is_attribute(name.text, "scalar_storage_order"))
			FAIL(parser, name.position, "D_UNSUPPORTED", "the attribute %s is not supported", name.text);
		parser->attributes.is_packed |= is_attribute(name.text, "packed");
		if (is_attribute(name.text, "aligned"))
			parse_alignment(parser, name.position);
		else if (parser_sees(parser, "("))
			parser_skip_group(parser, "(", ")");
	}
	parser_expect(parser, ")");
}

void parse_extensions(struct parser *parser)
{
	for (;;) {
		if (parser_accept(parser, "__attribute__"))
			parse_attributes(parser);
		else if (parser_accept(parser, "__asm__"))
			parser_skip_group(parser, "(", ")");
		else if ((parser->token.kind == TOKEN_KEYWORD || parser->token.kind == TOKEN_IDENTIFIER) &&
		         parser_is_qualifier(parser->token.text))
			parser_take(parser);
		else
			return;
	}
}

struct attributes parser_take_attributes(struct parser *parser)
{
	struct attributes attributes = parser->attributes;

	parser->attributes = (struct attributes){0};
	return attributes;
}
