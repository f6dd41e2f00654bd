/* Heap allocation. Every size that comes from input is bounded before it gets here, so running out of memory is not
 * an input error: it ends the process, and the kernel then undoes all tracing. None of these returns NULL. */
#pragma once

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define ROUND_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

_Noreturn void memory_exhausted(void);
/* Zeroed memory for count items. */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_string(const char *text) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
