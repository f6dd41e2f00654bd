/* All that a program has matched so far: the probes in no file, and each file for each process or for all. It owns the
 * results of matching and the probes' ids, and touches no kernel. */
#pragma once

#include "session/outcomes.h"

struct matched_file {
	struct file_matches *matches;
	VECTOR(struct file_matches *) entity_sites; /* added as the needs grew */
	pid_t last_mapper_pid;                      /* a process that was seen to map the file, or 0 */
};

/* Others only read it. */
struct match_set {
	struct probe_requests requests;
	struct builtin_matches builtins;
	struct probe_ids ids;
	struct outcomes outcomes;
	struct table files;                         /* struct matched_file by object and pid, in order of arrival */
	struct entity_needs needs[2];               /* of the files that are matched for every process, and for one */
	uint32_t needs_version;                     /* goes up when those grow */
	VECTOR(struct program *) late_declarations; /* of files that the compiler did not see */
	const struct diagnostics *diagnostics;
};

/* Matches the probes that lie in no file. It borrows all. */
void match_set_init(struct match_set *set, const struct program *program, const struct settings *settings,
                    const struct probe_sources *sources, enum match_purpose purpose,
                    const struct diagnostics *diagnostics);
void match_set_free(struct match_set *set);

/* Matches a file, and says what it skips there. Returns NULL if that was done before. It fills in the `words`, and
 * adds the files that it has to the `neighbours`. */
struct matched_file *match_set_add(struct match_set *set, struct match_subject subject);
/* The file's probes that end an entity or take it off its thread, which the matches so far need and nothing enables
 * yet; or NULL. They may be needed because of another file, so ask again when `needs_version` has changed. */
const struct file_matches *match_set_add_entity_sites(struct match_set *set, struct matched_file *file);
void match_set_remove(struct match_set *set, struct matched_file *file);
