/* Reads what --format json wrote, a line at a time: the one reader behind --replay, --diff, --baseline and --tasks.
 *
 * A file may come from anywhere, and may have been cut off or damaged on the way. It may be gzipped, and may hold
 * several recordings, one after another. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <zlib.h>

#include "util/buffer.h"
#include "util/error.h"

enum line_type {
	LINE_END,   /* of the file */
	LINE_CLOSE, /* no line: it follows the last of each recording */
	LINE_HEADER,
	LINE_RECORD,
	LINE_AGGREGATION,
	LINE_UNPRINTED,
	LINE_INTERVAL,
	LINE_FAULT,
	LINE_DROP,
	LINE_GAP,
	LINE_SUMMARY,
	LINE_TYPE_COUNT,
};

struct reader {
	const char *path; /* for messages */
	enum line_type type;
	json_t *line; /* at LINE_CLOSE: the next recording's header, or NULL */
	size_t line_number;

	/* Since the last header */
	size_t damaged_lines, first_damaged_line;
	bool has_summary, ends_in_mid_line;

	gzFile file;
	struct buffer text;
	size_t taken; /* of the text */
};

/* Opens a file, or standard input for "-", and reads its first header, whose version and host have then been checked.
 * The reader must be closed even if this fails. */
int reader_open(struct reader *reader, const char *path, struct error *error);
void reader_close(struct reader *reader);
/* Moves on, past lines that are damaged or of a type that is not listed. Fails only if the file cannot be read on. */
int reader_next(struct reader *reader, struct error *error);
/* Counts a line as damaged. */
void reader_reject(struct reader *reader, size_t line_number);
/* At LINE_CLOSE: what is wrong with the recording, for the caller to free; or NULL if it is not so. */
char *reader_describe_damage(const struct reader *reader);
char *reader_describe_cut(const struct reader *reader);

/* Fails if writing to `output`, which may be NULL, would destroy one of the recordings. */
int recordings_check_output(const char *const *paths, size_t count, const char *output, struct error *error);
