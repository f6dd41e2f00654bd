/* Every file that has been looked at, each read once. Objects belong to the catalog, and stay until they are dropped.
 * A zeroed catalog is empty. */
#pragma once

#include <sys/stat.h>

#include "elf/object.h"
#include "util/table.h"

struct catalog {
	struct table objects;  /* by version of the file: one that is rewritten in place is a new object */
	struct table rejected; /* versions of files that a search found to have no probes */
};

struct object_list {
	VECTOR(struct object *) objects; /* each once; the caller frees the vector */
	bool takes_all;          /* set by the caller: process_find_objects() then adds files with no probe notes too */
	size_t unreadable_count; /* files that were skipped for want of permission */
	/* If set, it hears of each file that may have probes and is left out. */
	void (*skipped)(void *context, const char *path, const struct error *error);
	void *context;
};

/* The object for a file that the user named, whether or not it has probes. */
struct object *catalog_open(struct catalog *catalog, const char *path, struct error *error);
/* The same for an open file. Takes over the descriptor; the rest is as for object_from_descriptor. */
struct object *catalog_adopt(struct catalog *catalog, int descriptor, const char *path, const char *root,
                             struct error *error);
/* For a file that a search has come upon. As catalog_adopt, but gives NULL, quickly and holding nothing open, if it is
 * no ELF file or, unless the list `takes_all`, has no probe notes. Other failures go to the list's `skipped`. */
struct object *catalog_consider(struct catalog *catalog, int descriptor, const char *path, const char *root,
                                const struct object_list *list);
/* Whether it is known, without opening the file, what catalog_adopt would give, or with `wants_probes` the other. */
bool catalog_recall(const struct catalog *catalog, const struct stat *status, bool wants_probes,
                    struct object **object);
/* Frees an object that nothing uses any more, so that its file can go away. */
void catalog_drop(struct catalog *catalog, struct object *object);
void catalog_free(struct catalog *catalog);

/* Appends the object unless the list has it. */
void object_list_add(struct object_list *list, struct object *object);
