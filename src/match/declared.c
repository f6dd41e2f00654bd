/* Descriptions and declarations are both globs, so the compiler's question is whether they can overlap. */
#include "match/declared.h"

#include <fnmatch.h>

#include "match/builtin_matches.h"
#include "util/dashes.h"

/* Calls `test` on the query, and then on what each alias makes of it, until one passes. */
static bool any_spelling(const struct probe_query *query, const struct provider *provider,
                         bool (*test)(const struct probe_query *query, const void *subject), const void *subject)
{
	bool has_passed = test(query, subject);

	for (const struct probe_alias *alias = provider ? provider->aliases : NULL; alias && !has_passed;
	     alias = alias->next) {
		char dashed[MATCH_FIELD_SIZE];
		struct probe_query spelling = *query;
		char *name = probe_alias_expand(alias, dashes_put(query->name, dashed, sizeof(dashed)));

		spelling.name = name;
		has_passed = name && test(&spelling, subject);
		free(name);
	}
	return has_passed;
}

struct placed_site {
	const struct object *object;
	const struct site *site;
	pid_t pid;
};

static bool covers_site(const struct probe_query *query, const void *subject)
{
	const struct placed_site *placed = subject;

	return match_site(query, placed->object, placed->site, placed->pid);
}

bool match_site_or_alias(const struct probe_query *query, const struct provider *provider, const struct object *object,
                         const struct site *site, pid_t pid)
{
	struct probe_query widened = *query;

	list_each (companion, provider ? provider->companions : NULL)
		if (strcmp(companion->file, object->name) == 0 &&
		    match_module(query->module, &(struct object){.name = companion->program, .is_program = true}))
			widened.module = "";
	return any_spelling(&widened, provider, covers_site, &(struct placed_site){object, site, pid});
}

static bool is_wild(char character)
{
	return character && strchr("*?[]\\", character);
}

static bool is_literal(const char *glob)
{
	return !strpbrk(glob, "*?[\\");
}

/* Two globs are taken to overlap unless the text before their first wildcards, or after their last, rules it out. */
static bool may_overlap(const char *left, const char *right)
{
	if (is_literal(left) || is_literal(right))
		return is_literal(left) ? fnmatch(right, left, 0) == 0 : fnmatch(left, right, 0) == 0;
	for (size_t i = 0; !is_wild(left[i]) && !is_wild(right[i]); i++)
		if (left[i] != right[i])
			return false;
	for (left += strlen(left) - 1, right += strlen(right) - 1; !is_wild(*left) && !is_wild(*right); left--, right--)
		if (*left != *right)
			return false;
	return true;
}

static bool may_cover_glob(const struct probe_query *query, const void *glob)
{
	char name[MATCH_FIELD_SIZE];

	return !*query->name || may_overlap(dashes_put(query->name, name, sizeof(name)), glob);
}

static bool may_match_probe(const struct description *description, const struct provider *provider, const char *glob)
{
	struct probe_query query = query_of(description);

	return any_spelling(&query, provider, may_cover_glob, glob);
}

static enum provider_overlap may_match_provider(const struct description *description, const char *provider)
{
	struct probe_query query = query_of(description);

	if (match_provider(match_query_provider(&query), &(struct probe_name){.provider = provider, .pid = MATCH_ANY_PID}))
		return OVERLAP_BY_NAME;
	return description->is_pair ? OVERLAP_BY_FUNCTION : OVERLAP_NONE;
}

static enum description_kind classify(const void *sources, const struct description *description)
{
	return builtin_classify(sources, description);
}

static bool supplies(const void *context, const char *provider)
{
	return probe_sources_find(context, provider) != NULL;
}

static bool matches_derived(const struct description *description, const char *provider, const char *name)
{
	struct probe_query query = query_of(description);

	return builtin_covers(&query, NULL, &(struct builtin_probe){"", name, .provider = provider, .module = "vmlinux"});
}

struct matcher matcher_for_compiler(const struct probe_sources *sources)
{
	return (struct matcher){sources, classify, supplies, may_match_provider, may_match_probe, matches_derived, NULL};
}
