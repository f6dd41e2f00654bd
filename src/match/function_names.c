/* Tries each spelling of a function's name in turn. */
#include "match/function_names.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/demangle.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Inside parentheses a star is a pointer's, as in "main.(*T).Close" and "f(char*)", unless it stands alone. */
static bool matches(const char *glob, const char *name)
{
	if (!strcmp(glob, name))
		return true;
	if (!strchr(glob, '('))
		return !fnmatch(glob, name, 0);

	struct buffer escaped = {0};
	int depth = 0;

	for (const char *at = glob; *at; at++) {
		depth += (*at == '(') - (*at == ')');
		if (*at == '*' && depth > 0 && at[-1] != '\\' && !(at[-1] == '(' && at[1] == ')'))
			buffer_add_char(&escaped, '\\');
		buffer_add_char(&escaped, *at);
	}

	bool is_match = !fnmatch(buffer_text(&escaped), name, 0);

	buffer_free(&escaped);
	return is_match;
}

/* Cuts off a final "<...>", "::<...>" or "[...]": the arguments of a template or a generic, or an ABI tag. */
static bool cut_arguments(struct buffer *name)
{
	const char *text = buffer_text(name);
	size_t end = name->size;

	if (!end || !strchr(">]", text[end - 1]))
		return false;

	char close = text[end - 1], open = close == '>' ? '<' : '[';

	for (int depth = 0; end > 0;) {
		end--;
		depth += (text[end] == close && (!end || text[end - 1] != '-')) - (text[end] == open);
		if (depth <= 0)
			break;
	}
	if (!end || text[end] != open || text[end + 1] == close)
		return false;
	name->size = end > 2 && !strncmp(text + end - 2, "::", 2) ? end - 2 : end;
	return true;
}

static bool matches_without_arguments(const char *glob, struct buffer *name)
{
	while (!matches(glob, buffer_text(name)))
		if (!cut_arguments(name))
			return false;
	return true;
}

/* Link-time optimisation renames a local function, and changes nothing else. */
static size_t length_before_renaming(const char *symbol)
{
	static const char *const suffixes[] = {".llvm.", ".lto_priv.", ".__uniq."};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *at = strstr(symbol, suffixes[i]), *number = at ? at + strlen(suffixes[i]) : NULL;

		if (number && isdigit((unsigned char)*number) && !number[strspn(number, "0123456789")])
			return (size_t)(at - symbol);
	}
	return strlen(symbol);
}

/* A dot is part of a name in Rust's older scheme, which ends in a hash and an E. */
static bool is_changed_copy(const char *symbol)
{
	return strchr(symbol, '.') && symbol[strlen(symbol) - 1] != 'E';
}

static bool matches_source_name(const char *glob, const char *symbol)
{
	struct buffer name = {0};
	bool is_match =
		demangle(symbol, DEMANGLE_WHOLE, &name) &&
		(matches(glob, buffer_text(&name)) || (!is_changed_copy(symbol) && demangle(symbol, DEMANGLE_NAME, &name) &&
	                                           matches_without_arguments(glob, &name)));

	buffer_free(&name);
	return is_match;
}

/* Demangling every symbol of a large program takes long. The name's last word is spelt out in its symbol, unless it is
 * an operator or one of the standard library's, which have codes. */
static bool may_be_named(const char *glob, const char *symbol)
{
	const char *scope = strrchr(glob, ':'), *word = scope ? scope + 1 : glob;

	return word[strspn(word, WORD)] || strstr(symbol, word) || strstr(glob, "operator") || strstr(glob, "std::");
}

bool function_is_named(const char *glob, const char *symbol)
{
	if (matches(glob, symbol))
		return true;
	if (!may_be_named(glob, symbol))
		return false;

	struct buffer plain = {0};

	buffer_add(&plain, symbol, length_before_renaming(symbol));

	bool is_match = matches_source_name(glob, buffer_text(&plain)) || matches_without_arguments(glob, &plain);

	buffer_free(&plain);
	return is_match;
}
