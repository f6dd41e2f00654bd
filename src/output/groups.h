/* Rows merged by the text of their keys. Distinct keys can read alike, as one stack in two processes does. */
#pragma once

#include "output/text.h"
#include "util/table.h"

typedef void group_namer(struct buffer *name, const struct style *style, const struct value *keys, size_t count);

/* Fills an empty table with name -> struct tally, from a report of one aggregation, in the order of its rows. */
void groups_fill(struct table *groups, const struct style *style, const struct report *report, group_namer *namer);
void groups_remove(struct table *groups, struct table_entry *group);
void groups_free(struct table *groups);
