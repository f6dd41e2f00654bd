/* A chained hash table. Keys come from traced processes, so the hash is seeded at random. */
#include "util/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "util/memory.h"

static uint64_t fold(uint64_t left, uint64_t right)
{
	__uint128_t product = (__uint128_t)left * right;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t size)
{
	uint64_t hash = seed ^ size;

	for (size_t at = 0; at < size; at += 8) {
		uint64_t word = 0;

		if (size - at >= 8)
			memcpy(&word, bytes + at, 8);
		else
			memcpy(&word, bytes + at, size - at);
		hash = fold(hash ^ word, 0x9e3779b97f4a7c15);
	}
	return fold(hash, 0xd6e8feb86659fd93);
}

static struct table_entry **bucket_of(const struct table *table, uint64_t hash)
{
	return &table->buckets[hash & (table->bucket_count - 1)];
}

static struct table_entry *search(const struct table *table, uint64_t hash, const void *key, size_t key_size)
{
	struct table_entry *entry = *bucket_of(table, hash);

	while (entry &&
	       (entry->hash != hash || entry->key_size != key_size || (key_size && memcmp(entry->key, key, key_size) != 0)))
		entry = entry->chain;
	return entry;
}

static void chain(struct table *table, struct table_entry *entry)
{
	struct table_entry **bucket = bucket_of(table, entry->hash);

	entry->chain = *bucket;
	*bucket = entry;
}

static void grow(struct table *table)
{
	if (!table->buckets)
		memcpy(&table->seed, (const void *)getauxval(AT_RANDOM), sizeof(table->seed));
	free(table->buckets);
	table->bucket_count = table->bucket_count ? table->bucket_count * 4 : 16;
	table->buckets = memory_new(table->bucket_count, sizeof(void *));
	table_each (entry, table)
		chain(table, entry);
}

struct table_entry *table_find(const struct table *table, const void *key, size_t key_size)
{
	return table->count ? search(table, hash_bytes(table->seed, key, key_size), key, key_size) : NULL;
}

void *table_get(const struct table *table, const void *key, size_t key_size)
{
	const struct table_entry *entry = table_find(table, key, key_size);

	return entry ? entry->value : NULL;
}

struct table_entry *table_put(struct table *table, const void *key, size_t key_size)
{
	if (table->count >= table->bucket_count)
		grow(table);

	uint64_t hash = hash_bytes(table->seed, key, key_size);
	struct table_entry *entry = search(table, hash, key, key_size);

	if (entry)
		return entry;
	entry = memory_new(1, sizeof(*entry) + key_size + 1);
	entry->hash = hash;
	entry->key_size = key_size;
	if (key_size)
		memcpy(entry->key, key, key_size);
	entry->previous = table->last;
	*(table->last ? &table->last->next : &table->first) = entry;
	table->last = entry;
	table->count++;
	chain(table, entry);
	return entry;
}

void table_remove(struct table *table, struct table_entry *entry)
{
	struct table_entry **link = bucket_of(table, entry->hash);

	while (*link != entry)
		link = &(*link)->chain;
	*link = entry->chain;
	*(entry->previous ? &entry->previous->next : &table->first) = entry->next;
	*(entry->next ? &entry->next->previous : &table->last) = entry->previous;
	table->count--;
	free(entry);
}

void table_free(struct table *table, void (*free_value)(void *))
{
	table_each (entry, table) {
		if (free_value)
			free_value(entry->value);
		free(entry);
	}
	free(table->buckets);
	*table = (struct table){0};
}
