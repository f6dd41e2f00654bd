/* The table of providers, and running those that a program has matched. */
#pragma once

#include "load/engine.h"
#include "match/builtin_matches.h"
#include "process/process.h"
#include "uprobe/link.h"

extern const struct probe_sources provider_sources;

/* As an outside_source's `find_probes`, for a `struct kernel`. */
void providers_find_declarations(void *kernel, const struct description *description, outside_probe_callback *callback,
                                 void *context);
/* Fails if more of the kernel's probes are enabled than is allowed without -w. */
int providers_check_count(const struct builtin_matches *builtins, const struct settings *settings, struct error *error);

/* The programs that the requests could run in, for engine_new(). */
struct program_plan {
	VECTOR(struct engine_program) programs;
};

void program_plan_init(struct program_plan *plan, const struct probe_requests *requests,
                       const struct builtin_matches *builtins);
void program_plan_free(struct program_plan *plan);

/* The providers whose probes lie in no file, in one run. Zero it, and set the first three members. */
struct provider_set {
	struct engine *engine;
	const struct diagnostics *diagnostics;
	struct pid_list processes; /* owned */
	VECTOR(struct running_provider) running;
	VECTOR(struct enabled_builtin) enabled;
	struct links links;
};

/* Makes each matched probe live. The other functions call the descriptors' of the same name. */
int providers_attach(struct provider_set *set, const struct program *program, const struct builtin_matches *builtins,
                     struct error *error);
int providers_begin(struct provider_set *set, struct error *error);
int providers_poll(struct provider_set *set, uint64_t now, uint64_t *next, struct error *error);
void providers_stop(struct provider_set *set, uint64_t now);
void providers_report_gaps(struct provider_set *set);
int providers_end(struct provider_set *set, struct error *error);
/* Moves all descriptors into `links`. Only the next two may follow. */
void providers_detach(struct provider_set *set, struct links *links);
/* Sets the flag of each request of which a probe has fired. */
void providers_mark_fired(const struct provider_set *set, bool *has_fired);
void providers_free(struct provider_set *set);
