/* Values and aggregations as DTrace prints them. Each function appends to `out`. */
#pragma once

#include "output/names.h"
#include "output/report.h"
#include "util/buffer.h"

struct style {
	const struct settings *settings;
	struct name_source names;
	bool is_bare;         /* as under -q, whatever the settings say */
	bool hides_addresses; /* code that has no name is [unknown], so that its samples add up */
	bool escapes;         /* the text goes to a terminal */
};

/* Escaped for a terminal, with newlines and tabs as spaces. */
void text_add_line(struct buffer *out, const char *bytes, size_t size);
/* Bytes from a traced process. */
void text_add_traced(struct buffer *out, const struct style *style, const char *bytes, size_t size);
/* With C's escapes for all but printable ASCII. */
void text_add_escaped(struct buffer *out, const char *bytes, size_t size);
/* module`function+0x10 for VALUE_ADDRESS, module`function for VALUE_SYMBOL, and the module for VALUE_MODULE. */
void text_add_location(struct buffer *out, const struct style *style, enum value_kind kind, uint32_t pid,
                       uint64_t address);
/* The last frame of a stack that could not be unwound to its end. */
#define TEXT_CUT_STACK "[stack cut]"
/* After a frame's name: module`function at file:line [inlined] */
#define TEXT_BEFORE_FILE " at "
#define TEXT_INLINED " [inlined]"
/* Each frame of a stack, innermost first, with a NUL after it; inlined calls and TEXT_CUT_STACK too. With VALUE_ADDRESS
 * they have their offsets, and with VALUE_SYMBOL not. The caller frees the buffer. */
struct buffer text_frames(const struct style *style, enum value_kind kind, const struct value *stack);
#define text_each_frame(frame, frames)                                                               \
	for (const char *frame = (frames)->bytes; (frame) && (frame) < (frames)->bytes + (frames)->size; \
	     (frame) += strlen(frame) + 1)
/* Cuts the file, the line and TEXT_INLINED off such a frame, and puts them in `names`. */
void text_split_frame(char *frame, struct symbol_names *names);
/* A frame to a line. A negative width is their indent, and a positive one aligns them right. */
void text_add_stack(struct buffer *out, const struct style *style, const struct value *stack, int width);
void text_add_dump(struct buffer *out, const char *bytes, size_t size);

/* On one line, with no padding and no quotes. Bytes are in hexadecimal; a stack's frames are joined by spaces. */
void text_add_plain(struct buffer *out, const struct style *style, const struct value *value);
/* As text_add_plain, with text in quotes. */
void text_add_quoted(struct buffer *out, const struct style *style, const struct value *value);
/* As text_add_plain, in UTF-8: any other byte becomes \xNN. Different strings stay different. */
void text_add_utf8(struct buffer *out, const struct style *style, const struct value *value);
/* The layouts of trace(), of print(), and of an aggregation's key. */
void text_add_trace(struct buffer *out, const struct style *style, const struct value *value);
void text_add_print(struct buffer *out, const struct style *style, const struct value *value);
void text_add_key(struct buffer *out, const struct style *style, const struct value *key);

void text_add_histogram(struct buffer *out, const struct tally *tally, const struct measure *measure);
/* What is known of a value in this bucket: "<= 63", or ">= 100" for the last one. */
void text_add_bucket_limit(struct buffer *out, const struct buckets *buckets, size_t index);
/* For a table: the keys on one line, escaped for a terminal. A stack is given by its innermost function. */
void text_add_brief_keys(struct buffer *out, const struct style *style, const struct value *keys, size_t count);
/* In the report's format, or else in the default layout. */
void text_add_row(struct buffer *out, const struct style *style, const struct report *report, const struct row *row);
