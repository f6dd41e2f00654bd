/* A thread that still makes records repeats its names each second, so those of the others can be forgotten. */
#include "consume/thread_names.h"

#include <stdlib.h>

#include "util/clock.h"
#include "util/memory.h"

#define GENERATION_NS (10 * NANOSECONDS_PER_SECOND)

void thread_names_learn(struct thread_names *names, const struct abi_record *record, const struct abi_names *sent)
{
	if (record->timestamp > names->recent_since + GENERATION_NS) {
		table_free(&names->older, free);
		*names = (struct thread_names){.older = names->recent, .recent_since = record->timestamp};
	}

	struct table_entry *entry = table_put(&names->recent, &record->tid, sizeof(record->tid));
	struct abi_names *known = entry->value ? entry->value : (entry->value = memory_new(1, sizeof(*known)));

	*known = *sent;
	known->process[sizeof(known->process) - 1] = known->thread[sizeof(known->thread) - 1] = '\0';
}

const struct abi_names *thread_names_find(const struct thread_names *names, uint32_t tid)
{
	const struct abi_names *known = table_get(&names->recent, &tid, sizeof(tid));

	return known ? known : table_get(&names->older, &tid, sizeof(tid));
}

void thread_names_free(struct thread_names *names)
{
	table_free(&names->recent, free);
	table_free(&names->older, free);
}
