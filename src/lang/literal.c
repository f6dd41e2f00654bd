/* Integer, character and string literals. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lang/lexer.h"

/* A literal takes the first of these that holds it, and that its suffix and base allow. */
static const struct {
	const char *name;
	uint64_t maximum;
	unsigned longs;
	bool is_unsigned;
} integer_types[] = {
	{"int", INT32_MAX, 0, false},       {"unsigned int", UINT32_MAX, 0, true},
	{"long", INT64_MAX, 1, false},      {"unsigned long", UINT64_MAX, 1, true},
	{"long long", INT64_MAX, 2, false}, {"unsigned long long", UINT64_MAX, 2, true},
};

static const struct type *choose_type(uint64_t value, bool is_decimal, bool is_unsigned, unsigned longs)
{
	for (size_t i = 0; i < ARRAY_SIZE(integer_types); i++) {
		bool sign_fits = integer_types[i].is_unsigned ? is_unsigned || !is_decimal : !is_unsigned;

		if (sign_fits && integer_types[i].longs >= longs && value <= integer_types[i].maximum)
			return type_find_predefined(integer_types[i].name);
	}
	return &type_unsigned_long;
}

enum literal_status literal_parse_integer(const char *text, struct token *token)
{
	unsigned longs = 0, unsigneds = 0;
	char *suffix;

	if (!isdigit((unsigned char)*text))
		return LITERAL_MALFORMED;
	errno = 0;
	uint64_t value = strtoull(text, &suffix, 0);
	bool is_too_large = errno == ERANGE;

	if (isdigit((unsigned char)*suffix))
		return LITERAL_BAD_DIGIT;
	for (; *suffix; suffix++) {
		if (*suffix == 'u' || *suffix == 'U')
			unsigneds++;
		else if (*suffix == 'l' || *suffix == 'L')
			longs++;
		else
			return LITERAL_MALFORMED;
	}
	if (unsigneds > 1 || longs > 2)
		return LITERAL_MALFORMED;
	if (is_too_large)
		return LITERAL_TOO_LARGE;
	token->kind = TOKEN_INTEGER;
	token->value = (int64_t)value;
	token->type = choose_type(value, *text != '0', unsigneds, longs);
	return LITERAL_VALID;
}

void literal_read_number(struct lexer *lexer, struct token *token)
{
	const char *text = lexer_rest(lexer);
	size_t length = lexer_word_length(text);
	char after_digits = text[strspn(text, "0123456789")];

	if (after_digits == '.' || after_digits == 'e' || after_digits == 'E')
		FAIL(lexer, token->position, "D_SYNTAX", "floating-point constants are not permitted; scale to an integer");
	token->text = arena_copy(lexer->arena, text, length);
	enum literal_status status = literal_parse_integer(token->text, token);

	if (status == LITERAL_BAD_DIGIT)
		FAIL(lexer, token->position, "D_INT_DIGIT", "%s starts with 0, so it is octal and cannot have an 8 or a 9",
		     token->text);
	if (status == LITERAL_TOO_LARGE)
		FAIL(lexer, token->position, "D_INT_OFLOW", "integer constant %s does not fit in 64 bits", token->text);
	if (status == LITERAL_MALFORMED)
		FAIL(lexer, token->position, "D_SYNTAX", "syntax error: %s is neither a number nor a name", token->text);
	lexer_advance(lexer, length);
}

static char read_digits(const char **text, unsigned base, size_t most)
{
	static const char digits[] = "0123456789abcdef";
	unsigned value = 0;

	for (; most > 0; most--, ++*text) {
		const char *digit = memchr(digits, tolower((unsigned char)**text), base);

		if (!digit)
			break;
		value = value * base + (unsigned)(digit - digits);
	}
	return (char)value;
}

size_t literal_unescape(char *text)
{
	static const char letters[] = "abfnrtv\\\"'?", meanings[] = "\a\b\f\n\r\t\v\\\"'?";
	char *out = text;

	for (const char *in = text; *in;) {
		if (*in != '\\' || !in[1]) {
			*out++ = *in++;
			continue;
		}
		const char *letter = strchr(letters, *++in);

		if (letter) {
			*out++ = meanings[letter - letters];
			in++;
		} else if (*in >= '0' && *in <= '7') {
			*out++ = read_digits(&in, 8, 3);
		} else if (*in == 'x') {
			in++;
			*out++ = read_digits(&in, 16, SIZE_MAX);
		} else if (*in == '\n' || (in[0] == '\r' && in[1] == '\n')) {
			in += *in == '\n' ? 1 : 2;
		} else {
			/* An unknown escape keeps its backslash. */
			*out++ = '\\';
		}
	}
	*out = '\0';
	return (size_t)(out - text);
}

/* What stands between the quote at the lexer's position and its partner, with escapes still in it. */
static char *take_quoted(struct lexer *lexer, const char *tag, const char *what)
{
	const char *text = lexer_rest(lexer);
	size_t end = 1;

	for (; text[end] != text[0]; end++) {
		if (text[end] == '\n' || text[end] == '\0') {
			bool has_lookalike = memmem(text, end, "\u201d", 3) || memmem(text, end, "\u2019", 3);

			FAIL(lexer, lexer->position, tag, "this %s is not closed on its line%s", what,
			     has_lookalike ? "; a typographic quote does not close it" : "");
		}
		if (text[end] == '\\' && text[end + 1])
			end += text[end + 1] == '\r' && text[end + 2] == '\n' ? 2 : 1;
	}
	lexer_advance(lexer, end + 1);
	return arena_copy(lexer->arena, text + 1, end - 1);
}

void literal_read_string(struct lexer *lexer, struct token *token)
{
	char *text = take_quoted(lexer, "D_STR_NL", "string");

	literal_unescape(text);
	token->kind = TOKEN_STRING;
	token->text = text;
}

void literal_read_character(struct lexer *lexer, struct token *token)
{
	char *text = take_quoted(lexer, "D_CHR_NL", "character constant");
	size_t length = literal_unescape(text);
	uint64_t value = 0;

	if (length == 0)
		FAIL(lexer, token->position, "D_CHR_NULL", "empty character constant");
	if (length > sizeof(value))
		FAIL(lexer, token->position, "D_CHR_OFLOW",
		     "a character constant holds at most 8 bytes; a string takes double quotes");
	for (size_t i = 0; i < length; i++)
		value = value << 8 | (unsigned char)text[i];
	token->kind = TOKEN_INTEGER;
	token->text = text;
	token->value = (int64_t)value;
	token->type = choose_type(value, true, false, 0);
}
