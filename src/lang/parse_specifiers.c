/* The first half of a declaration: its storage class and base type. */
#include <string.h>

#include "lang/parser.h"

struct type_words {
	const struct type *base;
	bool is_named; /* the base is a typedef or has a tag, and takes no modifier */
	unsigned signeds, unsigneds, shorts, longs;
};

static const char *const classes[] = {
	[CLASS_NONE] = "",         [CLASS_AUTO] = "auto",     [CLASS_REGISTER] = "register",
	[CLASS_STATIC] = "static", [CLASS_EXTERN] = "extern", [CLASS_TYPEDEF] = "typedef",
	[CLASS_SELF] = "self",     [CLASS_THIS] = "this",     NULL,
};
static const char *const bases[] = {"void",   "char",  "int",  "float",    "double", "string",
                                    "struct", "union", "enum", "__int128", NULL};
static const char *const modifiers[] = {"signed", "unsigned", "short", "long", "__signed__", NULL};

static int find_word(const char *const *words, const char *word)
{
	for (int i = 0; words[i]; i++)
		if (*word && strcmp(words[i], word) == 0)
			return i;
	return -1;
}

static const char *next_word(struct parser *parser)
{
	const struct token *token = parser_peek(parser);

	return token->kind == TOKEN_KEYWORD || token->kind == TOKEN_IDENTIFIER ? token->text : "";
}

static bool is_type_word(struct parser *parser, const char *word)
{
	return find_word(bases, word) >= 0 || find_word(modifiers, word) >= 0 || parser_is_qualifier(word) ||
	       definitions_look_up(&parser->checker->definitions, NAMES_TYPEDEF, word);
}

bool parser_is_specifier(struct parser *parser, const char *word)
{
	return find_word(classes, word) >= 0 || is_type_word(parser, word);
}

bool parser_sees_type(struct parser *parser)
{
	const char *word = next_word(parser);

	parser_import_typedef(parser, word, lexer_rest(&parser->lexer), TYPE_IN_EXPRESSION);
	return is_type_word(parser, word) && !definitions_find_rival(&parser->checker->definitions, NAMES_GLOBAL, word);
}

static bool has_modifier(const struct type_words *words)
{
	return words->signeds || words->unsigneds || words->shorts || words->longs;
}

/* In C these are names, and only a name can stand before one of these characters. */
bool parser_sees_c_name(struct parser *parser)
{
	static const char *const words[] = {"self", "this", "string", "stringof", "translator", "xlate", NULL};

	return find_word(words, next_word(parser)) >= 0 && strchr(",);[:", *lexer_skip_blanks(&parser->lexer)) &&
	       (parser->prototype_depth || parser_is_in_header(parser));
}

static bool accept_class(struct parser *parser, struct specifiers *specifiers, const struct type_words *words)
{
	int class = find_word(classes, next_word(parser));

	if (class < 0 || ((words->base || has_modifier(words)) && parser_sees_c_name(parser)))
		return false;
	if (specifiers->class != CLASS_NONE)
		FAIL(parser, parser->token.position, "D_DECL_CLASS", "a declaration can have only one storage class");
	specifiers->class = (enum storage_class) class;
	parser_take(parser);
	return true;
}

static bool accept_modifier(struct parser *parser, struct type_words *words)
{
	unsigned *counts[] = {&words->signeds, &words->unsigneds, &words->shorts, &words->longs, &words->signeds};
	int modifier = find_word(modifiers, next_word(parser));

	if (modifier < 0)
		return false;
	++*counts[modifier];
	parser_take(parser);
	return true;
}

