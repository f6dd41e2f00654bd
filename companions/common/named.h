/* Named probes: static probes that a program declares while it runs. Each call of named_declare() writes a small shared
 * library with the probes' sites, semaphores and notes into a memfd, and loads it.
 *
 * Any thread may call any of this. A probe is never freed, so a pointer to one stays valid. */
#ifndef SDTTRACE_NAMED_H
#define SDTTRACE_NAMED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	NAMED_MAX_PROBES = 4096,
	NAMED_MAX_ARGUMENTS = 12,
	NAMED_NAME_SIZE = 64,
	NAMED_ERROR_SIZE = 256,
};

enum named_kind {
	NAMED_INTEGER,
	NAMED_DOUBLE,
	NAMED_STRING,
};

struct named_type {
	const char *name;
	enum named_kind kind;
	/* In bytes, and negative if the type is signed, as in a stapsdt operand. */
	int size;
	int64_t min;
	uint64_t max;
};

union named_value {
	uint64_t integer;
	double real;
	const char *string;
};

struct named_probe {
	char provider[NAMED_NAME_SIZE];
	/* As tracers show it, with "-" for "__". */
	char name[NAMED_NAME_SIZE];
	size_t argument_count;
	struct {
		const struct named_type *type;
		char name[NAMED_NAME_SIZE];
	} arguments[NAMED_MAX_ARGUMENTS];

	size_t id;
	const volatile uint16_t *semaphore;
	void (*fire)(const union named_value *values);
	struct named_probe *next_in_bucket;
};

/* Declares each "PROVIDER:::NAME(TYPE NAME, ...)" of a text, in which ";" separates them. A probe may be declared again
 * with the same arguments. Returns how many the text has, and their ids in *ids, which the caller frees. On failure it
 * declares none, fills in `error` and returns 0. */
size_t named_declare(const char *text, size_t length, size_t **ids, char error[NAMED_ERROR_SIZE]);

/* Both return NULL if there is no such probe. */
const struct named_probe *named_find(const char *provider, const char *name);
const struct named_probe *named_get(size_t id);

static inline bool named_enabled(const struct named_probe *probe)
{
	return *probe->semaphore != 0;
}

/* The process's probes. A library that replaces this one while the program runs takes them over. */
struct named_registry;
extern struct named_registry *named_registry;

#endif
