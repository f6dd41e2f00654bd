/* A replay's state, for its own files: replay.c merges the files, source.c reads the lines of one, records.c acts on
 * its records, and totals.c keeps its aggregations. */
#pragma once

#include "recording/reader.h"
#include "recording/replay.h"
#include "recording/rows.h"
#include "recording/stretch.h"
#include "util/journal.h"

/* One aggregation in one recording. Each printa() shows all its rows, so the latest replaces the one before. */
struct share {
	struct definition *definition;
	struct rows latest;
	struct rows retired;   /* what clear() and trunc() took away after it was printed */
	struct rows interval;  /* the one at hand */
	struct rows intervals; /* all that were picked */
	int64_t divisor;
	uint64_t burst;    /* that `latest` came in */
	bool is_final;     /* `latest` came at the end, and was never printed */
	bool is_unprinted; /* it came at the end, and had been printed earlier */
	bool was_reset;
	bool was_printed_early; /* before END */
};

/* One aggregation in all recordings that have been read to their end. */
struct sum {
	struct rows rows;
	int64_t divisor;
	bool needs_sorting, is_due, was_reset, is_left_out;
};

/* One file, and the recording in it that is being read. */
struct source {
	struct replay *replay;
	struct reader reader;
	struct run_info run;
	bool is_described; /* its header lists the aggregations, as the first release's did not */
	int64_t shift;     /* from its clock to the replay's */
	uint64_t time;     /* of the latest line that has one, on the replay's clock */

	VECTOR(struct share *) shares; /* by the aggregation's index; NULL where it has no rows */
	uint64_t burst;                /* numbers the runs of consecutive rows */
	bool has_intervals;
	struct summary stated;  /* by its summary */
	struct summary listed;  /* by its lines */
	struct summary counted; /* by those within the stretch */
	struct table options_to_raise;
};

struct replay {
	struct replay_request request;
	struct journal journal;
	struct arena arena;
	struct source *sources;
	bool is_merged, is_stretch;
	struct stretch stretch;
	struct stretch picked; /* what it turned out to hold */
	struct table runs;     /* that have been seen, to the path of each */
	struct table hosts;    /* name -> struct host */

	struct run_info run;
	struct settings settings;
	struct output output;
	struct error output_error;

	struct frames own_frames, *frames;
	struct definitions definitions;
	struct parsed_row row;
	struct table probes; /* id and names -> struct probe_label */
	struct buffer text, padded, json;
	size_t faults_shown, gaps_written;

	VECTOR(struct sum) sums; /* by the aggregation's index */
	struct run_info final_run;
	struct results results;
};

/* replay.c */

/* Opens the output when the first thing is to be written, so that a request that fails leaves an old file alone.
 * Returns NULL if there is nothing to write to. */
struct output *replay_start_output(struct replay *replay, uint64_t time);
/* Whether it is one whole recording, whose output can be just as it was. */
static inline bool replay_is_whole(const struct replay *replay)
{
	return !replay->is_merged && !replay->is_stretch;
}
/* Hands the format the journal's new gaps. */
void replay_write_gaps(struct replay *replay, uint64_t time);
/* Notes that something from this stretch of time is shown. */
void replay_note_picked(struct replay *replay, uint64_t start, uint64_t end);

/* source.c */

/* Takes in the header at hand. */
int source_begin(struct source *source, struct error *error);
/* Sets its clock against the replay's. */
void source_align(struct source *source);
/* Acts on the line at hand, and moves past it and the rows that belong to it. */
int source_step(struct source *source, struct error *error);
/* The `time` of a line, or another such member, on the replay's clock. */
bool source_read_time(const struct source *source, const json_t *line, const char *name, uint64_t *time);
/* NULL unless there are several. In the result of a merge, each line names its own. */
const struct host *source_host(struct source *source, const json_t *line);
void source_apply_options(struct replay *replay, const json_t *options);
void source_free(struct source *source);

/* records.c. Each returns -EBADMSG, and sets no error, if the line is damaged. */

/* The reader has moved past the line already, to the rows that follow it. */
int records_replay(struct source *source, json_t *line, struct error *error);
int records_replay_fault(struct source *source, const json_t *line);

/* totals.c */

struct share *totals_share(struct source *source, struct definition *definition);
/* Takes the row at hand into its share's `latest` or `interval`, and moves past it. `share` is NULL if it is damaged.
 */
int totals_take_row(struct source *source, bool is_of_interval, struct share **share, struct error *error);
/* Likewise for as many of the next `count` lines as are rows. */
int totals_take_rows(struct source *source, uint64_t count, bool is_of_interval, struct error *error);
struct rows_column totals_column(struct share *share, struct rows *rows);
/* Adds the recording's shares to the sums, and frees them. */
void totals_close(struct source *source);
void totals_free_shares(struct source *source);
/* Fills the results' reports. */
void totals_report(struct replay *replay);
