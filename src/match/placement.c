/* Asks a site's source to place it, and again without a uretprobe if the process cannot bear one. */
#include "match/placement.h"

#include "match/declared.h"

struct placer placer_new(const struct probe_requests *requests, const struct match_subject *subject)
{
	return (struct placer){.requests = requests, .subject = subject, .reader = {.object = subject->object}};
}

void placer_free(struct placer *placer)
{
	code_reader_free(&placer->reader);
}

/* What one source declares of its return probes holds for the uretprobes of all. */
const char *placement_hazard_of(const struct probe_requests *requests, struct object *object)
{
	list_each (provider, requests->program->providers) {
		const struct probe_source *source = probe_sources_find(requests->sources, provider->name);

		list_each (remark, source && source->place_site ? provider->remarks : NULL)
			if (remark->kind == REMARK_HAZARD && probe_patterns_match(remark->probes, "return") &&
			    conditions_hold(remark, object, NULL))
				return remark->text;
	}
	return NULL;
}

static const char *judge_process(const struct placer *placer)
{
	const struct match_subject *subject = placer->subject;
	const char *hazard = placement_hazard_of(placer->requests, subject->object);

	for (size_t i = 0; !hazard && subject->neighbours && i < subject->neighbours->objects.count; i++)
		hazard = placement_hazard_of(placer->requests, subject->neighbours->objects.items[i]);
	if (hazard || subject->pid)
		return hazard;
	return "without -p or -c it is not known whether the processes that map the file can bear a uretprobe";
}

/* Judging reads the symbols of every file, so it waits until a site needs it. */
static const char *uretprobe_hazard(struct placer *placer, const struct site *site)
{
	if (placer->requests->settings->destructive)
		return NULL;
	if (!placer->is_judged)
		placer->hazard = judge_process(placer);
	placer->is_judged = true;
	return placer->hazard ? placer->hazard : site->uretprobe_hazard;
}

static bool has_uretprobe(const struct site_list *list)
{
	vector_each (site, &list->sites)
		if (site->kind == SITE_URETPROBE)
			return true;
	return false;
}

static bool fires_early(const struct site_list *list)
{
	vector_each (site, &list->sites)
		if (site->jump.flags & ABI_JUMP_IS_EARLY)
			return true;
	return false;
}

struct placement placer_place(struct placer *placer, const struct site *site, struct arena *arena)
{
	const struct probe_source *source = probe_sources_find(placer->requests->sources, site->provider);
	struct site_list list = {.arena = *arena};
	struct placement placement = {.problem =
	                                  source->place_site(&placer->reader, site, !site->uretprobe_problem, &list)};
	const char *hazard = has_uretprobe(&list) ? uretprobe_hazard(placer, site) : NULL;
	const char *obstacle = site->uretprobe_problem;

	if (hazard) {
		list.sites.count = 0;
		placement.problem = source->place_site(&placer->reader, site, false, &list);
		obstacle = arena_format(&list.arena, "%s; " TAKE_THE_RISK, hazard);
	}
	if (placement.problem && obstacle)
		placement.problem =
			arena_format(&list.arena, "%s, so it needs a uretprobe\n  but %s", placement.problem, obstacle);
	if (fires_early(&list))
		placement.warning = arena_format(
			&list.arena,
			"at a tail call that cannot be followed, the return is seen before the callee runs, and has no result\n"
			"  a uretprobe would wait for it, but %s",
			obstacle ? obstacle : "a loop starts at the function's first instruction");
	vector_each (placed, &list.sites)
		vector_push(&placement.sites, *placed);
	vector_free(&list.sites);
	*arena = list.arena;
	return placement;
}
