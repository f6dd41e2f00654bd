/* A provider: where its probes come from, and what makes them fire. To add one, define its descriptor in a new file
 * here, and give it a row in providers.c. No other folder knows a provider by name.
 *
 * One whose probes are sites in files needs only `probes`: uprobe/ attaches those. The functions below are for one
 * whose probes lie in no file. All but `attach` may be NULL. They are called only if some probe of the provider is
 * enabled. */
#pragma once

#include "load/engine.h"
#include "match/source.h"
#include "process/process.h"
#include "uprobe/link.h"

/* What those functions work with. */
struct provider_run {
	struct engine *engine;
	const struct diagnostics *diagnostics;
	const struct pid_list *processes; /* those that are followed at the start */
	struct links *links;              /* takes the descriptors whose closing detaches it */
	void *state;                      /* the provider's own: `state_size` bytes, zeroed at first */
};

struct provider_descriptor {
	struct probe_source probes;
	/* Functions of bpf/runtime that see each firing of its program before the clauses. */
	struct entry_filters filters;

	size_t state_size;
	/* Connects a probe, which the engine has as the site `cookie`, to what fires it. */
	int (*attach)(const struct provider_run *run, const struct builtin_probe *probe, uint64_t cookie,
	              struct error *error);
	/* Once all of them are. */
	int (*check_attached)(const struct provider_run *run, struct error *error);
	/* Before any other probe fires, and after the last. */
	int (*begin)(const struct provider_run *run, struct error *error);
	int (*end)(const struct provider_run *run, struct error *error);
	/* At the start and at every turn of the main loop. It lowers `next` to the time at which it must be called again.
	 */
	int (*poll)(const struct provider_run *run, uint64_t now, uint64_t *next, struct error *error);
	/* When tracing stops, as of `now`. It may still fire probes. */
	void (*stop)(const struct provider_run *run, uint64_t now);
	/* Once a second, and when tracing stops. */
	void (*report_gaps)(const struct provider_run *run);
	/* Frees what the state holds, and moves its remaining descriptors to `links`. */
	void (*detach)(const struct provider_run *run);
};
