/* Deciding when a name that the script has not declared is a type from outside.
 *
 * A variable is not known until its clause is checked, so an unknown word may still turn out to be one. It is taken for
 * a type only where a variable could not stand. That also keeps other scripts from reading any debug information. */
#include <ctype.h>

#include "lang/parser.h"

#define BLANKS " \t\r\n"

static const char *skip(const char *text, const char *characters)
{
	return text + strspn(text, characters);
}

static bool may_import(const struct parser *parser, const char *name)
{
	return parser->lexer.is_trusted && (parser->checker->definitions.scope == SCOPE_SCRIPT || strchr(name, '`')) &&
	       !parser_is_in_header(parser);
}

/* `name x`, `name *x;`, `name *)` or `(name)x` */
static bool follows_type(const char *text, bool starts_declaration)
{
	const char *next = skip(text, BLANKS), *after_stars = skip(next, "*" BLANKS);
	size_t length = lexer_word_length(after_stars);

	if (*next == ')') {
		next = skip(next + 1, BLANKS);
		return lexer_word_length(next) || (*next && strchr("(`\"$", *next));
	}
	if (*next != '*')
		return isalpha((unsigned char)*next) || *next == '_';
	if (length)
		after_stars = starts_declaration ? skip(after_stars + length, BLANKS) : "";
	return *after_stars && strchr(length ? ";,[=)>]" : "),>]", *after_stars);
}

void parser_import_typedef(struct parser *parser, const char *word, const char *rest, enum type_place place)
{
	struct definitions *definitions = &parser->checker->definitions;

	if (!may_import(parser, word) || !*word || isdigit((unsigned char)*word) || lexer_is_keyword(word) ||
	    (place != TYPE_REQUIRED && !follows_type(rest, place == TYPE_IN_DECLARATION)) ||
	    definitions_look_up(definitions, NAMES_TYPEDEF, word) || definitions_look_up(definitions, NAMES_GLOBAL, word))
		return;

	const struct type *type = checker_import_type(parser->checker, OUTSIDE_TYPEDEF, word);

	if (type)
		definitions_add_outside(definitions, NAMES_TYPEDEF, word, type);
	else if (place == TYPE_IN_EXPRESSION && *skip(rest, BLANKS) == '*' && *checker_outside_problem(parser->checker))
		FAIL(parser, parser->token.position, "D_SYNTAX", "syntax error: %s is not a known type%s", word,
		     checker_outside_problem(parser->checker));
}

/* Whether `TAG {` is still to come, as in a header that has a typedef above its struct. */
static bool is_defined_later(const struct parser *parser, const char *tag)
{
	for (const char *at = lexer_rest(&parser->lexer); (at = strstr(at, tag)); at++)
		if (isspace((unsigned char)at[-1]) && *skip(at + strlen(tag), BLANKS) == '{')
			return true;
	return false;
}

void parser_import_tag(struct parser *parser, enum type_kind kind, const char *tag)
{
	struct definitions *definitions = &parser->checker->definitions;
	enum outside_name name = kind == TYPE_STRUCT ? OUTSIDE_STRUCT : kind == TYPE_UNION ? OUTSIDE_UNION : OUTSIDE_ENUM;
	const struct definition *known = definitions_look_up(definitions, NAMES_TAG, tag);

	if (!may_import(parser, tag) || (known && (known->type->alignment || known->scope == SCOPE_SCRIPT)) ||
	    parser_sees(parser, "{") || parser_sees(parser, ";"))
		return;

	const struct type *type = checker_import_type(parser->checker, name, tag);

	if (type && !is_defined_later(parser, tag))
		definitions_add_outside(definitions, NAMES_TAG, tag, type);
}
