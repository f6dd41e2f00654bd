/* Composes the notices about probes that stay silent, and about processes that are left out. */
#include "process/proc_status.h"
#include "provider/providers.h"
#include "session/explain.h"

#define CHILDREN_LEFT_OUT "child processes were started, and were not traced; --children adds them"

enum {
	MAX_CHILDREN_EXAMINED = 32,
	MAX_SILENCES_TOLD = 10
};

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

	if (enabler->coverage.scope != TARGET_PROCESSES || !targets_request(enabler->targets)->pid_count ||
	    !enabler->matches->files.count)
		return;
	coverage_list(&enabler->coverage, enabler->targets, enabler->tracker, &family);
	size_t first = family.pids.count;
	process_add_descendants(&family);
	for (size_t i = first; i < family.pids.count && i < first + MAX_CHILDREN_EXAMINED; i++) {
		if (shares_probes(enabler, family.pids.items[i])) {
			diagnostics_notice(
				enabler->diagnostics,
				"child processes such as pid %d have the same probes, and are not traced; --children adds them",
				family.pids.items[i]);
			break;
		}
	}
	vector_free(&family.pids);
}

static void tell_silence(const struct diagnostics *diagnostics, const struct probe_request *request,
                         const struct outcome *outcome)
{
	struct buffer text = {0};

	buffer_format(&text, "%s %s", request->description->text,
	              outcome->match_count ? "was attached, but never fired" : "never matched a probe");
	vector_each (hint, &outcome->hints)
		buffer_format(&text, "\n  %s", *hint);
	diagnostics_notice_once(diagnostics, "%s", buffer_text(&text));
	buffer_free(&text);
}

int explain_results(const struct enabler *enabler, const bool *has_fired, struct error *error)
{
	bool has_left_out_children = enabler->coverage.scope == TARGET_PROCESSES && tracker_fork_count(enabler->tracker);
	size_t count = 0;

	if (explain_unmatched(enabler, false, error) < 0)
		return has_left_out_children ? error_append(error, "\n  " CHILDREN_LEFT_OUT) : -error->code;
	vector_each (request, &enabler->matches->requests.items) {
		const struct outcome *outcome = &enabler->matches->outcomes.items[request->index];
		bool is_silent = outcome->match_count ? outcome->has_site && !outcome->has_builtin && !has_fired[request->index]
		                                      : !providers_lack(match_query_provider(&request->query));

		if (is_silent && (count++ < MAX_SILENCES_TOLD || outcome->hints.count))
			tell_silence(enabler->diagnostics, request, outcome);
	}
	if (count > MAX_SILENCES_TOLD)
		diagnostics_notice(enabler->diagnostics, "in all, %zu descriptions never fired", count);
	if (count && has_left_out_children)
		diagnostics_notice(enabler->diagnostics, CHILDREN_LEFT_OUT);
	return 0;
}
