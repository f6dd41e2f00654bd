/* Matching and enabling the probes of sdttrace's own providers. */
#include "attach/fixed.h"

/* Made-up timers do not move the ids of static probes, so that -i takes what -l has shown. */
enum {
	FIRST_STATIC_ID = 2000
};

static const struct fixed_provider *const providers[] = {&provider_dtrace, &provider_syscall, &provider_profile};

/* For each kind of firing, which of the engine's extra registers each argument is. */
static const struct {
	uint8_t count;
	uint8_t registers[6];
} arguments[FIRING_COUNT] = {
	[FIRING_SYSCALL_ENTRY] = {6, {0, 1, 2, 3, 4, 5}},
	[FIRING_SYSCALL_RETURN] = {2, {0, 0}},
	[FIRING_PROFILE] = {2, {0, 1}},
	[FIRING_ERROR] = {6, {0, 1, 2, 3, 4, 5}},
};

static bool matches(const struct demand *demand, const struct fixed_probe *probe)
{
	struct probe_name name = {probe->provider->name, "",           probe->names->function,
	                          probe->names->name,    MATCH_NO_PID, NULL};

	if (demand->description->id)
		return demand->description->id == probe->names->id;
	if (match_probe(&demand->query, &name))
		return true;
	name.module = probe->provider->other_module;
	return name.module && strcmp(demand->query.module, name.module) == 0 && match_probe(&demand->query, &name);
}

static void add_match(struct demands *demands, struct demand *demand, struct fixed_probe *probe)
{
	const char *provider = demand_provider(demand);

	vector_push(&probe->demands.items, demand);
	demand->match_count++;
	demand->has_fixed = true;
	if (demand->description->id || strcmp(provider, probe->provider->name) == 0 ||
	    (probe->provider->owns_names && !*provider && demand_is_outright(demand)))
		demand->is_closed = true;
	if (demand->clause->uses_self && probe->firing != FIRING_DIRECT && probe->firing != FIRING_ERROR)
		demands->needs_leaves = true;
}

void fixed_offer(struct fixed_probes *probes, const struct fixed_provider *provider, const char *function,
                 const char *name, enum firing firing, uint64_t period)
{
	struct demands *demands = probes->demands;
	size_t next_id = demands->probes.count;
	struct fixed_probe probe = {
		.provider = provider,
		.names = demands_name_probe(demands, &(struct probe_name){provider->name, "", function, name, 0, NULL}),
		.firing = firing,
		.period = period,
	};

	if (probe.names->id != next_id)
		return;
	vector_each (demand, &demands->items)
		if (matches(demand, &probe))
			add_match(demands, demand, &probe);
	if (probe.demands.items.count)
		vector_push(&probes->items, probe);
}

void fixed_match(struct fixed_probes *probes, struct demands *demands)
{
	*probes = (struct fixed_probes){.demands = demands};
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++)
		providers[i]->provide(probes);
	demands_skip_ids(demands, FIRST_STATIC_ID);
}

bool fixed_has_provider(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++)
		if (strcmp(name, providers[i]->name) == 0)
			return true;
	return false;
}

void fixed_suggest(const struct fixed_probes *probes, const char *provider, struct suggestions *suggestions)
{
	for (size_t id = 1; id < FIRST_STATIC_ID && probes->demands->probes.items[id]; id++) {
		const struct enabled_probe *probe = probes->demands->probes.items[id];

		if (match_name(provider, probe->provider))
			suggestions_offer(suggestions, &(struct probe_name){probe->provider, "", probe->function, probe->name,
			                                                    MATCH_NO_PID, NULL});
	}
}

static int enable(struct fixed_probes *probes, struct fixed_probe *probe, struct error *error)
{
	struct abi_operand operands[ARRAY_SIZE(arguments[0].registers)];
	enum firing like = probe->period ? FIRING_PROFILE : probe->firing; /* a tick has a sample's arguments */
	struct engine_site site = {
		.probe_id = probe->names->id,
		.provider = probe->names->provider,
		.module = probe->names->module,
		.function = probe->names->function,
		.name = probe->names->name,
		.operands = operands,
		.operand_count = arguments[like].count,
	};

	for (uint32_t i = 0; i < site.operand_count; i++)
		operands[i] = (struct abi_operand){
			.kind = ABI_OPERAND_VALUE,
			.size = sizeof(uint64_t),
			.flags = ABI_OPERAND_SIGNED,
			.base = ABI_REGISTER_EXTRA + arguments[like].registers[i],
			.index = ABI_REGISTER_ZERO,
		};
	int64_t cookie = demands_add_site(probes->demands, &probe->demands, probes->engine, site, error);
	if (cookie < 0)
		return (int)cookie;
	probe->cookie = cookie;
	return probe->provider->enable(probes, probe, error);
}

int fixed_enable(struct fixed_probes *probes, struct engine *engine, struct error *error)
{
	probes->engine = engine;
	vector_each (probe, &probes->items)
		if (enable(probes, probe, error) < 0)
			return -error->code;
	return 0;
}

void fixed_free(struct fixed_probes *probes)
{
	vector_each (probe, &probes->items)
		vector_free(&probe->demands.items);
	vector_free(&probes->items);
}
