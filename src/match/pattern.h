/* Whether a probe description covers a probe. */
#pragma once

#include "elf/object.h"

/* Four globs. An empty or NULL one matches anything. */
struct probe_query {
	const char *provider, *module, *function, *name;
	/* Written as "a:b", and stored in `function` and `name`. It then also matches as provider:name. */
	bool has_two_fields;
};

struct probe_name {
	const char *provider; /* with no pid */
	const char *module, *function, *name;
	pid_t pid;                   /* whose probe it is; MATCH_NO_PID or MATCH_ANY_PID */
	const struct object *object; /* gives the module its other names; may be NULL */
	uint32_t argument_count;     /* of a site */
};

enum {
	MATCH_NO_PID = 0,        /* syscall, dtrace, profile */
	MATCH_ANY_PID = -1,      /* whether there is any pid with which the provider would match */
	MATCH_FIELD_SIZE = 2048, /* a longer field is cut */
};

/* The provider matches with or without the pid, and `__` is `-` in providers and names. A module matches by its file
 * name, by that name cut at any dot or before a version ("libc", "libc.so", "perl" for "perl5.36.0"), by its soname,
 * and as "a.out" if it is a program. A function matches with or without a compiler's suffix (".part.0", ".cold"). */
bool match_probe(const struct probe_query *query, const struct probe_name *probe);
bool match_site(const struct probe_query *query, const struct object *object, const struct site *site, pid_t pid);
/* Whether the query spells the provider out. Sites on functions match only such a query. */
bool match_names_provider(const struct probe_query *query, const char *provider);
struct probe_name match_site_name(const struct object *object, const struct site *site, pid_t pid);

/* One field at a time. */
bool match_provider(const char *glob, const struct probe_name *probe);
bool match_module(const char *glob, const struct object *object);
bool match_probe_module(const char *glob, const struct probe_name *probe);
bool match_function(const char *glob, const char *function);
bool match_name(const char *glob, const char *name);

/* Whether the glob stands for one name. */
bool match_is_literal(const char *glob);
/* The provider that the query asks for, or "". Of two fields, that may be the first. */
const char *match_query_provider(const struct probe_query *query);
/* The length of the text without the digits at its end. */
size_t match_stem_length(const char *text);
/* The number that ends the query's provider ("erlang4242"), or 0. It may also be part of a name, as in "sqlite3". */
pid_t match_query_pid(const struct probe_query *query);
