/* The `header` line of --format json, and the names in it that src/recording reads back. */
#pragma once

#include "output/run.h"

enum {
	JSON_FORMAT_VERSION = 1
};

/* An option that decides how output is laid out. */
struct json_option {
	const char *name;
	size_t offset; /* in struct settings */
	bool is_flag;  /* a bool; else a uint64_t */
};

/* Ends with a NULL name. */
extern const struct json_option json_options[];

void json_write_header(struct buffer *out, const struct run_info *run, const struct settings *settings);
/* Appends the member `options`. */
void json_write_options(struct buffer *out, const struct settings *settings);
bool json_options_differ(const struct settings *left, const struct settings *right);
/* A type that prints as keys of this kind do, or NULL if there is no such kind. */
const struct type *json_key_type(const char *kind);
