/* Which sites of one file a program enables, once its providers' aliases, hazards, gates and entities are applied.
 *
 * Matching is a function of its arguments. It touches no process and no kernel, says nothing, and its result never
 * changes. So the order in which files turn up makes no difference. */
#pragma once

#include "elf/catalog.h"
#include "match/conditions.h"
#include "match/probe_ids.h"

/* A file, and for whom it is matched. */
struct match_subject {
	struct object *object;
	pid_t pid; /* 0 for every process that maps the file */
	/* The file is also matched for every process, so only the requests that need this very pid count. */
	bool is_addition;
	bool takes_functions;                 /* it may get the sites of sources that have a name */
	const struct process_words *words;    /* of that process, during the call; or NULL */
	const struct object_list *neighbours; /* its other files, likewise */
};

struct matched_site {
	struct site site;
	struct request_list requests; /* empty if the site only keeps track of entities or locks */
	uint32_t entity_flags;        /* enum abi_site_flag */
	uint32_t entity_argument;
	const char *declared_hazard; /* what a profile says against it, or NULL */
};

enum finding_kind {
	FINDING_NOTICE,  /* to be said */
	FINDING_SKIPPED, /* why a probe that the request matches is left out */
	FINDING_HAZARD,  /* the same, and the request names that probe outright, in a process that the user chose */
	FINDING_HINT,    /* why the request's probes might stay silent */
	FINDING_DEBUG,   /* for -x debug */
};

struct finding {
	enum finding_kind kind;
	const struct probe_request *request;
	const char *text;
};

/* What the clauses that use self-> need attached besides their own probes, in whichever file that lies. */
struct entity_needs {
	VECTOR(const struct provider *) ends; /* whose entities hold variables, which their end probes must free */
	bool leaves; /* a probe that names no entity uses that of its thread, so it matters when a thread leaves one */
};

/* A semaphore of a keyed probe, and the instruction whose uprobe raises it. Both are offsets in the file. */
struct key_semaphore {
	uint64_t nop_offset, semaphore_offset;
};

struct file_matches {
	struct match_subject subject;
	VECTOR(struct matched_site) sites;
	VECTOR(uint64_t) gates; /* file offsets of semaphores to raise besides the sites' own */
	VECTOR(struct key_semaphore) key_semaphores;
	VECTOR(struct finding) findings;
	struct entity_needs needs;
	bool has_uretprobes;
	struct error *refusal; /* a clause reads an argument that cannot be read at one of the sites; or NULL */
	struct arena arena;
};

/* The object's static sites must have their ids. The result points into the requests and the object. */
struct file_matches *match_file(const struct probe_requests *requests, const struct probe_ids *ids,
                                struct match_subject subject);
/* The sites that meet `needs`, but for those at the offsets in `enabled`, a table of uint64_t keys. */
struct file_matches *match_entity_sites(const struct probe_requests *requests, struct match_subject subject,
                                        const struct entity_needs *needs, const struct table *enabled);
/* Takes NULL. */
void file_matches_free(struct file_matches *matches);
struct probe_name matched_site_name(const struct file_matches *matches, const struct matched_site *matched);

/* Adds the second to the first, and returns whether that has grown. */
bool entity_needs_add(struct entity_needs *needs, const struct entity_needs *more);
/* Appends the sites that the requests are put to in that file. */
void match_list_sites(const struct probe_requests *requests, const struct match_subject *subject,
                      struct site_list *list);
