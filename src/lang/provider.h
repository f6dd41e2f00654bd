/* What `provider` declarations say about a provider's probes: in a runtime profile, a script or a binary's own note.
 * Probe names are globs here, with `-` for `__`. */
#pragma once

#include <stdbool.h>

#include "lang/source.h"
#include "lang/type.h"

/* The type that -h gives a parameter whose own D does not know. The header passes such an argument as it is. */
#define PROVIDER_UNTYPED "untyped_t"

struct probe_pattern {
	struct probe_pattern *next;
	const char *glob;
};

/* A scalar in a struct that is passed by value. */
struct parameter_part {
	struct parameter_part *next;
	uint32_t offset, size;
	uint32_t argument, shift; /* it is so many bits up in that argN */
};

struct probe_parameter {
	const char *name; /* or NULL */
	const struct type *type;
	bool is_text;                       /* declared `string` or `char *` */
	int length_index;                   /* for text with no NUL, the parameter that holds its length; else -1 */
	uint32_t argument;                  /* the N of its argN; a translated one has its source's */
	const struct parameter_part *parts; /* of a struct by value; or NULL */
	const char *problem;                /* why it cannot be read; or NULL */
};

enum origin_kind {
	ORIGIN_TRACEPOINT,  /* "group/name" */
	ORIGIN_CALL_ENTRY,  /* the names of system calls, with spaces between them */
	ORIGIN_CALL_RETURN, /* likewise */
	ORIGIN_FAULT,       /* "any", "minor" or "major" */
	ORIGIN_THREADS,     /* every thread, at the "start" or the "end" of tracing */
};

/* An event of the kernel from which a probe is made. */
struct probe_origin {
	struct probe_origin *next;
	struct position position;
	enum origin_kind kind;
	const char *event;
	const struct parameter *parameters;                /* the event's words */
	const struct syntax *subject, *condition, *values; /* each may be NULL */
	bool is_tracker; /* it fires no probe, and its `condition` is evaluated for its effect, in any process */
	const struct clause *clause; /* all of that, checked; NULL unless the program uses the probe */
};

struct probe_declaration {
	struct probe_declaration *next;
	struct position position;
	const char *name;
	const char *spelling; /* the name as written, with its `__` */
	struct probe_parameter *parameters;
	uint32_t parameter_count;
	const struct probe_parameter *key;    /* the parameter that a `key` member names; or NULL */
	struct probe_declaration *translated; /* the parameters after a colon, which args[] has instead; or NULL */
	struct probe_origin *origins;         /* NULL for a probe in a file */
};

/* A second name: what the one `*` of `name` matches takes the place of the `*` in `target`. */
struct probe_alias {
	struct probe_alias *next;
	const char *name, *target;
};

/* The probes in the file of that name also match as those of the runtime's program, which has the other name. */
struct probe_companion {
	struct probe_companion *next;
	const char *file, *program;
};

/* Where a `key` member stands in its file. A binary's note leaves it out, since the first release could not read it. */
struct key_member {
	struct key_member *next;
	struct position position;
	uint32_t end_offset;
	const char *parameter;
	struct probe_pattern *probes;
};

/* `probes` fire only while the semaphore of the probe `gate` is raised. */
struct probe_gate {
	struct probe_gate *next;
	struct probe_pattern *probes;
	const char *gate;
	struct condition *conditions;
};

enum condition_kind {
	CONDITION_SYMBOL,      /* the object defines this symbol */
	CONDITION_PROBE,       /* the object has this probe */
	CONDITION_OBJECT,      /* the object's file name */
	CONDITION_ENVIRONMENT, /* a NAME=value of the process */
	CONDITION_ARGUMENT,    /* a word of its command line */
	CONDITION_GIVEN,       /* either of those two; never holds where the process is not known */
	CONDITION_SONAME,
	CONDITION_MENTIONS, /* this text, which is no glob, is in the name of a symbol that the object defines or uses */
};

/* A list of these holds when each one does. */
struct condition {
	struct condition *next;
	enum condition_kind kind;
	bool is_negated;
	const char *glob;
};

enum remark_kind {
	REMARK_HAZARD,  /* enabling these probes can crash the runtime */
	REMARK_WARNING, /* said at the start: why these probes will not fire */
	REMARK_HINT,    /* said at exit if they never fired */
	REMARK_MISSING, /* said when a description matches nothing: how to get a build that has these probes */
};

struct remark {
	struct remark *next;
	enum remark_kind kind;
	struct probe_pattern *probes;
	struct condition *conditions;
	const char *text;
};

enum entity_role {
	ENTITY_ABOUT,  /* the probe names an entity, which need not be running */
	ENTITY_RUNS,   /* the thread runs as that entity from here on */
	ENTITY_LEAVES, /* the thread stops running as it, after this probe */
	ENTITY_ENDS,   /* its variables are freed after this probe */
};

struct entity_rule {
	struct entity_rule *next;
	struct probe_pattern *probes;
	enum entity_role role;
	uint32_t argument;
	bool is_text; /* the key is the string that the argument points to */
	bool lingers; /* on an end rule: keys are not reused, and probes may still name an entity that has ended */
};

/* `#pragma D attributes ATTRIBUTES provider PROVIDER PART`. It is only ever shown. */
struct stability {
	struct stability *next;
	const char *attributes, *provider, *part;
};

/* Declarations of one name add up to one provider. Where several entries match a probe, the first in the list wins,
 * and later declarations stand before earlier ones. */
struct provider {
	struct provider *next;
	const char *name;
	struct probe_declaration *probes;
	struct probe_origin *trackers; /* needed by each of its probes that has an origin with a subject */
	struct probe_alias *aliases;
	struct probe_gate *gates;
	struct probe_companion *companions;
	struct key_member *keys;
	struct remark *remarks;
	struct entity_rule *entity_rules;
	struct stability *stabilities;
	struct probe_pattern *launchers; /* file names of programs that only start or load the one with the probes */
};

/* These return NULL when nothing applies; all but the first also take NULL. */
const struct provider *provider_find(const struct provider *providers, const char *name);
const struct probe_declaration *provider_find_probe(const struct provider *provider, const char *probe);
/* As provider_find_probe(), unless the same file declares that probe again with just so many parameters. */
const struct probe_declaration *provider_find_version(const struct provider *provider, const char *probe,
                                                      uint32_t parameter_count);
const struct entity_rule *provider_find_entity_rule(const struct provider *provider, const char *probe);
bool probe_has_subject(const struct probe_declaration *probe);
bool probe_patterns_match(const struct probe_pattern *patterns, const char *probe);

/* What `name`, a probe's name or a glob with `-` for `__`, stands for under this alias; or NULL if the alias does not
 * cover it. The caller frees the result. A description matches what its name matches, and what each such result does.
 */
char *probe_alias_expand(const struct probe_alias *alias, const char *name);
