/* Holding speculative records. The kernel only hands out tickets; the records come through the ring at once. */
#include "consume/speculations.h"

#include "util/buffer.h"

enum {
	TICKET_GENERATION = 1 << 16,
	/* The kernel reuses a speculation's id before its commit() is read here, so several generations of one id can be
	 * open at once. One that is this many generations old lost its commit() to a full ring, which was reported, and is
	 * discarded. */
	GENERATIONS_KEPT = 256,
};

struct closing {
	uint32_t ticket;
	bool was_committed;
};

static void free_records(void *records)
{
	if (records)
		buffer_free(records);
	free(records);
}

/* Returns the records, or NULL, and forgets them. */
static struct buffer *take_records(struct speculations *speculations, uint32_t ticket)
{
	struct table_entry *entry = table_find(&speculations->held, &ticket, sizeof(ticket));
	struct buffer *records = entry ? entry->value : NULL;

	if (entry)
		table_remove(&speculations->held, entry);
	return records;
}

static struct closing *closing_of(struct speculations *speculations, uint32_t ticket)
{
	uint16_t id = (uint16_t)ticket;
	struct table_entry *entry = table_put(&speculations->closed, &id, sizeof(id));

	if (!entry->value)
		entry->value = memory_new(1, sizeof(struct closing));
	return entry->value;
}

bool speculations_hold(struct speculations *speculations, const struct abi_record *record, size_t size, size_t specsize)
{
	uint32_t ticket = record->speculation;
	struct closing *closing = closing_of(speculations, ticket);

	if (closing->ticket == ticket)
		return !closing->was_committed;

	struct table_entry *entry = table_put(&speculations->held, &ticket, sizeof(ticket));

	if (!entry->value) {
		entry->value = memory_new(1, sizeof(struct buffer));
		free_records(take_records(speculations, ticket - GENERATIONS_KEPT * TICKET_GENERATION));
	}

	struct buffer *records = entry->value;

	if (records->size + sizeof(size) + size > specsize) {
		speculations->drops++;
	} else {
		buffer_add(records, &size, sizeof(size));
		memcpy(buffer_extend(records, ROUND_UP(size, 8)), record, size);
	}
	return true;
}

int speculations_commit(struct speculations *speculations, uint32_t ticket, engine_record_callback *callback,
                        void *context)
{
	struct buffer *records = take_records(speculations, ticket);
	int result = 0;

	*closing_of(speculations, ticket) = (struct closing){ticket, true};
	for (size_t at = 0, size; records && at < records->size && result >= 0; at += sizeof(size) + ROUND_UP(size, 8)) {
		memcpy(&size, records->bytes + at, sizeof(size));
		result = callback(context, (const void *)(records->bytes + at + sizeof(size)), size);
	}
	free_records(records);
	return result;
}

void speculations_discard(struct speculations *speculations, uint32_t ticket)
{
	*closing_of(speculations, ticket) = (struct closing){ticket, false};
	free_records(take_records(speculations, ticket));
}

void speculations_free(struct speculations *speculations)
{
	table_free(&speculations->held, free_records);
	table_free(&speculations->closed, free);
}
