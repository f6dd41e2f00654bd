/* Puts each description to each site of a file, and applies what the provider's declarations say. */
#include "match/file_matches.h"

#include <errno.h>

#include "attach/calls.h"
#include "match/conditions.h"
#include "provider/plockstat.h"

struct ends_key {
	const struct provider *provider;
	int64_t pid;
};

/* The state of one selection_choose(). */
struct chooser {
	struct selection *selection;
	struct demands *demands;
	struct table counted; /* pairs of description and probe */
	struct table judged;  /* remark -> itself if it holds, else NULL */
};

static const struct provider *provider_of(const struct demands *demands, const struct site *site)
{
	return provider_find(demands->program->providers, site->provider);
}

static const struct enabled_probe *name_site(const struct selection *selection, struct demands *demands,
                                             const struct site *site)
{
	const struct object *object = selection->object;

	return demands_name_probe(demands, &(struct probe_name){site->provider, object->name, site->function, site->name,
	                                                        selection->pid, object});
}

static bool covers(const struct demand *demand, const struct provider *provider, const struct object *object,
                   const struct site *site, pid_t pid)
{
	bool is_covered = match_site(&demand->query, object, site, pid);

	list_each (alias, provider && !is_covered ? provider->aliases : NULL) {
		struct probe_query query = demand->query;
		char *name = probe_alias_expand(alias, query.name);

		query.name = name;
		is_covered |= name && match_site(&query, object, site, pid);
		free(name);
	}
	return is_covered;
}

static bool wants(const struct chooser *chooser, const struct demand *demand, const struct chosen_site *chosen)
{
	const struct selection *selection = chooser->selection;
	const struct provider *provider = provider_of(chooser->demands, chosen->site);

	if (demand->is_closed)
		return false;
	if (demand->description->id)
		return demand->description->id == chosen->names->id;
	return covers(demand, provider, selection->object, chosen->site, selection->pid) &&
	       !(selection->is_addition && covers(demand, provider, selection->object, chosen->site, MATCH_NO_PID));
}

/* Whether the remark is about that probe, or about a gate that is raised for it. */
static bool is_about(const struct remark *remark, const struct provider *provider, const char *probe)
{
	list_each (gate, provider->gates)
		if (probe_patterns_match(gate->probes, probe) && probe_patterns_match(remark->probes, gate->gate))
			return true;
	return probe_patterns_match(remark->probes, probe);
}

const struct remark *selection_find_hazard(const struct selection *selection, const struct demands *demands,
                                           const struct site *site)
{
	const struct provider *provider = provider_of(demands, site);

	list_each (remark, provider ? provider->remarks : NULL)
		if (remark->kind == REMARK_HAZARD && is_about(remark, provider, site->name) &&
		    conditions_hold(remark, selection->object, selection->pid))
			return remark;
	return NULL;
}

static bool may_enable(struct chooser *chooser, struct demand *demand, const struct site *site)
{
	struct demands *demands = chooser->demands;
	const struct remark *hazard = demands->is_listing ? NULL : selection_find_hazard(chooser->selection, demands, site);
	bool is_outright = demand_is_outright(demand);

	if (!hazard || (is_outright && demands->settings->destructive))
		return true;
	char *text =
		memory_format("%s:::%s in %s: %s", site->provider, site->name, chooser->selection->object->path, hazard->text);
	if (!demand->skipped)
		demand->skipped = arena_string(&demands->arena, text);
	if (is_outright && chooser->selection->pid)
		demand->names_hazard = true;
	else
		demands_say_once(demands, "skipping %s\n  to enable it anyway, name it outright and give -w", text);
	free(text);
	return false;
}

static bool judge(struct chooser *chooser, const struct remark *remark)
{
	uintptr_t key = (uintptr_t)remark;

	if (!table_find(&chooser->judged, &key, sizeof(key)))
		table_put(&chooser->judged, &key, sizeof(key))->value =
			conditions_hold(remark, chooser->selection->object, chooser->selection->pid) ? (void *)remark : NULL;
	return table_get(&chooser->judged, &key, sizeof(key)) != NULL;
}

