/* Merging rows whose keys read alike. */
#include "output/groups.h"

void groups_fill(struct table *groups, const struct style *style, const struct report *report, group_namer *namer)
{
	struct buffer name = {0};

	array_each (row, report->rows, report->row_count) {
		name.size = 0;
		namer(&name, style, row->keys, report->key_count);

		struct table_entry *group = table_put(groups, name.bytes, name.size);

		if (!group->value)
			group->value = memory_new(1, sizeof(struct tally));
		tally_merge(group->value, row->tallies[0], report->measures->aggregator);
	}
	buffer_free(&name);
}

void groups_remove(struct table *groups, struct table_entry *group)
{
	tally_free(group->value);
	table_remove(groups, group);
}

void groups_free(struct table *groups)
{
	table_free(groups, tally_free);
}
