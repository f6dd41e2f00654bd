/* Evaluates the conditions of remarks. */
#include "match/conditions.h"

#include <fnmatch.h>

#include "elf/symbols.h"
#include "match/pattern.h"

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

static bool has_soname(const char *glob, struct object *object)
{
	return object->soname && fnmatch(glob, object->soname, 0) == 0;
}

static bool mentions(const char *text, struct object *object)
{
	return symbols_mention(object_symbols(object), text);
}

/* NULL for the conditions that are about the process. */
static bool (*const file_tests[])(const char *glob, struct object *object) = {
	[CONDITION_SYMBOL] = has_symbol, [CONDITION_PROBE] = has_probe,   [CONDITION_OBJECT] = has_name,
	[CONDITION_SONAME] = has_soname, [CONDITION_MENTIONS] = mentions,
};

static bool has_word(const char *glob, const struct buffer *words)
{
	bool is_found = false;

	for (size_t at = 0, length; at < words->size && !is_found; at += length + 1) {
		length = strnlen(words->bytes + at, words->size - at);

		char *word = memory_format("%.*s", (int)length, words->bytes + at);

		is_found = fnmatch(glob, word, 0) == 0;
		free(word);
	}
	return is_found;
}

static bool condition_holds(const struct condition *condition, struct object *object, const struct process_words *words,
                            bool if_unknown)
{
	if (file_tests[condition->kind])
		return file_tests[condition->kind](condition->glob, object) != condition->is_negated;
	if (condition->kind == CONDITION_GIVEN)
		return (words && (has_word(condition->glob, &words->arguments) ||
		                  has_word(condition->glob, &words->environment))) != condition->is_negated;
	if (!words)
		return if_unknown;

	const struct buffer *list = condition->kind == CONDITION_ENVIRONMENT ? &words->environment : &words->arguments;

	return list->size ? has_word(condition->glob, list) != condition->is_negated : if_unknown;
}

bool conditions_hold(const struct remark *remark, struct object *object, const struct process_words *words)
{
	list_each (condition, remark->conditions)
		if (!condition_holds(condition, object, words, remark->kind != REMARK_WARNING))
			return false;
	return true;
}