static void add_hint(struct demand *demand, const char *text)
{
	vector_each (hint, &demand->hints)
		if (*hint == text)
			return;
	vector_push(&demand->hints, text);
}

/* Conditions are judged now, since the process may be gone when the hints are wanted. */
static void apply_remarks(struct chooser *chooser, struct demand *demand, const struct chosen_site *chosen)
{
	const struct provider *provider = provider_of(chooser->demands, chosen->site);

	list_each (remark, provider ? provider->remarks : NULL) {
		if ((remark->kind != REMARK_WARNING && remark->kind != REMARK_HINT) ||
		    !probe_patterns_match(remark->probes, chosen->site->name) || !judge(chooser, remark))
			continue;
		if (remark->kind == REMARK_HINT)
			add_hint(demand, remark->text);
		else
			demands_say_once(chooser->demands, "warning: %s: %s", chosen->names->provider, remark->text);
	}
}

static void note_entities(const struct chooser *chooser, const struct demand *demand, const struct chosen_site *chosen)
{
	struct ends_key key = {provider_of(chooser->demands, chosen->site), chooser->selection->pid};

	if (demand->clause->uses_self && chosen->rule)
		table_put(&chooser->demands->needs_ends, &key, sizeof(key));
	else if (demand->clause->uses_self)
		chooser->demands->needs_leaves = true;
}

static void add_demand(struct chooser *chooser, struct demand *demand, struct chosen_site *chosen)
{
	uintptr_t pair[] = {(uintptr_t)demand, chosen->names->id};

	vector_push(&chosen->demands.items, demand);
	demand->is_for_pid = chooser->selection->is_addition && (demand->is_for_pid || !demand->has_site);
	demand->has_site = true;
	if (table_find(&chooser->counted, pair, sizeof(pair)))
		return;
	table_put(&chooser->counted, pair, sizeof(pair));
	demand->match_count++;
	apply_remarks(chooser, demand, chosen);
	note_entities(chooser, demand, chosen);
}

static void add_gate(struct selection *selection, uint64_t semaphore_offset)
{
	vector_each (gate, &selection->gates)
		if (*gate == semaphore_offset)
			return;
	vector_push(&selection->gates, semaphore_offset);
}

static void add_site(struct selection *selection, const struct provider *provider, struct chosen_site chosen)
{
	vector_push(&selection->sites, chosen);
	list_each (gate, provider ? provider->gates : NULL) {
		if (!probe_patterns_match(gate->probes, chosen.site->name))
			continue;
		vector_each (site, &selection->object->sites)
			if (site->semaphore_offset && strcmp(site->provider, chosen.site->provider) == 0 &&
			    match_name(gate->gate, site->name))
				add_gate(selection, site->semaphore_offset);
	}
}

static struct chosen_site describe_site(const struct selection *selection, struct demands *demands,
                                        const struct site *site)
{
	const struct provider *provider = demands->program->may_meet_entities ? provider_of(demands, site) : NULL;
	struct chosen_site chosen = {
		.site = site,
		.names = name_site(selection, demands, site),
		.rule = provider_find_entity_rule(provider, site->name),
	};

	list_each (rule, provider ? provider->entity_rules : NULL)
		chosen.lingers |= rule->role == ENTITY_ENDS && rule->lingers;
	return chosen;
}

static int check_arguments(const struct selection *selection, const struct chosen_site *chosen, struct error *error)
{
	const struct site *site = chosen->site;

	vector_each (demand, &chosen->demands.items) {
		for (uint32_t i = 0; i < site->argument_count; i++)
			if (site->arguments[i].problem && ((*demand)->clause->arguments_read >> i & 1))
				return source_error(error, (*demand)->description->position, "D_ARGS_UNREADABLE",
				                    "this clause reads arg%u, which cannot be read at %s:%s:%s:%s (%s): %s", i,
				                    chosen->names->provider, selection->object->name, site->function, site->name,
				                    site->arguments[i].text, site->arguments[i].problem);
	}
	return 0;
}

