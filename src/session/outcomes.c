/* Adds up matches and findings. */
#include "session/outcomes.h"

static void add_hint(struct outcomes *outcomes, struct outcome *outcome, const char *text)
{
	vector_each (hint, &outcome->hints)
		if (strcmp(*hint, text) == 0)
			return;
	vector_push(&outcome->hints, arena_string(&outcomes->arena, text));
}

void outcomes_init(struct outcomes *outcomes, const struct probe_requests *requests,
                   const struct builtin_matches *builtins)
{
	*outcomes = (struct outcomes){.items = memory_new(requests->items.count, sizeof(struct outcome)),
	                              .count = requests->items.count};
	vector_each (match, &builtins->items) {
		vector_each (request, &match->requests.items) {
			struct outcome *outcome = &outcomes->items[(*request)->index];
			const struct builtin_probe *probe = &match->probe;

			outcome->match_count++;
			outcome->has_builtin_in_targets |= probe->program->runs_in_targets;
			if (probe->silence && strcmp((*request)->query.function, probe->function) == 0)
				add_hint(outcomes, outcome, probe->silence);
		}
	}
}

static void add_finding(struct outcomes *outcomes, const struct finding *finding, const struct diagnostics *diagnostics)
{
	struct outcome *outcome = &outcomes->items[finding->request->index];

	if (finding->kind == FINDING_NOTICE)
		diagnostics_notice_once(diagnostics, "%s", finding->text);
	else if (finding->kind == FINDING_DEBUG)
		diagnostics_debug(diagnostics, "%s", finding->text);
	else if (finding->kind == FINDING_HINT)
		add_hint(outcomes, outcome, finding->text);
	else if (!outcome->skipped)
		outcome->skipped = arena_string(&outcomes->arena, finding->text);
	outcome->names_hazard |= finding->kind == FINDING_HAZARD;
}

void outcomes_add(struct outcomes *outcomes, const struct file_matches *matches, const struct probe_ids *ids,
                  const struct diagnostics *diagnostics)
{
	struct table counted = {0}; /* a probe can have several sites */

	vector_each (matched, &matches->sites) {
		struct probe_name name = matched_site_name(matches, matched);
		uint32_t id = probe_ids_find(ids, &name)->id;

		vector_each (request, &matched->requests.items) {
			struct outcome *outcome = &outcomes->items[(*request)->index];
			size_t pair[] = {(*request)->index, id};

			outcome->match_count += !table_find(&counted, pair, sizeof(pair));
			table_put(&counted, pair, sizeof(pair));
			outcome->has_site = true;
			outcome->has_site_for_all |= !matches->subject.is_addition;
		}
	}
	table_free(&counted, NULL);
	vector_each (finding, &matches->findings)
		add_finding(outcomes, finding, diagnostics);
}

void outcomes_free(struct outcomes *outcomes)
{
	for (size_t i = 0; i < outcomes->count; i++)
		vector_free(&outcomes->items[i].hints);
	free(outcomes->items);
	arena_free(&outcomes->arena);
}
