/* The aggregations that recordings hold, as the formats need to know them. A header defines them. The first release's
 * headers did not, so there each is defined by its first row. A zeroed set is empty. */
#pragma once

#include <jansson.h>

#include "output/tally.h"
#include "util/arena.h"
#include "util/error.h"
#include "util/table.h"

/* A histogram's bucket that some row has. Rows keep its id, since its index is not known until all have been seen. */
struct seen_bucket {
	int64_t low, high;
	uint32_t id;
};

struct definition {
	struct aggregation aggregation;
	struct measure measure;
	const char *path;                   /* of the first recording that has it */
	bool has_key_types;                 /* else they are guessed from the first row */
	VECTOR(struct seen_bucket) buckets; /* ascending */
	VECTOR(uint32_t) indexes;           /* by id, once definition_index_buckets() has run */
	VECTOR(int64_t) edges;              /* of BUCKETS_LISTED */
};

struct definitions {
	VECTOR(struct definition *) list; /* by the aggregation's index */
	struct table by_name;
	struct arena arena;
};

/* Finds or adds the definition, from an entry of a header or from a row. Returns -EBADMSG, and sets no error, if the
 * JSON is damaged. Fails with an error if another recording has defined it otherwise. */
int definitions_define(struct definitions *definitions, const json_t *json, const char *path, struct definition **found,
                       struct error *error);
/* NULL if there is none, or if `name` is NULL. */
struct definition *definitions_find(const struct definitions *definitions, const char *name);
void definitions_free(struct definitions *definitions);

/* Finds the id of a bucket. Returns false if it does not fit the others. */
bool definition_find_bucket(struct definition *definition, int64_t low, int64_t high, uint32_t *id);
void definition_index_buckets(struct definition *definition);
