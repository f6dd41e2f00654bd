/* Evaluates the conditions of remarks. */
#include "match/conditions.h"

#include <fnmatch.h>

#include "match/pattern.h"
#include "process/process.h"

static bool has_symbol(const char *glob, struct object *object)
{
	return object_find_symbol(object, glob, NULL);
}

static bool has_probe(const char *glob, struct object *object)
{
	vector_each (site, &object->sites)
		if (match_name(glob, site->name))
			return true;
	return false;
}

static bool has_name(const char *glob, struct object *object)
{
	return fnmatch(glob, object->name, 0) == 0;
}

/* Each has one of the two: a test of the file, or the list of words in /proc to look through. */
static const struct {
	bool (*test)(const char *glob, struct object *object);
	const char *words;
} kinds[] = {
	[CONDITION_SYMBOL] = {.test = has_symbol},   [CONDITION_PROBE] = {.test = has_probe},
	[CONDITION_OBJECT] = {.test = has_name},     [CONDITION_ENVIRONMENT] = {.words = "environ"},
	[CONDITION_ARGUMENT] = {.words = "cmdline"},
};

static bool has_word(const char *glob, struct buffer *words)
{
	const char *text = buffer_text(words);

	for (size_t at = 0; at < words->size; at += strlen(text + at) + 1)
		if (fnmatch(glob, text + at, 0) == 0)
			return true;
	return false;
}

static bool condition_holds(const struct condition *condition, struct object *object, pid_t pid, bool if_unknown)
{
	struct buffer words = {0};
	bool holds = if_unknown;

	if (kinds[condition->kind].test)
		return kinds[condition->kind].test(condition->glob, object) != condition->is_negated;
	if (pid && process_read_file(pid, kinds[condition->kind].words, &words) == 0 && words.size)
		holds = has_word(condition->glob, &words) != condition->is_negated;
	buffer_free(&words);
	return holds;
}

bool conditions_hold(const struct remark *remark, struct object *object, pid_t pid)
{
	list_each (condition, remark->conditions)
		if (!condition_holds(condition, object, pid, remark->kind != REMARK_WARNING))
			return false;
	return true;
}
