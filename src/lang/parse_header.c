/* The declarations of a C header that -C has included. One that D cannot express is skipped, and the types that it
 * would have defined stay incomplete, with the reason. So only a script that uses one fails. */
#include <ctype.h>
#include <fnmatch.h>

#include "lang/parser.h"

/* What is known of a declaration once it has been skipped. */
struct skipped {
	const char *problem;
	bool is_typedef;
	const char *name;     /* the last word of the declarator so far */
	bool is_name_final;   /* a bracket has followed it */
	const char *previous; /* the word before; or "" after any other token */
	const char *tag;      /* of the record or enum whose body may come next */
	unsigned braces, brackets;
	bool is_function, has_value;
};

bool parser_is_in_header(const struct parser *parser)
{
	const char *name = parser->lexer.position.file->name;

	return parser->lexer.is_trusted && strcmp(name, parser->lexer.source_name) != 0 && !fnmatch("*.h", name, 0);
}

/* A header may hold D too, whose mistakes must be told: a description is followed by a comma, a predicate or a body. */
static bool is_d(const char *text)
{
	size_t length = lexer_description_length(text), word = lexer_word_length(text);
	const char *next = text + length + strspn(text + length, " \t\r\n");

	if (!strncmp(text, "provider", word) || !strncmp(text, "translator", word))
		return word >= strlen("provider");
	if (word == strlen("inline") && !strncmp(text, "inline", word))
		return text[strcspn(text, "(=")] == '=';
	return memchr(text, ':', length) || (*next && strchr(",/{", *next) && strncmp(text, "enum", word) != 0 &&
	                                     strncmp(text, "struct", word) != 0 && strncmp(text, "union", word) != 0);
}

static void define_typedef(struct parser *parser, struct skipped *skipped)
{
	struct definitions *definitions = &parser->checker->definitions;
	struct type type = {.kind = TYPE_STRUCT, .name = skipped->name, .problem = skipped->problem};

	if (skipped->is_typedef && skipped->name && !definitions_look_up(definitions, NAMES_TYPEDEF, skipped->name))
		definitions_add(definitions, NAMES_TYPEDEF, skipped->name,
		                (struct definition){.type = arena_copy(parser->arena, &type, sizeof(type))});
	skipped->name = NULL;
	skipped->is_name_final = false;
}

/* The lexer would refuse some of C's literals. */
static size_t token_length(const char *text)
{
	size_t length = 1;

	if (*text != '"' && *text != '\'')
		return lexer_word_length(text) ?: 1;
	while (text[length] && text[length] != *text && text[length] != '\n')
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length + (text[length] == *text);
}

static void skip_parentheses(struct parser *parser)
{
	unsigned depth = 0;

	do {
		const char *text = lexer_skip_blanks(&parser->lexer);

		if (!*text || (!depth && *text != '('))
			return;
		depth += (*text == '(') - (*text == ')');
		lexer_advance(&parser->lexer, token_length(text));
	} while (depth);
}

static void pass_word(struct parser *parser, struct skipped *skipped, const char *word)
{
	bool is_tag = !strcmp(skipped->previous, "struct") || !strcmp(skipped->previous, "union") ||
	              !strcmp(skipped->previous, "enum");

	skipped->tag = is_tag ? word : NULL;
	skipped->previous = word;
	if (skipped->braces)
		return;
	skipped->is_typedef |= !strcmp(word, "typedef");
	if (!strcmp(word, "__attribute__"))
		skip_parentheses(parser);
	else if (!skipped->is_name_final)
		skipped->name = word;
}

static void open_brace(struct parser *parser, struct skipped *skipped)
{
	struct definition *tagged =
		skipped->tag ? definitions_look_up(&parser->checker->definitions, NAMES_TAG, skipped->tag) : NULL;

	if (tagged && !tagged->tagged->alignment)
		tagged->tagged->problem = skipped->problem;
	skipped->braces++;
}

/* Returns whether the declaration ends with this character. */
static bool pass_punctuation(struct parser *parser, struct skipped *skipped, const char *text)
{
	bool is_outermost = !skipped->braces && !skipped->brackets;

	if (*text == '{')
		open_brace(parser, skipped);
	skipped->previous = "";
	skipped->tag = NULL;
	if (*text == '}' && skipped->braces)
		return !--skipped->braces && skipped->is_function && !skipped->has_value;
	if (skipped->braces)
		return false;
	skipped->has_value |= *text == '=';
	skipped->is_function |= *text == '(' && !skipped->is_typedef;
	skipped->is_name_final |= *text == '[' || *text == ')' || (*text == '(' && text[1 + strspn(text + 1, " ")] != '*');
	skipped->brackets += (*text == '(' || *text == '[') - (skipped->brackets && (*text == ')' || *text == ']'));
	if (is_outermost && (*text == ',' || *text == ';'))
		define_typedef(parser, skipped);
	return is_outermost && *text == ';';
}

static void skip_declaration(struct parser *parser, const char *problem)
{
	struct skipped skipped = {.problem = problem, .previous = ""};

	for (const char *text; *(text = lexer_skip_blanks(&parser->lexer));) {
		size_t length = token_length(text);

		lexer_advance(&parser->lexer, length);
		if (isalpha((unsigned char)*text) || *text == '_')
			pass_word(parser, &skipped, arena_copy(parser->arena, text, length));
		else if (pass_punctuation(parser, &skipped, text))
			return;
	}
}

static bool try_declaration(struct parser *parser)
{
	jmp_buf *outer = parser->failure->escape, escape;

	parser->failure->escape = &escape;
	if (setjmp(escape) != 0) {
		parser->failure->escape = outer;
		return false;
	}
	parse_declaration(parser);
	parser->failure->escape = outer;
	return true;
}

bool parse_header_item(struct parser *parser, const char *text)
{
	struct position start = parser->lexer.position;

	if (!parser_is_in_header(parser) || is_d(text))
		return false;
	if (try_declaration(parser))
		return true;

	const char *problem = parser->failure->error->text;

	parser->lexer.position = start;
	parser->has_token = false;
	parser->depth = parser->prototype_depth = parser->checker->depth = 0;
	parser->checker->bindings = NULL;
	skip_declaration(
		parser, arena_format(parser->arena, "its declaration was skipped: %.*s", (int)strcspn(problem, "\n"), problem));
	return true;
}
