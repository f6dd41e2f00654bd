/* What provider declarations tell about a clause before any probe is found: the types of args[], and whether it can
 * meet an entity. Descriptions and declarations are both globs, so the question is whether they can overlap. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "abi/site.h"
#include "lang/checker.h"

/* What the declarations that a clause can match say of one argument. */
struct survey {
	const struct syntax *syntax;
	uint32_t index;
	const struct provider *provider;       /* of `probe` */
	const struct probe_declaration *probe; /* the first that has the argument */
	bool has_match;
};

bool checker_is_argument_name(const char *name, uint32_t *index)
{
	if (strncmp(name, "arg", 3) != 0 || !name[3] || name[3 + strspn(name + 3, "0123456789")])
		return false;
	unsigned long number = strtoul(name + 3, NULL, 10);

	*index = (uint32_t)number;
	return number < ABI_MAX_ARGUMENTS && (name[3] != '0' || !name[4]);
}

static char *put_dashes(char *name)
{
	char *out = name;

	for (const char *in = name; *in; in++) {
		bool is_pair = in[0] == '_' && in[1] == '_';

		*out++ = (char)(is_pair ? '-' : *in);
		in += is_pair;
	}
	*out = '\0';
	return name;
}

const char *checker_dash_name(struct checker *checker, const char *name)
{
	return put_dashes(arena_string(checker->arena, name));
}

