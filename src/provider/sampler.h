/* A timer or a count of page faults on every CPU, by perf events, that runs a BPF program. */
#pragma once

#include "uprobe/link.h"
#include "util/diagnostics.h"

struct sampler_request {
	const char *name; /* for messages; borrowed */
	uint64_t period;  /* in nanoseconds, or in faults */
	int program;
	uint64_t cookie;
	uint64_t event; /* enum perf_sw_ids; 0 is the clock */
	/* An idle CPU has no tick, so the kernel would count its samples towards one tick's limit, and throttle. */
	bool skips_idle;
};

struct sampler;

struct sampler *sampler_new(const struct sampler_request *request, struct error *error);
/* Starts on the CPUs that have come online, and reports those as gaps, and the kernel's throttling too. */
void sampler_check(struct sampler *sampler, const struct diagnostics *diagnostics);
/* Moves its descriptors into the set: it samples until they are closed. */
void sampler_free(struct sampler *sampler, struct links *links);
