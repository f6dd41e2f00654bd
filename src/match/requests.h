/* What a program asks for: one request for each probe description. Nothing here changes once a file has been matched.
 */
#pragma once

#include "lang/tree.h"
#include "match/source.h"
#include "util/settings.h"

struct probe_request {
	size_t index; /* among all requests, in source order */
	const struct description *description;
	const struct clause *clause;
	struct probe_query query;
	bool fires_in_tracer; /* it is only about BEGIN, END, ERROR or a tick */
};

struct request_list {
	VECTOR(const struct probe_request *) items; /* in source order */
};

enum match_purpose {
	MATCH_TO_ENABLE,
	MATCH_TO_LIST, /* nothing is left out or refused, and a program with no clause asks for everything */
};

struct probe_requests {
	const struct program *program;
	const struct settings *settings;
	const struct probe_sources *sources;
	enum match_purpose purpose;
	bool records_entities; /* the output shows the entity of each record */
	VECTOR(struct probe_request) items;
};

/* What `-l` alone asks for. */
extern const struct description description_of_everything;

/* Borrows all three. */
void requests_init(struct probe_requests *requests, const struct program *program, const struct settings *settings,
                   const struct probe_sources *sources, enum match_purpose purpose);
void requests_free(struct probe_requests *requests);
/* Whether any could match a probe in a file. */
bool requests_want_files(const struct probe_requests *requests);
/* Whether any could match a site of that source; with an object, in that file. */
bool requests_want_source(const struct probe_requests *requests, const struct probe_source *source,
                          const struct object *object);
/* Whether any asks for sites that need no note, so that every file is of interest. */
bool requests_want_functions(const struct probe_requests *requests);

struct probe_query query_of(const struct description *description);
/* The source of sites that the query spells out, or NULL. */
const struct probe_source *query_named_source(const struct probe_query *query, const struct probe_sources *sources);

static inline bool request_is_open(const struct probe_request *request)
{
	return request->description->kind == DESCRIPTION_OPEN;
}

/* Whether its name field stands for one name. */
bool request_has_literal_name(const struct probe_request *request);
/* For each of the program's clauses, the first description by which it is in the list, or NULL. The caller frees it. */
const struct description **request_list_by_clause(const struct request_list *list, const struct program *program);
