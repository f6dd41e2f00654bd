/* The options of `-x`, `#pragma D option` and setopt(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

enum {
	SETTINGS_MAX_STRSIZE = 65536,
	SETTINGS_MAX_SCRATCHSIZE = 1 << 20,
	SETTINGS_MAX_NSPEC = 65535,
	SETTINGS_MAX_USTACKFRAMES = 1024,
	SETTINGS_MAX_FRAMES = 16384,
};

enum inlining {
	INLINING_OFF,
	INLINING_ON,
	INLINING_AUTO, /* on, unless the verifier refuses the result */
};

#define SETTINGS_UNSET UINT64_MAX

struct settings {
	/* Compiling */
	bool argref, defaultargs, destructive, errtags, zdefs;
	bool entities; /* on */
	/* Printing */
	bool quiet, flowindent, rawbytes, lines, aggnonzero, aggsortkey, aggsortrev;
	uint64_t aggsortkeypos, aggsortpos;
	uint64_t aggrows;     /* the most rows of a table in text; 0 or SETTINGS_UNSET for all */
	uint64_t stackindent; /* 14 */
	bool stacktable;
	/* Sizes */
	uint64_t strsize;      /* 256 characters, not counting the NUL */
	uint64_t scratchsize;  /* 0: a default that suits the script */
	uint64_t bufsize;      /* 0: likewise. At most 256 MiB */
	uint64_t aggsize;      /* 0: likewise. At most 256 MiB */
	uint64_t frames;       /* 0: likewise. Firings that can be under way at once */
	uint64_t dynvarsize;   /* 64 MiB */
	uint64_t maxentities;  /* 1,048,576 */
	uint64_t specsize;     /* 4 MiB */
	uint64_t nspec;        /* 1 */
	uint64_t unwindsize;   /* 0: the engine chooses. At most 256 MiB */
	uint64_t stackframes;  /* 100 */
	uint64_t ustackframes; /* 100 */
	bool nativeframes;     /* on: jstack() has them beside a language's */
	/* Loading and attaching */
	bool debug;
	uint64_t inlining; /* enum inlining: auto */
	bool system_scope;
	bool pushdown; /* on: keyed probes pass over the keys that no predicate wants */
	bool uprobe_multi, sleepable, wide_nop, tracefs, task_storage; /* on; off forces the fallback */
};

void settings_init(struct settings *settings);
/* `value` is NULL for a bare name. Fails with -EINVAL on an unknown name or a bad value. */
int settings_set(struct settings *settings, const char *name, const char *value, struct error *error);
/* As settings_set, for "NAME" or "NAME=VALUE". */
int settings_parse(struct settings *settings, const char *assignment, struct error *error);
/* As settings_set, for setopt(): refuses the options that are fixed once tracing has started. */
int settings_change(struct settings *settings, const char *name, const char *value, struct error *error);

/* The names of the options that have an effect, by number from 0; then NULL. */
const char *settings_name(size_t index);

/* How many of so many rows are printed as text. */
static inline size_t settings_limit_rows(const struct settings *settings, size_t count)
{
	return settings->aggrows && settings->aggrows < count ? settings->aggrows : count;
}
