/* Composes the notices about probes that stay silent, and about processes that are left out. */
#include "process/proc_status.h"
#include "provider/lacking.h"
#include "session/explain.h"
#include "session/scripts.h"

#define CHILDREN_LEFT_OUT "child processes were started, and were not traced; --children adds them"

enum {
	MAX_CHILDREN_EXAMINED = 32,
	MAX_SILENCES_TOLD = 10
};

/* Whether some probe would fire in any program: a system call's, a sample, or one on a function, which may be libc's.
 */
static bool has_probes_for_any_program(const struct match_set *matches)
{
	vector_each (request, &matches->requests.items)
		if (!request->description->is_optional && (matches->outcomes.items[request->index].has_builtin_in_targets ||
		                                           query_named_source(&request->query, matches->requests.sources)))
			return true;
	return false;
}

static bool shares_probes(const struct enabler *enabler, pid_t child)
{
	struct object_list list = {0};
	struct error ignored;
	bool shares = false;

	process_find_objects(enabler->catalog, child, &list, &ignored);
	table_each (entry, &enabler->matches->files) {
		const struct file_matches *matches = ((const struct matched_file *)entry->value)->matches;

		vector_each (object, &list.objects)
			shares |= *object == matches->subject.object && matches->sites.count;
	}
	vector_free(&list.objects);
	return shares;
}

void explain_children(const struct enabler *enabler)
{
	struct pid_list family = {0};

	if (enabler->coverage.scope != TARGET_PROCESSES || !targets_request(enabler->targets)->pid_count)
		return;
	coverage_list(&enabler->coverage, enabler->targets, enabler->tracker, &family);
	size_t first = family.pids.count;
	process_add_descendants(&family);
	for (size_t i = first; i < family.pids.count && i < first + MAX_CHILDREN_EXAMINED; i++) {
		if (has_probes_for_any_program(enabler->matches) || shares_probes(enabler, family.pids.items[i])) {
			diagnostics_notice(
				enabler->diagnostics,
				"child processes such as pid %d have the same probes, and are not traced; --children adds them",
				family.pids.items[i]);
			break;
		}
	}
	vector_free(&family.pids);
}

static const struct script *ready_made_script_of(const struct sources *sources, const struct probe_request *request)
{
	return scripts_owning(sources->list.items[request->clause->source].file.name);
}

/* BEGIN, END, ERROR and ticks are the tracer's own, so their silence needs no explaining. */
static bool is_about_targets(const struct probe_request *request, const struct outcome *outcome)
{
	if (request->description->is_optional)
		return false;
	return outcome->match_count ? outcome->has_site || outcome->has_builtin_in_targets
	                            : !providers_refuse(request->description, NULL);
}

static void add_hints(struct buffer *text, const struct outcome *outcome)
{
	vector_each (hint, &outcome->hints)
		if (!strstr(buffer_text(text), *hint))
			buffer_format(text, "\n  %s", *hint);
}

static void tell_silence(const struct diagnostics *diagnostics, const struct probe_request *request,
                         const struct outcome *outcome)
{
	struct buffer text = {0};

	buffer_format(&text, "%s %s", request->description->text,
	              outcome->match_count ? "was attached, but never fired" : "never matched a probe");
	add_hints(&text, outcome);
	diagnostics_notice_once(diagnostics, "%s", buffer_text(&text));
	buffer_free(&text);
}

/* The user has not named its probes, and some are there for rare events. So only the silence of all is worth telling.
 * Returns whether it was told. */
static bool tell_silent_script(const struct enabler *enabler, uint32_t source, const char *name, const bool *has_fired)
{
	struct buffer hints = {0};
	bool is_silent = true, has_match = false;

	vector_each (request, &enabler->matches->requests.items) {
		const struct outcome *outcome = &enabler->matches->outcomes.items[request->index];

		if (request->clause->source != source || !is_about_targets(request, outcome))
			continue;
		is_silent &= !has_fired[request->index];
		has_match |= outcome->match_count > 0;
		add_hints(&hints, outcome);
	}
	if (is_silent)
		diagnostics_notice_once(enabler->diagnostics, "the probes of %s %s%s", name,
		                        has_match ? "were attached, but never fired" : "were never found", buffer_text(&hints));
	buffer_free(&hints);
	return is_silent;
}

/* Returns whether there was any. */
static bool tell_silences(const struct enabler *enabler, const struct sources *sources, const bool *has_fired)
{
	size_t count = 0;
	bool has_silent_script = false;

	vector_each (request, &enabler->matches->requests.items) {
		const struct outcome *outcome = &enabler->matches->outcomes.items[request->index];
		const struct script *script = ready_made_script_of(sources, request);

		if (has_fired[request->index] || !is_about_targets(request, outcome))
			continue;
		if (script)
			has_silent_script |= tell_silent_script(enabler, request->clause->source, script->name, has_fired);
		else if (count++ < MAX_SILENCES_TOLD || outcome->hints.count)
			tell_silence(enabler->diagnostics, request, outcome);
	}
	if (count > MAX_SILENCES_TOLD)
		diagnostics_notice(enabler->diagnostics, "in all, %zu descriptions never fired", count);
	return count || has_silent_script;
}

int explain_results(const struct enabler *enabler, const struct sources *sources, const bool *has_fired,
                    struct error *error)
{
	bool has_left_out_children = enabler->coverage.scope == TARGET_PROCESSES && tracker_fork_count(enabler->tracker);

	if (explain_unmatched(enabler, false, error) < 0)
		return has_left_out_children ? error_append(error, "\n  " CHILDREN_LEFT_OUT) : -error->code;

	/* A child that runs another program, as a runtime's helpers do, is unlikely to have its static probes. */
	bool may_have_missed =
		tell_silences(enabler, sources, has_fired) || has_probes_for_any_program(enabler->matches) ||
		(requests_want_files(&enabler->matches->requests) && tracker_has_left_out_namesakes(enabler->tracker));

	if (has_left_out_children && may_have_missed)
		diagnostics_notice(enabler->diagnostics, CHILDREN_LEFT_OUT);
	return 0;
}
