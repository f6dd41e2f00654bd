/* Blanks, comments, words and punctuation. */
#include "lang/lexer.h"

#include <ctype.h>

#include "util/bom.h"
#include "util/escape.h"

#define BLANKS " \t\n\r\f\v"

static const char *const keywords[] = {
	"auto",     "break",    "case",     "char",     "const",  "continue", "default",    "do",      "double",
	"else",     "enum",     "extern",   "float",    "for",    "goto",     "if",         "inline",  "int",
	"long",     "offsetof", "register", "restrict", "return", "self",     "short",      "signed",  "sizeof",
	"static",   "string",   "stringof", "struct",   "switch", "this",     "translator", "typedef", "union",
	"unsigned", "void",     "volatile", "while",    "xlate",
};

/* Longest first. */
static const char *const punctuation[] = {
	"<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "^^", "+=",
	"-=",  "*=",  "/=",  "%=", "&=", "|=", "^=", "(",  ")",  "[",  "]",  "{",  "}",  ",",  ";",  ":",
	"?",   ".",   "+",   "-",  "*",  "/",  "%",  "&",  "|",  "^",  "~",  "!",  "<",  ">",  "=",
};

/* Typographic quotes, dashes and spaces that come with pasted text, and the ASCII that was meant. */
static const struct {
	const char *character, *name, *remedy;
} lookalikes[] = {
	{"\u201c", "typographic quote", "a plain \""}, {"\u201d", "typographic quote", "a plain \""},
	{"\u201e", "typographic quote", "a plain \""}, {"\u00ab", "typographic quote", "a plain \""},
	{"\u00bb", "typographic quote", "a plain \""}, {"\u2018", "typographic quote", "a plain '"},
	{"\u2019", "typographic quote", "a plain '"},  {"\u2013", "typographic dash", "a plain -"},
	{"\u2014", "typographic dash", "a plain -"},   {"\u2212", "typographic minus", "a plain -"},
	{"\u2011", "typographic hyphen", "a plain -"}, {"\u00a0", "no-break space", "a plain space"},
	{"\u200b", "zero-width space", "nothing"},
};

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_at_end(const struct lexer *lexer)
{
	return lexer->position.offset >= lexer->position.file->size;
}

void lexer_start(struct lexer *lexer, const struct source_file *file)
{
	lexer->source_name = file->name;
	lexer->optionals = NULL;
	lexer->position = (struct position){.file = file, .line = 1, .column = 1};
	if (starts_with(file->text, "\xff\xfe") || starts_with(file->text, "\xfe\xff"))
		FAIL(lexer, lexer->position, "D_SYNTAX", "the script is in UTF-16; save it as UTF-8");
}

void lexer_advance(struct lexer *lexer, size_t size)
{
	struct position *position = &lexer->position;

	for (; size > 0 && !is_at_end(lexer); size--) {
		char byte = position->file->text[position->offset++];

		if (byte == '\n' || (byte == '\r' && *lexer_rest(lexer) != '\n')) {
			position->line++;
			position->column = 1;
		} else if ((byte & 0xc0) != 0x80) {
			position->column++;
		}
	}
}

static void skip_comment(struct lexer *lexer)
{
	const char *text = lexer_rest(lexer);
	const char *end = strstr(text + 2, "*/");

	if (!end)
		FAIL(lexer, lexer->position, "D_SYNTAX", "this comment is never closed with */");
	const char *inner = memmem(text + 2, (size_t)(end - text - 2), "/*", 2);

	/* A comment opener inside a comment is an error: it usually means that the outer one was never closed, and has
	 * swallowed clauses. Provider files are exempt, since other tools read them by C's rules. */
	if (inner && lexer->is_trusted) {
		lexer_advance(lexer, (size_t)(inner - text));
		FAIL(lexer, lexer->position, "D_SYNTAX",
		     "/* inside a comment; comments do not nest, so close the first with */");
	}
	lexer_advance(lexer, (size_t)(end + 2 - text));
}

static bool starts_line(const struct lexer *lexer)
{
	const char *start = lexer->position.file->text, *at = lexer_rest(lexer);

	while (at > start && (at[-1] == ' ' || at[-1] == '\t' || at[-1] == '\f'))
		at--;
	return at <= start + bom_length(start) || at[-1] == '\n' || at[-1] == '\r';
}

const char *lexer_skip_blanks(struct lexer *lexer)
{
	for (;;) {
		lexer_advance(lexer, strspn(lexer_rest(lexer), BLANKS));
		const char *text = lexer_rest(lexer);

		if (starts_with(text, "/*"))
			skip_comment(lexer);
		else if (starts_with(text, "//") && !(lexer->in_predicate && text[2] == '*'))
			lexer_advance(lexer, strcspn(text, "\r\n"));
		else if (starts_with(text, "\\\n") || starts_with(text, "\\\r\n"))
			lexer_advance(lexer, 1);
		else if (bom_length(text))
			lexer->position.offset += bom_length(text);
		else if (*text == '#' && starts_line(lexer))
			directive_read(lexer);
		else
			return text;
	}
}

