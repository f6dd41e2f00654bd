/* Looking things up in provider declarations. */
#include "lang/provider.h"

#include <fnmatch.h>

#include "util/vector.h"

const struct provider *provider_find(const struct provider *providers, const char *name)
{
	list_each (provider, providers)
		if (strcmp(provider->name, name) == 0)
			return provider;
	return NULL;
}

const struct probe_declaration *provider_find_probe(const struct provider *provider, const char *probe)
{
	list_each (declaration, provider ? provider->probes : NULL)
		if (fnmatch(declaration->name, probe, 0) == 0)
			return declaration;
	return NULL;
}

const struct probe_declaration *provider_find_version(const struct provider *provider, const char *probe,
                                                      uint32_t parameter_count)
{
	const struct probe_declaration *first = provider_find_probe(provider, probe);

	list_each (version, first)
		if (version->parameter_count == parameter_count && version->position.file == first->position.file &&
		    strcmp(version->name, first->name) == 0)
			return version;
	return first;
}

const struct entity_rule *provider_find_entity_rule(const struct provider *provider, const char *probe)
{
	list_each (rule, provider ? provider->entity_rules : NULL)
		if (probe_patterns_match(rule->probes, probe))
			return rule;
	return NULL;
}

bool probe_has_subject(const struct probe_declaration *probe)
{
	list_each (origin, probe->origins)
		if (origin->subject)
			return true;
	return false;
}

bool probe_patterns_match(const struct probe_pattern *patterns, const char *probe)
{
	list_each (pattern, patterns)
		if (fnmatch(pattern->glob, probe, 0) == 0)
			return true;
	return false;
}

char *probe_alias_expand(const struct probe_alias *alias, const char *name)
{
	const char *star = strchr(alias->name, '*'), *target_star = strchr(alias->target, '*');

	if (!star || !target_star)
		return fnmatch(name, alias->name, 0) == 0 ? memory_string(alias->target) : NULL;
	size_t before = (size_t)(star - alias->name), after = strlen(star + 1), length = strlen(name);

	if (length < before + after || strncmp(name, alias->name, before) != 0 ||
	    strcmp(name + length - after, star + 1) != 0)
		return NULL;
	return memory_format("%.*s%.*s%s", (int)(target_star - alias->target), alias->target,
	                     (int)(length - before - after), name + before, target_star + 1);
}
