/* How a stage tells the user of something that is no failure. Stages never print: they report to a callback that the
 * command line provides. Every function takes NULL for the diagnostics, and then says nothing. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "util/memory.h"

/* A stretch in which firings may have been missed, and could not be counted. */
struct gap {
	const char *kind;   /* a stable name, listed in docs/output.md */
	const char *file;   /* where; or NULL */
	pid_t pid;          /* or 0 */
	const char *remedy; /* what the user can do; or NULL */
	const char *cause;  /* diagnostics_gap() fills it in */
};

enum diagnostic_kind {
	DIAGNOSTIC_DEBUG,       /* for a bug report: shown only under -x debug */
	DIAGNOSTIC_NOTICE,      /* shown each time */
	DIAGNOSTIC_NOTICE_ONCE, /* may come again for each file or process, and is shown only the first time */
	DIAGNOSTIC_GAP,         /* likewise, and the trace is incomplete */
};

/* Valid during the callback. */
struct diagnostic {
	enum diagnostic_kind kind;
	const char *text;      /* further lines start with two spaces; it may quote any bytes of a traced program */
	const struct gap *gap; /* for DIAGNOSTIC_GAP */
};

struct diagnostics {
	void (*report)(void *context, const struct diagnostic *diagnostic);
	void *context;
	bool wants_debug;
};

void diagnostics_debug(const struct diagnostics *diagnostics, const char *format, ...) PRINTF_LIKE(2);
void diagnostics_notice(const struct diagnostics *diagnostics, const char *format, ...) PRINTF_LIKE(2);
void diagnostics_notice_once(const struct diagnostics *diagnostics, const char *format, ...) PRINTF_LIKE(2);
/* The one way to report a gap. The format gives its cause. */
void diagnostics_gap(const struct diagnostics *diagnostics, struct gap gap, const char *format, ...) PRINTF_LIKE(3);
