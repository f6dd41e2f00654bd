/* Traced values as JSON. */
#pragma once

#include "output/run.h"
#include "output/text.h"

/* A number, a string or null; an array for a stack or an array; an object for a struct or union. Returns false if the
 * value is text that is not UTF-8, so that the string is only an approximation. */
bool json_write_value(struct buffer *out, const struct style *style, const struct value *value);
/* The members `drops`, `faults` and `gaps`. */
void json_write_losses(struct buffer *out, const struct summary *summary);
