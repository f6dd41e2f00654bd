/* Growable arrays. A zeroed vector is empty; growing one moves its items. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

#define VECTOR(type)     \
	struct {             \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

static inline void *vector_grow(void *items, size_t count, size_t *capacity, size_t size)
{
	if (items && count < *capacity)
		return items;
	*capacity = *capacity ? *capacity * 2 : 8;
	return memory_resize(items, *capacity, size);
}

/* Appends a value, which may be a compound literal. The value must not read the vector's own count. */
#define vector_push(vector, ...)                                                                                   \
	((vector)->items =                                                                                             \
	     vector_grow((vector)->items, (vector)->count, &(vector)->capacity, sizeof(__typeof__(*(vector)->items))), \
	 (vector)->items[(vector)->count++] = (__VA_ARGS__))

/* Declares `item` as a pointer to each item in turn. */
#define vector_each(item, vector) array_each (item, (vector)->items, (vector)->count)

/* An empty array may be NULL, to which C allows no offset, not even 0. */
#define array_each(item, array, count) \
	for (__typeof__(&*(array)) item = (array); (item) && (item) < (array) + (count); (item)++)

#define vector_free(vector) (free((vector)->items), (void)memset((vector), 0, sizeof(*(vector))))

/* Walks a list that is linked through `next`. */
#define list_each(item, first) for (__typeof__(&*(first)) item = (first); (item); (item) = (item)->next)
