/* The providers that sdttrace supplies itself, whose probes are all known before tracing starts. To add one, write its
 * descriptor in a file provider_NAME.c, and list it in fixed.c. */
#pragma once

#include "match/requests.h"
#include "provider/sampler.h"

struct fixed_probe {
	const struct fixed_provider *provider;
	const struct enabled_probe *names;
	enum firing firing;
	uint64_t period; /* of a timer, in nanoseconds */
	struct demand_list demands;
	uint64_t cookie;   /* once it is enabled */
	uint64_t deadline; /* of a tick */
};

struct fixed_probes {
	struct demands *demands;
	VECTOR(struct fixed_probe) items; /* after fixed_match(), only those that matched */
	struct engine *engine;
	struct links links;
	VECTOR(struct sampler *) samplers;
	bool is_linked[FIRING_COUNT];
};

struct fixed_provider {
	const char *name;
	const char *other_module; /* its probes have no module, but also match under this one; or NULL */
	bool owns_names;          /* one of its names, written alone, never means a static probe */
	/* Calls fixed_offer() for each of its probes. It may make some up from the descriptions. */
	void (*provide)(struct fixed_probes *probes);
	/* Connects a probe, whose site the engine has, to what fires it. */
	int (*enable)(struct fixed_probes *probes, const struct fixed_probe *probe, struct error *error);
};

extern const struct fixed_provider provider_dtrace, provider_syscall, provider_profile;

/* A probe that has been offered before is ignored. */
void fixed_offer(struct fixed_probes *probes, const struct fixed_provider *provider, const char *function,
                 const char *name, enum firing firing, uint64_t period);

void fixed_match(struct fixed_probes *probes, struct demands *demands);
bool fixed_has_provider(const char *name);
/* Offers the probes of the providers that the glob matches. */
void fixed_suggest(const struct fixed_probes *probes, const char *provider, struct suggestions *suggestions);
int fixed_enable(struct fixed_probes *probes, struct engine *engine, struct error *error);
/* The links must have been taken over. */
void fixed_free(struct fixed_probes *probes);

/* Fires BEGIN or END. */
int provider_dtrace_fire(const struct fixed_probes *probes, bool is_end, struct error *error);
/* Whether the description reads like a timer's. */
bool provider_profile_is_meant(const struct demand *demand);
/* Fires the ticks that are due, in order; the first call starts them. Lowers `next` to when the next one is due. */
int provider_profile_tick(struct fixed_probes *probes, uint64_t now, uint64_t *next, struct error *error);