static void count_comparison(struct checker *checker)
{
	if (++checker->comparisons > LIMIT_COMPARISONS)
		FAIL(checker, checker->clause->position, "D_LIMIT",
		     "too many descriptions to match against this many declared probes; use fewer, or argN for args[N]");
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

/* A provider matches with or without a pid after its name. */
static bool names_provider(struct checker *checker, const char *field, const struct provider *provider)
{
	char glob[LIMIT_NAME_LENGTH + 1], name[LIMIT_NAME_LENGTH + 1];

	count_comparison(checker);
	snprintf(glob, sizeof(glob), "%s", field);
	snprintf(name, sizeof(name), "%s", provider->name);
	if (!*glob || fnmatch(put_dashes(glob), put_dashes(name), 0) == 0)
		return true;
	size_t length = strlen(name);

	if (strncmp(glob, name, length) == 0)
		return !glob[length + strspn(glob + length, "0123456789*?[-]")];
	for (length = strlen(glob); length > 0 && isdigit((unsigned char)glob[length - 1]); length--)
		glob[length - 1] = '\0';
	return fnmatch(glob, name, 0) == 0;
}

static bool is_own_probe(const struct description *description)
{
	const char *name = description->name;

	if (*description->provider && strcmp(description->provider, "dtrace") != 0 &&
	    strcmp(description->provider, "profile") != 0)
		return false;
	return strcmp(name, "BEGIN") == 0 || strcmp(name, "END") == 0 || strcmp(name, "ERROR") == 0 ||
	       strncmp(name, "tick-", strlen("tick-")) == 0 || strncmp(name, "profile-", strlen("profile-")) == 0;
}

static bool may_be_provider(struct checker *checker, const struct description *description,
                            const struct provider *provider)
{
	if (is_own_probe(description))
		return false;
	/* The first of two fields is a function, unless it is the name of a declared provider. */
	if (description->is_pair && *description->function)
		list_each (other, checker->program->providers)
			if (names_provider(checker, description->function, other))
				return names_provider(checker, description->function, provider);
	return names_provider(checker, description->provider, provider);
}

static bool may_be_probe(struct checker *checker, const struct provider *provider, const char *name, const char *glob)
{
	bool may = !*name || may_overlap(name, glob);

	count_comparison(checker);
	for (const struct probe_alias *alias = provider->aliases; alias && !may; alias = alias->next) {
		char *expanded = probe_alias_expand(alias, name);

		may = expanded && may_overlap(expanded, glob);
		free(expanded);
		count_comparison(checker);
	}
	return may;
}

static bool may_meet_entity(struct checker *checker, const struct description *description,
                            const struct provider *provider)
{
	if (!provider->entity_rules || !may_be_provider(checker, description, provider))
		return false;
	const char *name = checker_dash_name(checker, description->name);

	list_each (rule, provider->entity_rules)
		list_each (pattern, rule->probes)
			if (may_be_probe(checker, provider, name, pattern->glob))
				return true;
	return false;
}

bool checker_may_meet_entities(struct checker *checker)
{
	list_each (clause, checker->settings->entities ? checker->program->clauses : NULL) {
		checker->clause = clause;
		list_each (description, clause->descriptions)
			list_each (provider, checker->program->providers)
				if (may_meet_entity(checker, description, provider))
					return true;
	}
	return false;
}

static const struct probe_parameter *find_parameter(const struct probe_declaration *probe, uint32_t index)
{
	if (probe->translated)
		probe = probe->translated;
	return index < probe->parameter_count ? &probe->parameters[index] : NULL;
}

static void consider(struct checker *checker, struct survey *survey, const struct provider *provider,
                     const struct probe_declaration *probe)
{
	const struct probe_parameter *parameter = find_parameter(probe, survey->index);

	survey->has_match = true;
	if (!parameter)
		return;
	if (!survey->probe) {
		survey->provider = provider;
		survey->probe = probe;
	}
	const struct probe_parameter *first = find_parameter(survey->probe, survey->index);

	if (!type_equals(first->type, parameter->type) || first->length_index != parameter->length_index ||
	    first->argument != parameter->argument)
		FAIL(checker, survey->syntax->position, "D_ARGS_MULTI",
		     "args[%u] is of type %s in %s:::%s, but %s in %s:::%s; narrow the description, or use arg%u",
		     survey->index, first->type->name, survey->provider->name, survey->probe->name, parameter->type->name,
		     provider->name, probe->name, survey->index);
}

static void survey_provider(struct checker *checker, struct survey *survey, const struct provider *provider,
                            const char *name)
{
	list_each (probe, provider->probes) {
		if (!may_be_probe(checker, provider, name, probe->name))
			continue;
		/* An earlier declaration in the list hides this one. */
		if (is_literal(probe->name) && provider_find_probe(provider, probe->name) != probe)
			continue;
		consider(checker, survey, provider, probe);
		if (*name && is_literal(name))
			return;
	}
}

static struct node *read_argument(struct checker *checker, struct position position, uint32_t index,
                                  const struct type *type)
{
	struct node *node = node_new(checker, NODE_ARGUMENT, position, &type_int64);

	node->value = index;
	return node_convert(checker, node, type);
}

static struct node *read_native(struct checker *checker, struct position position,
                                const struct probe_parameter *parameter)
{
	const struct type *type = parameter->type;

	if (type_is_record(type))
		FAIL(checker, position, "D_ARGS_TYPE", "this is a %s, passed by value; use arg%u", type->name,
		     parameter->argument);
	if (parameter->length_index < 0)
		return read_argument(checker, position, parameter->argument, type->kind == TYPE_FLOAT ? &type_double : type);
	struct node *call = node_new(checker, NODE_BUILTIN, position, checker->string);

	call->builtin = checker->find_builtin("copyinstr");
	call->is_counted_argument = true;
	call->arguments = read_argument(checker, position, parameter->argument, &type_uintptr);
	call->arguments->next = read_argument(checker, position, (uint32_t)parameter->length_index, &type_size);
	return call;
}

static struct node *read_parameter(struct checker *checker, const struct survey *survey)
{
	const struct probe_parameter *parameter = find_parameter(survey->probe, survey->index);
	const struct probe_parameter *native = &survey->probe->parameters[parameter->argument];
	struct position position = survey->syntax->position;
	struct node *node = read_native(checker, position, native);

	if (type_equals(parameter->type, native->type))
		return node;
	/* xlate<TRANSLATED>((NATIVE)argN) */
	struct syntax name = {
		.kind = SYNTAX_NAME, .position = position, .text = arena_format(checker->arena, "arg%u", native->argument)};
	struct syntax cast = {.kind = SYNTAX_CAST, .position = position, .type = native->type, .left = &name};
	struct node *translated = check_translation(checker, &cast, node, parameter->type);

	if (!translated && !node_is_assignable(node, parameter->type))
		FAIL(checker, position, "D_PROV_PRXLATOR", "args[%u] needs a translator from %s to %s", survey->index,
		     native->type->name, parameter->type->name);
	return translated ? translated : node_convert(checker, node, parameter->type);
}

struct node *check_typed_argument(struct checker *checker, const struct syntax *syntax)
{
	int64_t index;

	if (syntax->arguments->next)
		FAIL(checker, syntax->position, "D_PROTO_LEN", "args[] takes one index");
	if (!checker_evaluate(checker, syntax->arguments, &index))
		FAIL(checker, syntax->arguments->position, "D_PROTO_ARG", "the index of args[] must be an integer constant");
	if (index < 0 || index >= ABI_MAX_ARGUMENTS)
		FAIL(checker, syntax->arguments->position, "D_ARGS_IDX", "the index of args[] goes from 0 to %d",
		     ABI_MAX_ARGUMENTS - 1);
	if (!checker->clause)
		FAIL(checker, syntax->position, "D_ARGS_NONE", "args[] has a meaning only in a clause");
	struct survey survey = {.syntax = syntax, .index = (uint32_t)index};
	bool is_undeclared = false;

	list_each (description, checker->clause->descriptions) {
		survey.has_match = is_own_probe(description) && strcmp(description->name, "ERROR") != 0;
		list_each (provider, description->id ? NULL : checker->program->providers)
			if (may_be_provider(checker, description, provider))
				survey_provider(checker, &survey, provider, checker_dash_name(checker, description->name));
		is_undeclared |= !survey.has_match;
	}
	if (survey.probe)
		return read_parameter(checker, &survey);
	if (!is_undeclared)
		FAIL(checker, syntax->position, "D_ARGS_IDX", "%s has no args[%u]", checker->clause->descriptions->text,
		     survey.index);
	return read_argument(checker, syntax->position, survey.index, &type_int64);
}
