/* The provider `profile`: profile-N samples every CPU by a perf event, and the tracer fires tick-N itself. */
#include "attach/fixed.h"

#include <fnmatch.h>

#include "util/quantity.h"

enum {
	MIN_PERIOD_NS = 200000,
	MAX_TICKS_AT_ONCE = 64, /* when catching up, so that their records are read in between */
};

static bool is_tick(const char *name)
{
	return fnmatch("tick-*", name, 0) == 0;
}

bool provider_profile_is_meant(const struct demand *demand)
{
	return match_name(demand_provider(demand), provider_profile.name) &&
	       (is_tick(demand->query.name) || fnmatch("profile-*", demand->query.name, 0) == 0);
}

static void offer_timer(struct fixed_probes *probes, const char *name)
{
	uint64_t period;

	if (quantity_parse_time(strchr(name, '-') + 1, "hz", &period) && period >= MIN_PERIOD_NS && period <= INT64_MAX)
		fixed_offer(probes, &provider_profile, "", name, is_tick(name) ? FIRING_DIRECT : FIRING_PROFILE, period);
}

static void provide(struct fixed_probes *probes)
{
	static const char *const standard[] = {
		"profile-97", "profile-199", "profile-499", "profile-997", "profile-1999", "profile-4001", "profile-4999",
		"tick-1",     "tick-10",     "tick-100",    "tick-500",    "tick-1000",    "tick-5000",
	};

	for (size_t i = 0; i < ARRAY_SIZE(standard); i++)
		offer_timer(probes, standard[i]);
	vector_each (demand, &probes->demands->items)
		if (provider_profile_is_meant(demand))
			offer_timer(probes, demand->query.name);
}

static int enable(struct fixed_probes *probes, const struct fixed_probe *probe, struct error *error)
{
	int program = engine_program(probes->engine, probe->firing, error);

	if (program < 0 || probe->firing != FIRING_PROFILE)
		return program < 0 ? program : 0;

	struct sampler *sampler =
		sampler_new(&(struct sampler_request){probe->names->name, probe->period, program, probe->cookie}, error);

	if (!sampler)
		return -error->code;
	vector_push(&probes->samplers, sampler);
	return 0;
}

static struct fixed_probe *earliest_tick(struct fixed_probes *probes, uint64_t now)
{
	struct fixed_probe *earliest = NULL;

	vector_each (probe, &probes->items) {
		if (probe->firing != FIRING_DIRECT || !probe->period)
			continue;
		if (!probe->deadline)
			probe->deadline = now + probe->period;
		if (!earliest || probe->deadline < earliest->deadline)
			earliest = probe;
	}
	return earliest;
}

int provider_profile_tick(struct fixed_probes *probes, uint64_t now, uint64_t *next, struct error *error)
{
	struct fixed_probe *tick = earliest_tick(probes, now);

	for (int count = 0; tick && tick->deadline <= now && count < MAX_TICKS_AT_ONCE; count++) {
		if (engine_fire(probes->engine, tick->cookie, false, error) < 0)
			return -error->code;
		tick->deadline += tick->period;
		tick = earliest_tick(probes, now);
	}
	if (tick && tick->deadline < *next)
		*next = tick->deadline;
	return 0;
}

const struct fixed_provider provider_profile = {
	.name = "profile",
	.owns_names = true,
	.provide = provide,
	.enable = enable,
};
