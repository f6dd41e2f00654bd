/* How calls fail. A call that can fail takes a `struct error`, fills it once at the point of
 * failure, and returns a negative errno or NULL. Only the command line prints it. */
#pragma once

#include "util/memory.h"

struct error {
	int code;        /* a positive errno */
	const char *tag; /* for a mistake in D, its stable name; else NULL */
	char text[2048]; /* what happened, to what, and what to do; further lines start with two spaces */
};

/* Returns -code. */
int error_set(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3);
/* As error_set with the current errno, whose description it appends after a colon. */
int error_from_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Adds to the text of an error that is already set. Returns its negative code. */
int error_append(struct error *error, const char *format, ...) PRINTF_LIKE(2);
