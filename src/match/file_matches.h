/* Which sites of one file a program enables, once its providers' aliases, hazards, gates and entities are applied. */
#pragma once

#include "match/requests.h"

struct chosen_site {
	const struct site *site;
	const struct enabled_probe *names;
	struct demand_list demands;     /* empty if the site only keeps the books of entities */
	const struct entity_rule *rule; /* or NULL */
	bool lingers;
};

struct selection {
	struct object *object;
	pid_t pid;        /* 0 for every process that maps the file */
	bool is_addition; /* to a selection for every process: it has only the descriptions that need this very pid */
	bool takes_calls; /* it may have probes of pid and plockstat */
	VECTOR(struct chosen_site) sites;
	VECTOR(uint64_t) gates; /* file offsets of semaphores to raise besides the sites' own */
};

/* Fills a selection whose first four fields are set. It counts matches, and says what it skips and what will not fire.
 * If a clause reads an unreadable argument it fails, but only after choosing all the same. */
int selection_choose(struct selection *selection, struct demands *demands, struct error *error);
/* Adds the probes that end an entity or take it off its thread, as far as the selections so far need them. */
void selection_add_bookkeeping(struct selection *selection, struct demands *demands);
void selection_free(struct selection *selection);

/* The hazard that enabling the site would bring about, by its own semaphore or by a gate's; or NULL. */
const struct remark *selection_find_hazard(const struct selection *selection, const struct demands *demands,
                                           const struct site *site);
