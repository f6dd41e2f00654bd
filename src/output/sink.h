/* The file that output goes to, and the bytes that wait to be written to it. */
#pragma once

#include <stdbool.h>

#include "util/buffer.h"
#include "util/error.h"

enum sink_mode {
	SINK_APPEND,
	SINK_TRUNCATE,
	SINK_REPLACE, /* each flush puts a whole new file in the place of the last, atomically */
};

struct sink {
	struct buffer pending;
	char *path; /* NULL for stdout */
	enum sink_mode mode;
	int descriptor;
	bool is_terminal;
	int failure; /* the errno of the first write that failed; later output is thrown away */
};

/* NULL is stdout. A sink that failed to open needs no closing. */
int sink_open(struct sink *sink, const char *path, enum sink_mode mode, struct error *error);
/* Writes what is pending, waiting for the reader if need be. A failure is kept for sink_check(). */
void sink_flush(struct sink *sink);
/* Flushes if much is pending. */
void sink_spill(struct sink *sink);
/* Takes back all that was written. Returns false if that cannot be done, as with a pipe or a terminal. */
bool sink_empty(struct sink *sink);
/* Flushes and closes. sink_check() still works after it. */
void sink_close(struct sink *sink);
/* Fails if any write did; with -EPIPE if the reader has gone. */
int sink_check(const struct sink *sink, struct error *error);
void sink_free(struct sink *sink);
