/* Decides which files get function and lock probes, and keeps out those that could crash a process. */
#include "attach/calls.h"

#include "elf/symbols.h"
#include "provider/functions.h"
#include "provider/plockstat.h"

static bool is_wanted(const struct demands *demands, const char *provider, const struct object *object)
{
	vector_each (demand, &demands->items)
		if (match_names_provider(&demand->query, provider) && (!object || match_module(demand->query.module, object)))
			return true;
	return false;
}

bool calls_want_locks(const struct demands *demands)
{
	return is_wanted(demands, LOCKS_PROVIDER, NULL);
}

bool calls_are_wanted(const struct demands *demands)
{
	return is_wanted(demands, FUNCTIONS_PROVIDER, NULL) || calls_want_locks(demands);
}

void calls_prepare(const struct demands *demands, struct object *object)
{
	if (is_wanted(demands, FUNCTIONS_PROVIDER, object))
		functions_read_sites(object);
	if (is_wanted(demands, LOCKS_PROVIDER, object))
		locks_read_sites(object);
}

static bool names_function(const struct demand *demand)
{
	const char *function = demand->query.function;

	return !demand->query.has_two_fields && *function && !strpbrk(function, "*?[");
}

bool calls_admit(struct demands *demands, struct demand *demand, const struct object *object, const struct site *site)
{
	const char *hazard = site->hazard;

	if (!hazard && site->kind == SITE_RETURN && features_return_probes_meet_seccomp())
		hazard = "on this kernel a return probe makes a system call, for which a seccomp filter may kill the process";

	bool is_guarded = hazard && !demands->settings->destructive && !demands->is_listing;

	if (!site->problem && !is_guarded)
		return true;

	const char *reason = site->problem ? site->problem : hazard;
	const char *remedy = site->problem ? "" : "; to take that risk, give -w";

	if (!demand->skipped)
		demand->skipped =
			arena_format(&demands->arena, "%s:%s:%s: %s%s", object->name, site->function, site->name, reason, remedy);
	if (names_function(demand))
		demands_say_once(demands, "skipping %s:%s:%s: %s%s", object->name, site->function, site->name, reason, remedy);
	else
		demands_say_once(demands, "skipping some %s probes in %s: %s%s", site->name, object->name, reason, remedy);
	return false;
}

bool calls_explain(const struct demand *demand, bool lacks_target, const struct object_list *files, struct error *error)
{
	if (!match_names_provider(&demand->query, FUNCTIONS_PROVIDER) &&
	    !match_names_provider(&demand->query, LOCKS_PROVIDER))
		return false;
	if (lacks_target) {
		error_append(error, "\n  this provider needs a target: give -p, -c, --cgroup or --file");
		return true;
	}
	vector_each (file, &files->objects)
		if ((*file)->is_program && !demand->skipped && object_symbols(*file)->is_stripped)
			error_append(error, "\n  %s is stripped: without its debug file, only exported functions are known",
			             (*file)->path);
	return true;
}
