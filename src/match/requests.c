/* Makes requests of a program's descriptions, and answers what they are after. */
#include "match/requests.h"

const struct description description_of_everything = {
	.text = ":::", .provider = "", .module = "", .function = "", .name = ""};

struct probe_query query_of(const struct description *description)
{
	return (struct probe_query){description->provider, description->module, description->function, description->name,
	                            description->is_pair};
}

static void add_request(struct probe_requests *requests, const struct clause *clause,
                        const struct description *description)
{
	struct probe_request request = {requests->items.count, description, clause, query_of(description), false};

	vector_push(&requests->items, request);
}

void requests_init(struct probe_requests *requests, const struct program *program, const struct settings *settings,
                   const struct probe_sources *sources, enum match_purpose purpose)
{
	static const struct clause no_clause = {0};

	*requests =
		(struct probe_requests){.program = program, .settings = settings, .sources = sources, .purpose = purpose};
	list_each (clause, program->clauses)
		list_each (description, clause->descriptions)
			add_request(requests, clause, description);
	if (purpose == MATCH_TO_LIST && !program->clauses)
		add_request(requests, &no_clause, &description_of_everything);
}

void requests_free(struct probe_requests *requests)
{
	vector_free(&requests->items);
}

bool requests_want_files(const struct probe_requests *requests)
{
	vector_each (request, &requests->items)
		if (request_is_open(request))
			return true;
	return false;
}

bool requests_want_source(const struct probe_requests *requests, const struct probe_source *source,
                          const struct object *object)
{
	if (!source->list_sites || !source->name)
		return source->list_sites && requests_want_files(requests);
	vector_each (request, &requests->items)
		if (match_names_provider(&request->query, source->name) &&
		    (!object || match_module(request->query.module, object)))
			return true;
	return false;
}

const struct probe_source *query_named_source(const struct probe_query *query, const struct probe_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++) {
		const struct probe_source *source = sources->items[i];

		if (source->list_sites && source->name && match_names_provider(query, source->name))
			return source;
	}
	return NULL;
}

bool requests_want_functions(const struct probe_requests *requests)
{
	vector_each (request, &requests->items)
		if (query_named_source(&request->query, requests->sources))
			return true;
	return false;
}

bool request_has_literal_name(const struct probe_request *request)
{
	return request->description->id || match_is_literal(request->query.name);
}

const struct description **request_list_by_clause(const struct request_list *list, const struct program *program)
{
	const struct description **clauses = memory_new(program->clause_count, sizeof(const struct description *));

	vector_each (request, &list->items)
		if (!clauses[(*request)->clause->index])
			clauses[(*request)->clause->index] = (*request)->description;
	return clauses;
}
