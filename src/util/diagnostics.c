/* Formats a diagnostic, and hands it to the callback. */
#include "util/diagnostics.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void report(const struct diagnostics *diagnostics, enum diagnostic_kind kind, struct gap *gap,
                   const char *format, va_list arguments)
{
	char *text;

	if (!diagnostics || (kind == DIAGNOSTIC_DEBUG && !diagnostics->wants_debug))
		return;
	if (vasprintf(&text, format, arguments) < 0)
		memory_exhausted();

	char *with_remedy = gap && gap->remedy ? memory_format("%s\n  %s", text, gap->remedy) : NULL;

	if (gap)
		gap->cause = text;
	diagnostics->report(diagnostics->context, &(struct diagnostic){kind, with_remedy ? with_remedy : text, gap});
	free(with_remedy);
	free(text);
}

#define REPORT(kind, gap)                                  \
	do {                                                   \
		va_list arguments;                                 \
		va_start(arguments, format);                       \
		report(diagnostics, kind, gap, format, arguments); \
		va_end(arguments);                                 \
	} while (0)

void diagnostics_debug(const struct diagnostics *diagnostics, const char *format, ...)
{
	REPORT(DIAGNOSTIC_DEBUG, NULL);
}

void diagnostics_notice(const struct diagnostics *diagnostics, const char *format, ...)
{
	REPORT(DIAGNOSTIC_NOTICE, NULL);
}

void diagnostics_notice_once(const struct diagnostics *diagnostics, const char *format, ...)
{
	REPORT(DIAGNOSTIC_NOTICE_ONCE, NULL);
}

void diagnostics_gap(const struct diagnostics *diagnostics, struct gap gap, const char *format, ...)
{
	REPORT(DIAGNOSTIC_GAP, &gap);
}