static void report_dead_sites(const struct selection *selection, struct demands *demands)
{
	vector_each (site, &selection->object->dead_sites) {
		vector_each (demand, &demands->items)
			if (!demand->is_closed && !demand->description->id && !selection->is_addition &&
			    match_site(&demand->query, selection->object, site, selection->pid))
				demands_say_once(demands, "skipping a site of %s:::%s in %s: %s", site->provider, site->name,
				                 selection->object->path, site->problem);
	}
}

static bool wants_call(const struct chooser *chooser, const struct demand *demand, const struct site *site)
{
	return !demand->description->id && wants(chooser, demand, &(struct chosen_site){.site = site});
}

/* There are very many, so only those that are chosen get an id. */
static void choose_call(struct chooser *chooser, const struct site *site, bool keeps_books)
{
	struct chosen_site chosen = {.site = site};

	vector_each (demand, &chooser->demands->items) {
		if (!wants_call(chooser, demand, site) ||
		    !calls_admit(chooser->demands, demand, chooser->selection->object, site))
			continue;
		chosen.names = name_site(chooser->selection, chooser->demands, site);
		add_demand(chooser, demand, &chosen);
	}
	if (keeps_books && !chosen.names)
		chosen.names = name_site(chooser->selection, chooser->demands, site);
	if (chosen.names)
		vector_push(&chooser->selection->sites, chosen);
}

static bool wants_lock_function(const struct chooser *chooser, uint64_t offset)
{
	vector_each (site, &chooser->selection->object->lock_sites)
		vector_each (demand, &chooser->demands->items)
			if (site->offset == offset && wants_call(chooser, demand, site))
				return true;
	return false;
}

static void choose_calls(struct chooser *chooser)
{
	struct object *object = chooser->selection->object;

	calls_prepare(chooser->demands, object);
	vector_each (site, &object->function_sites)
		choose_call(chooser, site, false);
	vector_each (site, &object->lock_sites)
		if (wants_lock_function(chooser, site->offset))
			choose_call(chooser, site, !chooser->demands->is_listing && locks_site_keeps_books(site));
}

int selection_choose(struct selection *selection, struct demands *demands, struct error *error)
{
	struct chooser chooser = {.selection = selection, .demands = demands};

	vector_each (site, &selection->object->sites) {
		struct chosen_site chosen = describe_site(selection, demands, site);

		vector_each (demand, &demands->items)
			if (wants(&chooser, demand, &chosen) && may_enable(&chooser, demand, site))
				add_demand(&chooser, demand, &chosen);
		if (chosen.demands.items.count)
			add_site(selection, provider_of(demands, site), chosen);
	}
	if (selection->takes_calls)
		choose_calls(&chooser);
	table_free(&chooser.counted, NULL);
	table_free(&chooser.judged, NULL);
	report_dead_sites(selection, demands);
	vector_each (chosen, &selection->sites)
		if (!demands->is_listing && check_arguments(selection, chosen, error) < 0)
			return -error->code;
	return 0;
}

static bool is_chosen(const struct selection *selection, const struct site *site)
{
	vector_each (chosen, &selection->sites)
		if (chosen->site == site)
			return true;
	return false;
}

/* A description that has matched nothing yet may still meet a probe that names no entity. */
static bool needs_leaves(const struct demands *demands)
{
	vector_each (demand, &demands->items)
		if (demand->clause->uses_self && !demand->match_count)
			return true;
	return demands->needs_leaves;
}

void selection_add_bookkeeping(struct selection *selection, struct demands *demands)
{
	bool wants_leaves = needs_leaves(demands);

	vector_each (site, &selection->object->sites) {
		struct ends_key key = {provider_of(demands, site), selection->pid};

		if (!table_find(&demands->needs_ends, &key, sizeof(key)))
			continue;
		struct chosen_site chosen = describe_site(selection, demands, site);
		bool is_needed =
			chosen.rule && (chosen.rule->role == ENTITY_ENDS || (chosen.rule->role == ENTITY_LEAVES && wants_leaves));
		if (is_needed && !is_chosen(selection, site) && !selection_find_hazard(selection, demands, site))
			add_site(selection, key.provider, chosen);
	}
}

void selection_free(struct selection *selection)
{
	vector_each (chosen, &selection->sites)
		vector_free(&chosen->demands.items);
	vector_free(&selection->sites);
	vector_free(&selection->gates);
}
