/* One run of a script against its targets. The session owns every stage, and is the only one to join them.
 *
 *   tracing:  session_new, session_prepare, session_attach, session_begin, session_start,
 *             [session_wait, session_poll] until session_is_over or another reason to stop,
 *             session_stop, session_end, session_detach, session_explain, session_free
 *   listing:  session_new, session_prepare, session_list, session_free
 *
 * It prints no message: those go to the request's diagnostics. After a call has failed, only session_stop,
 * session_detach and session_free may follow. -EPIPE means that the reader of the output has gone. */
#pragma once

#include <stdio.h>

#include "consume/consumer.h"
#include "session/sources.h"
#include "target/targets.h"

enum session_purpose {
	SESSION_TRACE,
	SESSION_LIST,    /* -l. It needs no privilege for files, or for one's own processes. */
	SESSION_COMPILE, /* -e */
};

/* Copied, but what it points to must outlive the session. */
struct session_request {
	enum session_purpose purpose;
	struct source_request sources;
	struct target_request targets;
	struct consumer_options output; /* the session fills in `names` and `journal` */
	struct settings *settings;      /* `#pragma D option` changes them */
	uint64_t duration_ns;           /* of tracing; or 0 for no limit */
	bool is_verbose;                /* a listing shows each site and its arguments */
	FILE *code_dump;                /* -S, or NULL */
	const struct diagnostics *diagnostics;
};

/* Totals so far. */
struct session_status {
	struct summary counts;
	uint64_t firings;
	bool has_exited; /* the script has called exit() */
	int exit_status;
	bool command_failed;
};

struct session;

struct session *session_new(const struct session_request *request);
/* Detaches what is still attached. */
void session_free(struct session *session, enum command_fate fate);

/* Reads the scripts, starts the commands and holds them, compiles, and matches. Fails on a description that matches
 * nothing (unless zdefs), on a hazard (unless destructive) and on an unreadable argument. */
int session_prepare(struct session *session, struct error *error);
/* Whether that failed because this user may not trace. */
bool session_lacks_privilege(const struct session *session);
/* The pairs of clause and probe so far, over the clauses of one of the request's programs: "matched N probes". */
size_t session_match_count(const struct session *session, size_t program);
/* Writes the probes that the descriptions match, or every probe if there is no clause. */
int session_list(struct session *session, FILE *out, struct error *error);

/* Loads the script, opens the output, and makes every matched probe live. No clause runs yet. */
int session_attach(struct session *session, struct error *error);
/* Fires BEGIN. */
int session_begin(struct session *session, struct error *error);
/* Lets probes fire and commands run, unless BEGIN has called exit(). */
int session_start(struct session *session, struct error *error);
/* Writes what has been recorded so far. */
int session_flush(struct session *session, struct error *error);
/* Returns when there is work, when a signal has come, or when the time is up. */
void session_wait(struct session *session);
/* Does that work: ticks, records, and the targets' changes. A command that loads code waits for it. */
int session_poll(struct session *session, struct error *error);
/* Whether the script has called exit(), the time is up, or there were processes and all have ended. */
bool session_is_over(const struct session *session);
struct session_status session_status(const struct session *session);

/* No probe fires after this, and no target is held. */
void session_stop(struct session *session);
/* Fires END, and writes the results. `was_interrupted` tells of a ^C on the terminal. */
int session_end(struct session *session, bool was_interrupted, struct error *error);
/* Restores the targets' code and semaphores. */
void session_detach(struct session *session);
/* Says which descriptions never fired, and why that may be. A command that is a launcher gets until now to match a
 * description: this fails if one never did (unless zdefs). */
int session_explain(struct session *session, struct error *error);
