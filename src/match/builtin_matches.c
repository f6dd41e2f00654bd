/* Puts each request to each probe that a source lists. */
#include "match/builtin_matches.h"

#include "util/table.h"

struct probe_name builtin_name(const struct probe_source *source, const struct builtin_probe *probe)
{
	return (struct probe_name){probe->provider ? probe->provider : source->name,
	                           probe->module ? probe->module : "",
	                           probe->function,
	                           probe->name,
	                           MATCH_NO_PID,
	                           NULL,
	                           0};
}

bool builtin_covers(const struct probe_query *query, const struct probe_source *source,
                    const struct builtin_probe *probe)
{
	struct probe_name name = builtin_name(source, probe);

	if (probe->provider && strcmp(match_query_provider(query), probe->provider) != 0)
		return false;
	if (match_probe(query, &name))
		return true;
	name.module = probe->provider ? "vmlinux" : source->other_module;
	return name.module && strcmp(query->module, name.module) == 0 && match_probe(query, &name);
}

bool probe_search_names(const struct probe_search *search, const char *provider)
{
	for (size_t i = 0; i < search->query_count; i++)
		if (strcmp(match_query_provider(&search->queries[i]), provider) == 0)
			return true;
	return false;
}

bool probe_search_wants(const struct probe_search *search, const struct builtin_probe *probe)
{
	for (size_t i = 0; i < search->query_count; i++)
		if (builtin_covers(&search->queries[i], NULL, probe))
			return true;
	return false;
}

struct listing {
	struct builtin_matches *matches;
	const struct probe_source *source;
	struct table listed; /* of this source: provider, function and name */
};

static void add_once(void *context, const struct builtin_probe *probe)
{
	struct listing *listing = context;
	char *key = memory_format("%s:%s:%s", probe->provider ? probe->provider : "", probe->function, probe->name);
	struct builtin_match match = {.id = (uint32_t)listing->matches->items.count + 1, listing->source, *probe};

	if (!table_find(&listing->listed, key, strlen(key)))
		vector_push(&listing->matches->items, match);
	table_put(&listing->listed, key, strlen(key));
	free(key);
}

static void list_source(struct builtin_matches *matches, const struct probe_source *source,
                        const struct probe_search *search)
{
	struct listing listing = {.matches = matches, .source = source};

	if (source->list_probes)
		source->list_probes(add_once, &listing);
	if (source->search_probes && search->kernel)
		source->search_probes(search, add_once, &listing);
	for (size_t i = 0; source->make_up_probe && i < search->query_count; i++)
		source->make_up_probe(&search->queries[i], add_once, &listing);
	table_free(&listing.listed, NULL);
}

static void add_requests(struct builtin_match *match, const struct probe_requests *requests,
                         const struct probe_search *search)
{
	bool shows_arguments = false;

	vector_each (request, &requests->items) {
		uint32_t id = request->description->id;

		if (id ? id != match->id : !builtin_covers(&request->query, match->source, &match->probe))
			continue;
		vector_push(&match->requests.items, request);
		shows_arguments |= !request->clause->has_body || requests->purpose == MATCH_TO_LIST;
	}
	if (shows_arguments && match->source->declare && search->kernel)
		match->probe.declaration = match->source->declare(search, &match->probe);
}

void builtin_matches_init(struct builtin_matches *matches, const struct probe_requests *requests)
{
	struct probe_query *queries = memory_new(requests->items.count, sizeof(*queries));
	struct probe_search search = {requests->sources->kernel, requests->program, queries, requests->items.count,
	                              &matches->arena};

	*matches = (struct builtin_matches){0};
	vector_each (request, &requests->items)
		queries[request->index] = request->query;
	for (size_t i = 0; i < requests->sources->count; i++)
		list_source(matches, requests->sources->items[i], &search);
	vector_each (match, &matches->items)
		add_requests(match, requests, &search);
	free(queries);
}

void builtin_matches_free(struct builtin_matches *matches)
{
	vector_each (match, &matches->items)
		vector_free(&match->requests.items);
	vector_free(&matches->items);
	arena_free(&matches->arena);
}

struct classification {
	struct probe_query query;
	const struct probe_source *source;
	enum description_kind kind;
};

static void classify_by(void *context, const struct builtin_probe *probe)
{
	struct classification *so_far = context;

	if (so_far->kind != DESCRIPTION_BUILTIN && builtin_covers(&so_far->query, so_far->source, probe))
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

		if (!source->name)
			continue;
		if (source->search_probes && strcmp(provider, source->name) == 0)
			return DESCRIPTION_BUILTIN;
		if (!source->list_probes || (strcmp(provider, source->name) != 0 && !is_own_name))
			continue;
		source->list_probes(classify_by, &so_far);
		if (source->make_up_probe)
			source->make_up_probe(&so_far.query, classify_by, &so_far);
	}
	return so_far.kind;
}
