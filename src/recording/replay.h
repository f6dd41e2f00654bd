/* Feeds recordings to a format, as a live run would have, and adds up their aggregations.
 *
 *   replay_open, replay_read, replay_results, replay_finish, replay_free
 *
 * Memory follows the number of distinct keys and probes, not of records. None of it needs any privilege. */
#pragma once

#include "output/output.h"

struct replay_request {
	const char *const *paths; /* "-" is standard input */
	size_t path_count;
	const char *from, *to;                /* as stretch_is_time() accepts them; or NULL */
	const struct output_methods *methods; /* NULL to write nothing */
	const char *output_path;              /* NULL for stdout */
	bool is_cumulative;                   /* the results are to be those of a cumulative format */
	bool needs_results;                   /* the caller uses them, and not only the format */
	const struct settings *settings;      /* an option that is on here is added to the recording's */
	const struct diagnostics *diagnostics;
};

struct replay;

/* Reads the first header of each file. It borrows all that the request points to. */
struct replay *replay_open(const struct replay_request *request, struct error *error);
void replay_free(struct replay *replay);
/* What the headers say. It lists the aggregations only if all of them do. */
const struct run_info *replay_run(const struct replay *replay);
/* Reads all the rest, and writes it up to the totals. What is cut off or damaged is a gap, and no failure. */
int replay_read(struct replay *replay, struct error *error);
/* Once read: every aggregation, with or without rows. `run` then lists them all. */
const struct results *replay_results(const struct replay *replay);
/* For the verdicts of --expect, which go between replay_read() and replay_finish(). */
struct output *replay_output(struct replay *replay);
/* Closes the output. Fails with -EPIPE if its reader has gone, as replay_read() does. */
int replay_finish(struct replay *replay, struct error *error);

/* Recordings are read in turn for --diff, and the frames of both must be known to one output. So `replay` takes its
 * frames' numbers from `other`, which must outlive it. Call it before replay_read(). */
void replay_share_frames(struct replay *replay, struct replay *other);
