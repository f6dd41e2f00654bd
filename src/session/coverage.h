/* Which processes a run covers, and so where it looks for files. */
#pragma once

#include "follow/tracker.h"
#include "match/requests.h"

struct coverage {
	enum target_scope scope;
	struct pid_list named; /* the targets; and on the whole machine, the processes whose pids descriptions have */
	bool is_searching;     /* the scope is wider than those, and some description is not about one process */
};

void coverage_init(struct coverage *coverage, const struct targets *targets, const struct probe_requests *requests);
void coverage_forget(struct coverage *coverage, pid_t pid);
/* Appends the processes whose files matter now. `tracker` is NULL until it has been started. */
void coverage_list(const struct coverage *coverage, const struct targets *targets, const struct tracker *tracker,
                   struct pid_list *list);
void coverage_free(struct coverage *coverage);
/* The living process whose pid ends the query's provider, or 0. */
pid_t query_living_pid(const struct probe_query *query);

/* The files with probes on the whole machine. That search is slow, so it is made at most once. Zeroed at first. */
struct machine_files {
	struct object_list list;
	bool is_scanned;
};

const struct object_list *machine_files_get(struct machine_files *machine, struct catalog *catalog);
