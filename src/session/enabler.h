/* Keeps the matches and the attachments in step with the files that the covered processes map. This is where the
 * tracker's events take effect: nothing else adds or removes a file.
 *
 * With -p and -c alone, each file is matched and attached to for each process, and no other process is touched. In a
 * wider scope each file is, once, for every process; and again for a process that a description names by its pid. */
#pragma once

#include "session/coverage.h"
#include "session/match_set.h"
#include "uprobe/attachment_set.h"
#include "uprobe/overwrite_guard.h"

enum enabler_phase {
	ENABLER_MATCHING, /* nothing is attached, and trouble with a file is an error */
	ENABLER_LIVE,     /* what is matched is attached at once, and trouble is a gap */
};

/* Zero it, and set the members down to `diagnostics`, which are borrowed. Other files only read the rest. */
struct enabler {
	struct match_set *matches;
	struct targets *targets;
	struct tracker *tracker;
	struct catalog *catalog;
	const struct diagnostics *diagnostics;

	enum enabler_phase phase;
	struct coverage coverage;
	struct attachment_set *attachments; /* borrowed; once it is live */
	struct overwrite_guard guard;
	struct pid_list awaiting_relro; /* processes to look at again soon */
	uint32_t needs_version;         /* of the entity needs that all files meet */
	size_t unreadable_count;        /* of files that could not be opened */
	uint32_t unpatched_fork_count;  /* the tracker's fork count when children were last unpatched */
	uint64_t next_unpatching;
	struct pid_list hooked_for_overwrites; /* see tracker_hook_mapping() */
	struct table expected_files;           /* trap_checks.c: by pid */
	uint64_t next_trap_check;
};

/* enabler.c */
/* Matches every file that the targets lead to. */
int enabler_match(struct enabler *enabler, struct machine_files *machine, struct error *error);
/* Attaches to those, and to whatever has been mapped since. */
int enabler_go_live(struct enabler *enabler, struct attachment_set *attachments, struct error *error);
int enabler_apply(struct enabler *enabler, const struct process_event *event, struct error *error);
/* Takes in the files that the covered processes map now. Unless they `are_held`, a new one is a gap. */
int enabler_examine_all(struct enabler *enabler, bool are_held, struct error *error);
/* The same for those whose deferred semaphores could not be raised yet. */
int enabler_examine_awaited(struct enabler *enabler, struct error *error);
void enabler_free(struct enabler *enabler);

/* cleanup.c: taking back what a long run should not keep. */
/* Detaches from the files that are being overwritten, and looks for their new contents. This comes before any
 * examination, which would take those for a second file. */
int enabler_drop_overwritten(struct enabler *enabler, struct error *error);
/* Lets go of deleted files that no covered process maps, and of what was kept for processes that have ended. */
void enabler_drop_unused(struct enabler *enabler);
/* Returns once the file is unpatched if `must_wait`. */
void enabler_drop_matches(struct enabler *enabler, struct matched_file *file, bool must_wait);
void enabler_drop_process(struct enabler *enabler, pid_t pid);
/* Takes inherited uprobes out of children that are not traced. */
void enabler_unpatch_children(struct enabler *enabler, uint64_t now);

/* trap_checks.c: each of these reports what it finds as a gap. */
/* After a named process's files have changed: what to check as it exits or calls exec. */
void enabler_expect_traps(struct enabler *enabler, pid_t pid);
/* What that check has found. */
void enabler_collect_trap_check(struct enabler *enabler, pid_t pid);
/* Checks the living ones, if it is time to. */
void enabler_check_traps(struct enabler *enabler, bool is_last);
void enabler_report_trap_deaths(struct enabler *enabler);
void enabler_free_trap_checks(struct enabler *enabler);
