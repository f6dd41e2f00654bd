/* A hash table from byte strings to pointers. A zeroed table is empty. It copies its keys, and does not own its
 * values. Entries never move, and are walked in the order in which they were added. */
#pragma once

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

struct table_entry {
	struct table_entry *next, *previous; /* in order of insertion */
	struct table_entry *chain;
	uint64_t hash;
	void *value;
	size_t key_size;
	alignas(8) char key[]; /* followed by a NUL */
};

struct table {
	struct table_entry *first, *last;
	struct table_entry **buckets;
	size_t bucket_count;
	size_t count;
	uint64_t seed;
};

/* The entry may be removed inside the loop. */
#define table_each(entry, table)                                                                                  \
	for (struct table_entry *entry = (table)->first, *entry##_next; (entry) && (entry##_next = (entry)->next, 1); \
	     (entry) = entry##_next)

struct table_entry *table_find(const struct table *table, const void *key, size_t key_size);
/* The value under the key, or NULL. */
void *table_get(const struct table *table, const void *key, size_t key_size);
/* Finds the entry, or adds one whose value is NULL. */
struct table_entry *table_put(struct table *table, const void *key, size_t key_size) __attribute__((returns_nonnull));
void table_remove(struct table *table, struct table_entry *entry);
/* Leaves the table empty and usable. `free_value` may be NULL. */
void table_free(struct table *table, void (*free_value)(void *));
