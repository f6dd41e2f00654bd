/* Macro variables: $1, $$1, $target and their kin. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lang/function_field.h"
#include "lang/lexer.h"

struct macro {
	const char *value;
	size_t length; /* of its spelling */
	bool is_string;
};

static const char *find_argument(struct lexer *lexer, const char *digits, bool is_string)
{
	size_t count = lexer->request->macro_argument_count;
	unsigned long long index = strtoull(digits, NULL, 10);

	if (index < count) {
		lexer->has_used_last_argument |= index == count - 1;
		return lexer->request->macro_arguments[index];
	}
	if (lexer->settings->defaultargs)
		return is_string ? "" : "0";
	return NULL;
}

static const char *find_named(struct lexer *lexer, const char *name)
{
	const struct {
		const char *name;
		long value;
	} macros[] = {
		{"target", lexer->request->target},
		{"pid", getpid()},
		{"ppid", getppid()},
		{"pgid", getpgid(0)},
		{"sid", getsid(0)},
		{"uid", getuid()},
		{"euid", geteuid()},
		{"gid", getgid()},
		{"egid", getegid()},
	};

	for (size_t i = 0; i < ARRAY_SIZE(macros); i++)
		if (strcmp(macros[i].name, name) == 0)
			return arena_format(lexer->arena, "%ld", macros[i].value);
	return NULL;
}

/* The macro whose first `$` starts `text`. */
static struct macro resolve(struct lexer *lexer, struct position position, const char *text)
{
	struct macro macro = {.is_string = text[1] == '$'};
	const char *start = text + 1 + macro.is_string;
	bool is_numbered = isdigit((unsigned char)*start);
	size_t length = is_numbered ? strspn(start, "0123456789") : lexer_word_length(start);
	const char *name = arena_copy(lexer->arena, start, length);

	if (length == 0 || !lexer->is_trusted)
		FAIL(lexer, position, "D_SYNTAX", "syntax error: '$' must start a macro variable, such as $1 or $target");
	macro.length = (size_t)(start - text) + length;
	macro.value = is_numbered ? find_argument(lexer, name, macro.is_string) : find_named(lexer, name);
	if (!macro.value && is_numbered)
		FAIL(lexer, position, "D_MACRO_UNDEF",
		     "macro argument $%s is not defined; give it after the script, or use -x defaultargs", name);
	if (!macro.value)
		FAIL(lexer, position, "D_MACRO_UNDEF",
		     "macro variable $%s is not defined; there are $target, $pid, $ppid, $pgid, $sid, $uid, $euid, $gid and "
		     "$egid",
		     name);
	return macro;
}

static bool become_integer(struct lexer *lexer, const char *text, struct token *token)
{
	enum literal_status status = literal_parse_integer(text + (*text == '-' || *text == '+'), token);

	if (status == LITERAL_TOO_LARGE)
		FAIL(lexer, token->position, "D_MACRO_OFLOW", "macro argument %s does not fit in 64 bits", text);
	if (status == LITERAL_VALID && *text == '-')
		token->value = (int64_t)(0 - (uint64_t)token->value);
	return status == LITERAL_VALID;
}

void macro_read(struct lexer *lexer, struct token *token)
{
	struct macro macro = resolve(lexer, token->position, lexer_rest(lexer));
	char *text = arena_string(lexer->arena, macro.value);

	lexer_advance(lexer, macro.length);
	token->text = text;
	if (!macro.is_string && become_integer(lexer, text, token))
		return;
	if (!macro.is_string && *text && !isdigit((unsigned char)*text) && !text[lexer_word_length(text)]) {
		token->kind = lexer_is_keyword(text) ? TOKEN_KEYWORD : TOKEN_IDENTIFIER;
		return;
	}
	size_t length = strlen(text);

	/* Quotes make a string of what would be a number or a name. With $$ they are part of it. */
	if (!macro.is_string && length >= 2 && text[0] == '"' && text[length - 1] == '"') {
		text[length - 1] = '\0';
		token->text = ++text;
	}
	token->kind = TOKEN_STRING;
	literal_unescape(text);
}

/* A function's name can have dollar signs: Rust's symbols have "$LT$" and "$GT$3pay", and clang's lambdas "$_0". */
static bool starts_macro(struct lexer *lexer, const char *text, const char *function)
{
	if (*text != '$' || !function || text < function)
		return *text == '$';
	if (!strncmp(function, "_Z", 2) || !strncmp(function, "_R", 2))
		return false;
	text += 1 + (text[1] == '$');
	return isdigit((unsigned char)*text) || find_named(lexer, arena_copy(lexer->arena, text, lexer_word_length(text)));
}

char *macro_splice(struct lexer *lexer, struct position position, const char *text)
{
	const char *function = function_field_start(text);
	char result[LIMIT_NAME_LENGTH];
	size_t size = 0;

	while (*text) {
		struct macro macro =
			starts_macro(lexer, text, function) ? resolve(lexer, position, text) : (struct macro){.length = 1};
		size_t length = macro.value ? strlen(macro.value) : 1;

		if (length > sizeof(result) - size)
			FAIL(lexer, position, "D_LIMIT", "a probe description or an option can have at most %d characters",
			     LIMIT_NAME_LENGTH);
		memcpy(result + size, macro.value ? macro.value : text, length);
		size += length;
		text += macro.length;
	}
	return arena_copy(lexer->arena, result, size);
}
