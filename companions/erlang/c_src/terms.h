/* Turning terms into probe arguments, and answers into terms. */
#pragma once

#include <erl_nif.h>
#include <stdbool.h>
#include <string.h>

/* The size of the probe-enabled VM's buffers. */
enum {
	TERM_TEXT_SIZE = 256
};

/* The precision stops the printer early in a large term. */
static inline const char *term_text(char text[TERM_TEXT_SIZE], ERL_NIF_TERM term)
{
	enif_snprintf(text, TERM_TEXT_SIZE, "%.*T", TERM_TEXT_SIZE, term);
	return text;
}

/* A copy of at most `limit` bytes with a NUL, which lives until the NIF returns. */
static inline const char *binary_text(ErlNifEnv *env, const ErlNifBinary *binary, size_t limit)
{
	size_t length = binary->size < limit ? binary->size : limit;
	ERL_NIF_TERM garbage;
	char *text = (char *)enif_make_new_binary(env, length + 1, &garbage);

	if (length)
		memcpy(text, binary->data, length);
	text[length] = '\0';
	return text;
}