size_t lexer_word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

static bool is_lookalike(const char *text, size_t *index)
{
	for (*index = 0; *index < ARRAY_SIZE(lookalikes); ++*index)
		if (starts_with(text, lookalikes[*index].character))
			return true;
	return false;
}

size_t lexer_description_length(const char *text)
{
	size_t length = 0, index;

	for (; text[length]; length++) {
		unsigned char byte = (unsigned char)text[length];

		if (byte >= 0x80 ? is_lookalike(text + length, &index) : !isalnum(byte) && !strchr("-$:_.?*\\[]!`+^~", byte))
			break;
		if (byte == '\\' && (text[length + 1] == '\n' || text[length + 1] == '\r'))
			break;
	}
	return length;
}

bool lexer_is_keyword(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (keywords[i][0] == word[0] && strcmp(keywords[i], word) == 0)
			return true;
	return false;
}

static _Noreturn void refuse_character(struct lexer *lexer)
{
	const char *text = lexer_rest(lexer);
	size_t length = utf8_length(text, strnlen(text, 4)), index;

	if (is_lookalike(text, &index))
		FAIL(lexer, lexer->position, "D_SYNTAX", "%s (%s), perhaps pasted from a web page; put %s in its place",
		     lookalikes[index].name, lookalikes[index].character, lookalikes[index].remedy);
	if (length == 0 || iscntrl((unsigned char)*text))
		FAIL(lexer, lexer->position, "D_SYNTAX", "syntax error: stray byte 0x%02x; is this a text file?",
		     (unsigned char)*text);
	FAIL(lexer, lexer->position, "D_SYNTAX", "syntax error: '%.*s' can only stand in a string or a comment",
	     (int)length, text);
}

/* The length of `name or module`name, or 0. A module is a file's name, such as libc.so.6. */
static size_t backquoted_length(const char *text)
{
	size_t length = lexer_word_length(text);

	while (length && length <= LIMIT_NAME_LENGTH && text[length] == '.')
		length += 1 + lexer_word_length(text + length + 1);
	return text[length] == '`' && lexer_word_length(text + length + 1)
	           ? length + 1 + lexer_word_length(text + length + 1)
	           : 0;
}

static const char *take_word(struct lexer *lexer)
{
	const char *text = lexer_rest(lexer);
	size_t length = backquoted_length(text) ? backquoted_length(text) : lexer_word_length(text);

	if (length > LIMIT_NAME_LENGTH)
		FAIL(lexer, lexer->position, "D_LIMIT", "a name can have at most %d characters", LIMIT_NAME_LENGTH);
	lexer_advance(lexer, length);
	return arena_copy(lexer->arena, text, length);
}

static void read_word(struct lexer *lexer, struct token *token)
{
	token->text = take_word(lexer);
	token->kind = lexer_is_keyword(token->text) ? TOKEN_KEYWORD : TOKEN_IDENTIFIER;
}

/* @_ is another name for @. */
static void read_aggregation(struct lexer *lexer, struct token *token)
{
	lexer_advance(lexer, 1);
	token->kind = TOKEN_AGGREGATION;
	token->text = isdigit((unsigned char)*lexer_rest(lexer)) ? "" : take_word(lexer);
	if (strcmp(token->text, "_") == 0)
		token->text = "";
}

/* Whether a `/` before this text closes a predicate. It does if no operand can start here, so that it cannot be a
 * division. */
static bool ends_predicate(const char *text)
{
	return *text == '/' && strchr("{;/#", text[1 + strspn(text + 1, BLANKS)]);
}

static void read_punctuation(struct lexer *lexer, struct token *token)
{
	const char *text = lexer_rest(lexer);

	for (size_t i = 0; i < ARRAY_SIZE(punctuation); i++) {
		if (punctuation[i][0] == *text && starts_with(text, punctuation[i])) {
			token->kind = lexer->in_predicate && ends_predicate(text) ? TOKEN_PREDICATE_END : TOKEN_PUNCTUATION;
			token->text = punctuation[i];
			lexer_advance(lexer, strlen(token->text));
			return;
		}
	}
	refuse_character(lexer);
}

struct token lexer_next(struct lexer *lexer)
{
	const char *text = lexer_skip_blanks(lexer);
	struct token token = {.kind = TOKEN_END, .position = lexer->position, .text = ""};

	if (is_at_end(lexer))
		return token;
	if (isdigit((unsigned char)text[text[0] == '.']))
		literal_read_number(lexer, &token);
	else if (lexer_word_length(text) || backquoted_length(text))
		read_word(lexer, &token);
	else if (*text == '"')
		literal_read_string(lexer, &token);
	else if (*text == '\'')
		literal_read_character(lexer, &token);
	else if (*text == '$')
		macro_read(lexer, &token);
	else if (*text == '@')
		read_aggregation(lexer, &token);
	else
		read_punctuation(lexer, &token);
	return token;
}
