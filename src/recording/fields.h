/* The members of a recording's lines. Each function takes any JSON value, or NULL, and fails if it has another shape.
 */
#pragma once

#include <jansson.h>

#include "output/value.h"
#include "util/buffer.h"

/* An integer that a double cannot hold is written as a string of digits. These leave 0 if they fail. */
bool field_wide_of(const json_t *value, __int128_t *number);
bool field_signed_of(const json_t *value, int64_t *number);
bool field_signed(const json_t *object, const char *name, int64_t *number);
bool field_unsigned(const json_t *object, const char *name, uint64_t *number);
bool field_id(const json_t *object, const char *name, uint32_t *id);

/* NULL if it is no string. */
const char *field_text(const json_t *object, const char *name);
/* Empty if it is no string. */
const char *field_text_or_empty(const json_t *object, const char *name);
/* Appends the bytes that a string of hexadecimal digits stands for. */
bool field_add_hex(struct buffer *out, const json_t *hex);
/* The exact bytes of a string: those of the member NAME_hex, which are put in `room`, if there is one. */
bool field_bytes(const json_t *object, const char *name, struct buffer *room, struct value *value);
/* A scalar whose type is not known: digits too large for a JSON number are an integer, and other strings are text. */
bool field_scalar_of(const json_t *json, struct value *value);
/* A string that starts with 0x, as a pointer is written. */
bool field_pointer_of(const json_t *json, struct value *value);

/* Appends any value, as --format json would write it. */
void field_add_json(struct buffer *out, json_t *value);
