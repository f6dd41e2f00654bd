/* What a program asks for: its descriptions, what became of each, and the ids of the probes that they were put to. */
#pragma once

#include "attach/enabling.h"
#include "match/pattern.h"
#include "util/table.h"

struct demand {
	const struct description *description;
	const struct clause *clause;
	struct probe_query query;
	size_t match_count;
	bool is_closed;             /* it is about one of sdttrace's own providers, so no file can add to its matches */
	bool is_for_pid;            /* in a wide run, it has matched only by a pid */
	bool has_fixed;             /* it has matched a probe of those providers */
	bool has_site;              /* it has matched a static probe */
	bool has_fired;             /* on one of those */
	const char *skipped;        /* why a probe that it matches was left out, or NULL */
	bool names_hazard;          /* and it names that probe outright, in a process that the user chose */
	VECTOR(const char *) hints; /* why its probes might stay silent */
};

struct demand_list {
	VECTOR(struct demand *) items; /* in source order */
};

struct demands {
	const struct program *program;
	const struct settings *settings;
	VECTOR(struct demand) items; /* never grows after demands_init() */
	bool is_listing;             /* nothing is left out or refused, and nothing said */

	VECTOR(struct enabled_probe *) probes; /* by id; NULL where none was handed out */
	struct table probes_by_name;
	struct table said;
	struct arena arena;

	struct table needs_ends; /* the providers, and for which process, whose entities hold variables */
	bool needs_leaves;       /* self-> is used in a probe that names no entity */
};

/* In a listing, a program with no clause asks for everything. */
void demands_init(struct demands *demands, const struct program *program, const struct settings *settings,
                  bool is_listing);
void demands_free(struct demands *demands);
/* Whether static probes are of any interest. */
bool demands_are_open(const struct demands *demands);

/* Finds or makes the id for those names. */
const struct enabled_probe *demands_name_probe(struct demands *demands, const struct probe_name *name);
/* No id handed out from now on is lower. */
void demands_skip_ids(struct demands *demands, uint32_t first_id);

/* As notice(), but only the first time for each text. */
void demands_say_once(struct demands *demands, const char *format, ...) PRINTF_LIKE(2);

/* The provider that the description asks for, or "". Of two fields, that may be the first. */
const char *demand_provider(const struct demand *demand);
/* Whether its name field stands for one name. */
bool demand_is_outright(const struct demand *demand);

/* Registers a site, whose `clauses` it fills from the list, with the engine. Returns the cookie. */
int64_t demands_add_site(const struct demands *demands, const struct demand_list *list, struct engine *engine,
                         struct engine_site site, struct error *error);
