/* Filters and records diagnostics, in bounded memory. */
#include "util/journal.h"

enum {
	MAX_REMEMBERED_TEXTS = 4096,
	MAX_KEPT_GAPS = 1000,
};

static bool is_repeat(struct journal *journal, const char *text)
{
	if (table_find(&journal->said, text, strlen(text)))
		return true;
	if (journal->said.count >= MAX_REMEMBERED_TEXTS)
		table_free(&journal->said, NULL);
	table_put(&journal->said, text, strlen(text));
	return false;
}

static const char *keep(struct journal *journal, const char *text)
{
	return text ? arena_string(&journal->arena, text) : NULL;
}

static void note(void *context, const struct diagnostic *diagnostic)
{
	struct journal *journal = context;
	const struct gap *gap = diagnostic->gap;

	if (diagnostic->kind >= DIAGNOSTIC_NOTICE_ONCE && is_repeat(journal, diagnostic->text))
		return;
	if (gap && journal->gap_count++ < MAX_KEPT_GAPS)
		vector_push(&journal->gaps, (struct gap){keep(journal, gap->kind), keep(journal, gap->file), gap->pid,
		                                         keep(journal, gap->remedy), keep(journal, gap->cause)});
	if (journal->next)
		journal->next->report(journal->next->context, diagnostic);
}

void journal_init(struct journal *journal, const struct diagnostics *next)
{
	*journal = (struct journal){.diagnostics = {note, journal, next && next->wants_debug}, .next = next};
}

void journal_free(struct journal *journal)
{
	vector_free(&journal->gaps);
	table_free(&journal->said, NULL);
	arena_free(&journal->arena);
}
