/* Shell quoting, for -c and for the options on a #! line. */
#include "cli/words.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#define BLANKS " \t\r\n"

static bool is_escape(const char *at, char quote)
{
	if (at[0] != '\\' || !at[1] || quote == '\'')
		return false;
	return !quote || strchr("\"\\$`\n", at[1]);
}

/* Copies one word to `*out`, and moves both pointers past it. Returns the quote that was left open, or 0. */
static char copy_word(const char **in, char **out)
{
	const char *at = *in;
	char quote = 0;

	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		if (is_escape(at, quote)) {
			if (*++at != '\n')
				*(*out)++ = *at;
		} else if (*at == quote) {
			quote = 0;
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else {
			*(*out)++ = *at;
		}
	}
	*(*out)++ = '\0';
	*in = at;
	return quote;
}

const char **words_split(struct arena *arena, const char *command, struct error *error)
{
	size_t length = strlen(command), count = 0;
	const char **words = arena_new(arena, (length / 2 + 2) * sizeof(*words));
	char *out = arena_new(arena, length + 1);

	for (const char *at = command + strspn(command, BLANKS); *at; at += strspn(at, BLANKS)) {
		words[count++] = out;
		char quote = copy_word(&at, &out);
		if (quote) {
			error_set(error, EINVAL, "a %c is not closed in the command: %s", quote, command);
			return NULL;
		}
	}
	if (!count) {
		error_set(error, EINVAL, "the command is empty");
		return NULL;
	}
	return words;
}
