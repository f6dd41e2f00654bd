/* Puts each request to each probe that a source lists. */
#include "match/builtin_matches.h"

#include "util/table.h"

struct probe_name builtin_name(const struct probe_source *source, const struct builtin_probe *probe)
{
	return (struct probe_name){source->name, "", probe->function, probe->name, MATCH_NO_PID, NULL, 0};
}

static bool covers(const struct probe_query *query, const struct probe_source *source,
                   const struct builtin_probe *probe)
{
	struct probe_name name = builtin_name(source, probe);

	if (match_probe(query, &name))
		return true;
	name.module = source->other_module;
	return name.module && strcmp(query->module, name.module) == 0 && match_probe(query, &name);
}

struct listing {
	struct builtin_matches *matches;
	const struct probe_source *source;
	struct table listed; /* of this source: function and name */
};

static void add_once(void *context, const struct builtin_probe *probe)
{
	struct listing *listing = context;
	char *key = memory_format("%s:%s", probe->function, probe->name);
	struct builtin_match match = {.id = (uint32_t)listing->matches->items.count + 1, listing->source, *probe};

	if (!table_find(&listing->listed, key, strlen(key)))
		vector_push(&listing->matches->items, match);
	table_put(&listing->listed, key, strlen(key));
	free(key);
}

static void list_source(struct builtin_matches *matches, const struct probe_source *source,
                        const struct probe_requests *requests)
{
	struct listing listing = {.matches = matches, .source = source};

	source->list_probes(add_once, &listing);
	vector_each (request, &requests->items)
		if (source->make_up_probe)
			source->make_up_probe(&request->query, add_once, &listing);
	table_free(&listing.listed, NULL);
}

void builtin_matches_init(struct builtin_matches *matches, const struct probe_requests *requests)
{
	*matches = (struct builtin_matches){0};
	for (size_t i = 0; i < requests->sources->count; i++)
		if (requests->sources->items[i]->list_probes)
			list_source(matches, requests->sources->items[i], requests);
	vector_each (match, &matches->items) {
		vector_each (request, &requests->items) {
			uint32_t id = request->description->id;

			if (id ? id == match->id : covers(&request->query, match->source, &match->probe))
				vector_push(&match->requests.items, request);
		}
	}
}

void builtin_matches_free(struct builtin_matches *matches)
{
	vector_each (match, &matches->items)
		vector_free(&match->requests.items);
	vector_free(&matches->items);
}

struct classification {
	struct probe_query query;
	const struct probe_source *source;
	enum description_kind kind;
};

static void classify_by(void *context, const struct builtin_probe *probe)
{
	struct classification *so_far = context;

	if (so_far->kind != DESCRIPTION_BUILTIN && covers(&so_far->query, so_far->source, probe))
		so_far->kind = probe->refuses_args ? DESCRIPTION_BUILTIN_WITHOUT_ARGS : DESCRIPTION_BUILTIN;
}

enum description_kind builtin_classify(const struct probe_sources *sources, const struct description *description)
{
	struct classification so_far = {query_of(description), NULL, DESCRIPTION_OPEN};
	const char *provider = match_query_provider(&so_far.query);

	if (description->id)
		return description->id < FIRST_FILE_PROBE_ID ? DESCRIPTION_BUILTIN : DESCRIPTION_OPEN;
	for (size_t i = 0; i < sources->count; i++) {
		const struct probe_source *source = so_far.source = sources->items[i];
		bool is_own_name = source->owns_names && !*provider && match_is_literal(description->name);

		if (!source->list_probes || (strcmp(provider, source->name) != 0 && !is_own_name))
			continue;
		source->list_probes(classify_by, &so_far);
		if (source->make_up_probe)
			source->make_up_probe(&so_far.query, classify_by, &so_far);
	}
	return so_far.kind;
}
