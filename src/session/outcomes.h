/* What has become of each request so far: the sum of all its matches. */
#pragma once

#include "match/file_matches.h"
#include "util/diagnostics.h"

struct outcome {
	size_t match_count;
	bool has_builtin_in_targets; /* it has matched a probe that lies in no file, and that a target fires */
	bool has_site;               /* or a probe in a file */
	bool has_site_for_all;       /* and not only by naming a pid, in a scope wider than that process */
	const char *skipped;         /* why a probe that it matches was left out, or NULL */
	bool names_hazard;           /* and it names that probe outright, in a process that the user chose */
	VECTOR(const char *) hints;  /* why its probes might stay silent */
};

struct outcomes {
	struct outcome *items; /* by the request's index */
	size_t count;
	struct arena arena;
};

void outcomes_init(struct outcomes *outcomes, const struct probe_requests *requests,
                   const struct builtin_matches *builtins);
/* Counts a file's matches, whose sites must have their ids, and says its notices. */
void outcomes_add(struct outcomes *outcomes, const struct file_matches *matches, const struct probe_ids *ids,
                  const struct diagnostics *diagnostics);
void outcomes_free(struct outcomes *outcomes);