static bool accept_base(struct parser *parser, struct specifiers *specifiers, struct type_words *words)
{
	const char *word = next_word(parser);

	if (find_word(bases, word) < 0) {
		if (!words->base && !has_modifier(words))
			parser_import_typedef(parser, word, lexer_rest(&parser->lexer), TYPE_IN_DECLARATION);

		const struct definition *definition = definitions_look_up(&parser->checker->definitions, NAMES_TYPEDEF, word);

		/* After a type, a typedef's name is the name that is being declared. */
		if (!definition || words->base || has_modifier(words))
			return false;
		parser_take(parser);
		words->base = definition->type;
		words->is_named = true;
		return true;
	}
	if ((words->base || has_modifier(words)) && parser_sees_c_name(parser))
		return false;
	if (words->base)
		FAIL(parser, parser->token.position, "D_DECL_COMBO",
		     "invalid type combination: %s follows %s; is a ';' missing?", word, words->base->name);
	specifiers->has_tag = parser_sees(parser, "struct") || parser_sees(parser, "union") || parser_sees(parser, "enum");
	words->is_named = specifiers->has_tag;
	if (specifiers->has_tag) {
		words->base = parser_sees(parser, "enum") ? parse_enum(parser) : parse_record(parser);
	} else {
		words->base = strcmp(word, "string") == 0 ? parser->checker->string : type_find_predefined(word);
		parser_take(parser);
	}
	return true;
}

static const struct type *modify(struct parser *parser, struct position position, const struct type_words *words)
{
	const struct type *base = words->base ? words->base : &type_int;
	bool has_sign = words->signeds || words->unsigneds, has_length = words->shorts || words->longs;
	bool is_integer = !words->is_named && base->kind == TYPE_INTEGER;

	if (words->signeds + words->unsigneds > 1 || words->shorts > 1 || words->longs > 2 ||
	    (words->shorts && words->longs))
		FAIL(parser, position, "D_DECL_COMBO", "invalid combination of signed, unsigned, short and long");
	if (!words->is_named && base->kind == TYPE_ARRAY && !has_length)
		return base; /* __int128 */
	if (base == &type_void)
		FAIL(parser, position, "D_DECL_VOIDATTR", "void cannot be signed, unsigned, short or long");
	if (base == &type_char && has_length)
		FAIL(parser, position, "D_DECL_CHARATTR", "char cannot be short or long");
	if (!is_integer && has_sign)
		FAIL(parser, position, "D_DECL_SIGNINT", "%s cannot be signed or unsigned", base->name);
	if (base == &type_double && words->longs == 1)
		return type_find_predefined("long double");
	if (!is_integer)
		FAIL(parser, position, "D_DECL_LONGINT", "%s cannot be short or long", base->name);
	const char *sign = words->signeds && base == &type_char ? "signed " : "";
	const char *lengths[] = {words->shorts ? "short" : base->name, "long", "long long"};

	return type_find_predefined(
		arena_format(parser->arena, "%s%s", words->unsigneds ? "unsigned " : sign, lengths[words->longs]));
}

/* specifiers: (class | qualifier | modifier | base)+   With no type, it is int. */
struct specifiers parse_specifiers(struct parser *parser)
{
	struct specifiers specifiers = {.position = parser_peek(parser)->position};
	struct type_words words = {0};

	if (!parser_is_specifier(parser, next_word(parser)))
		parser_import_typedef(parser, next_word(parser), "", TYPE_REQUIRED);
	if (!parser_is_specifier(parser, next_word(parser))) {
		if (parser->token.kind == TOKEN_IDENTIFIER)
			FAIL(parser, specifiers.position, "D_SYNTAX", "syntax error: %s is not a known type%s; declare it first",
			     parser->token.text, checker_outside_problem(parser->checker));
		parser_refuse(parser, "a type");
	}
	do
		parse_extensions(parser);
	while (accept_class(parser, &specifiers, &words) || accept_modifier(parser, &words) ||
	       accept_base(parser, &specifiers, &words));
	if (has_modifier(&words))
		specifiers.type = modify(parser, specifiers.position, &words);
	else
		specifiers.type = words.base ? words.base : &type_int;
	return specifiers;
}
