/* The ids that records carry and -l shows, and the names that they stand for. An id lasts as long as the table. */
#pragma once

#include "match/builtin_matches.h"
#include "util/table.h"

struct named_probe {
	uint32_t id;
	const char *provider; /* as -l lists it: with the pid, if the probe is one process's */
	const char *module, *function, *name;
	const struct probe_declaration *declaration; /* its parameters, or NULL */
};

struct probe_ids {
	const struct provider *providers;
	VECTOR(struct named_probe *) by_id; /* NULL where none was handed out */
	struct table by_name;
	struct arena arena;
};

/* Starts with the ids of the probes that lie in no file. */
void probe_ids_init(struct probe_ids *ids, const struct program *program, const struct builtin_matches *builtins);
void probe_ids_free(struct probe_ids *ids);
/* Finds or makes the id for those names. */
const struct named_probe *probe_ids_add(struct probe_ids *ids, const struct probe_name *name);
/* Gives a probe that has no declaration the one in these providers, which must outlive the table. Returns whether so.
 */
bool probe_ids_declare(struct probe_ids *ids, const struct probe_name *name, const struct provider *providers);
/* These give NULL for what was never added. */
const struct named_probe *probe_ids_find(const struct probe_ids *ids, const struct probe_name *name);
const struct named_probe *probe_ids_at(const struct probe_ids *ids, uint32_t id);
