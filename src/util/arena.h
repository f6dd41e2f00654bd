/* Memory that is freed all at once. A zeroed arena is empty. Allocations are zeroed, never move and never fail. */
#pragma once

#include "util/memory.h"

struct arena {
	struct arena_block *blocks;
};

void *arena_new(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* A copy of `size` bytes, with a NUL after them. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
char *arena_string(struct arena *arena, const char *text) __attribute__((returns_nonnull));
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2) __attribute__((returns_nonnull));
void arena_free(struct arena *arena);
