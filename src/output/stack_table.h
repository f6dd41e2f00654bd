/* -x stacktable: an aggregation of stacks as a table of functions, with each one's own share and that of all it calls.
 */
#pragma once

#include "output/text.h"

/* Appends the table, and returns true, if the option is set and the report is a count() or sum() with a stack among its
 * keys and no format. */
bool stack_table_add(struct buffer *out, const struct style *style, const struct report *report);
