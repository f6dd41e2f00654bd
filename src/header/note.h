/* The notes in which a binary declares its own providers; <sdttrace/probe.h> writes them. Each has the owner "sdttrace"
 * and type 1, and holds a version byte, a byte for the order in which to read it, and D. No byte is trusted: the text
 * is only ever compiled as SOURCE_UNTRUSTED. */
#pragma once

#include "lang/provider.h"
#include "util/buffer.h"
#include "util/error.h"
#include "util/table.h"

#define NOTE_OWNER "sdttrace"

enum {
	NOTE_TYPE = 1,
	NOTE_VERSION = 1,
	NOTE_ORDERS = 3,         /* types, probes, entity rules */
	NOTE_MAX_COUNT = 8192,   /* in one file */
	NOTE_MAX_SIZE = 1 << 20, /* of their texts together */
};

/* The notes of one file. A zeroed reader is empty. */
struct note_reader {
	struct buffer texts[NOTE_ORDERS];
	struct table seen; /* every site of a probe repeats its declaration */
	size_t count, size;
};

/* Fails on a note that is malformed, of another version, or beyond the limits. */
int note_reader_add(struct note_reader *reader, const void *note, size_t size, struct error *error);
/* Appends the D of the notes that were added, and frees the reader. */
void note_reader_finish(struct note_reader *reader, struct buffer *text);

/* Appends D as it goes into a note: without comments, line markers, or needless space. */
void note_condense(struct buffer *out, const struct source_file *file, const struct provider *providers);
