/* What provider declarations tell about a clause before any probe is found: the types of args[], and whether it can
 * meet an entity. */
#include "abi/site.h"
#include "lang/checker.h"
#include "util/dashes.h"

/* What the declarations that a clause can match say of one argument. */
struct argument_types {
	const struct syntax *syntax;
	uint32_t index;
	struct checker *checker;
	const char *provider;                  /* of `probe` */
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

const char *checker_dash_name(struct checker *checker, const char *name)
{
	char *copy = arena_string(checker->arena, name);

	return dashes_put(copy, copy, strlen(copy) + 1);
}

static void count_comparison(struct checker *checker)
{
	if (++checker->comparisons > LIMIT_COMPARISONS)
		FAIL(checker, checker->clause->position, "D_LIMIT",
		     "too many descriptions to match against this many declared probes; use fewer, or argN for args[N]");
}

static enum provider_overlap overlap_with(struct checker *checker, const struct description *description,
                                          const struct provider *provider)
{
	count_comparison(checker);
	return description->kind == DESCRIPTION_OPEN ? checker->matcher->provider(description, provider->name)
	                                             : OVERLAP_NONE;
}

static bool may_be_probe(struct checker *checker, const struct description *description,
                         const struct provider *provider, const char *glob)
{
	count_comparison(checker);
	list_each (alias, provider->aliases)
		count_comparison(checker);
	return checker->matcher->probe(description, provider, glob);
}

static bool may_meet_entity(struct checker *checker, const struct description *description,
                            const struct provider *provider)
{
	if (!provider->entity_rules || overlap_with(checker, description, provider) == OVERLAP_NONE)
		return false;
	list_each (rule, provider->entity_rules)
		list_each (pattern, rule->probes)
			if (may_be_probe(checker, description, provider, pattern->glob))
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

static bool is_placed_alike(const struct probe_parameter *left, const struct probe_parameter *right)
{
	const struct parameter_part *one = left->parts, *other = right->parts;

	for (; one && other; one = one->next, other = other->next)
		if (one->argument != other->argument || one->shift != other->shift)
			return false;
	return left->length_index == right->length_index && left->argument == right->argument;
}

static void consider(void *context, const char *provider, const struct probe_declaration *probe)
{
	struct argument_types *types = context;
	struct checker *checker = types->checker;
	const struct probe_parameter *parameter = find_parameter(probe, types->index);

	types->has_match = true;
	if (!parameter)
		return;
	if (parameter->problem)
		FAIL(checker, types->syntax->position, "D_ARGS_TYPE",
		     "args[%u] cannot be read in %s:::%s: %s; argN has the plain words", types->index, provider, probe->name,
		     parameter->problem);
	if (!types->probe) {
		types->provider = provider;
		types->probe = probe;
	}
	const struct probe_parameter *first = find_parameter(types->probe, types->index);

	if (type_equals(first->type, parameter->type) && !is_placed_alike(first, parameter))
		FAIL(checker, types->syntax->position, "D_ARGS_MULTI",
		     "args[%u] is passed in one way in %s:::%s, and in another in %s:::%s; give each a clause", types->index,
		     types->provider, types->probe->name, provider, probe->name);
	if (!type_equals(first->type, parameter->type))
		FAIL(checker, types->syntax->position, "D_ARGS_MULTI",
		     "args[%u] is of type %s in %s:::%s, but %s in %s:::%s; narrow the description, or use arg%u", types->index,
		     first->type->name, types->provider, types->probe->name, parameter->type->name, provider, probe->name,
		     types->index);
}

static bool is_literal(const char *glob)
{
	return *glob && !strpbrk(glob, "*?[\\");
}

static void collect_from_provider(struct checker *checker, struct argument_types *types,
                                  const struct description *description, const struct provider *provider)
{
	list_each (probe, provider->probes) {
		if (probe->origins || !may_be_probe(checker, description, provider, probe->name))
			continue;
		/* An earlier declaration in the list hides this one. */
		if (is_literal(probe->name) && provider_find_probe(provider, probe->name) != probe)
			continue;
		consider(types, provider->name, probe);
		if (is_literal(description->name))
			return;
	}
}

/* For types, the first of two fields is taken for a function only if it names no declared provider. */
static void collect_types(struct checker *checker, struct argument_types *types, const struct description *description)
{
	enum provider_overlap best = OVERLAP_BY_FUNCTION;

	list_each (provider, description->kind == DESCRIPTION_DERIVED ? checker->program->providers : NULL)
		list_each (probe, provider->probes)
			if (probe->origins && checker->matcher->derived(description, provider->name, probe->name))
				consider(types, provider->name, probe);
	list_each (provider, checker->program->providers)
		if (overlap_with(checker, description, provider) == OVERLAP_BY_NAME)
			best = OVERLAP_BY_NAME;
	list_each (provider, description->id ? NULL : checker->program->providers)
		if (overlap_with(checker, description, provider) == best)
			collect_from_provider(checker, types, description, provider);
}

bool checker_is_declared(struct checker *checker, const struct description *description)
{
	list_each (provider, checker->program->providers)
		if (provider->probes && !provider->probes->origins &&
		    checker->matcher->provider(description, provider->name) == OVERLAP_BY_NAME)
			return true;
	return false;
}

static struct node *read_argument(struct checker *checker, struct position position, uint32_t index,
                                  const struct type *type)
{
	struct node *node = node_new(checker, NODE_ARGUMENT, position, &type_int64);

	node->value = index;
	return node_convert(checker, node, type);
}

/* The struct is put together in the script's memory. The cast keeps it from being taken for a translator's. */
static struct node *read_parts(struct checker *checker, struct position position,
                               const struct probe_parameter *parameter)
{
	struct node *record = node_new(checker, NODE_STRUCT, position, parameter->type), **end = &record->arguments;

	list_each (part, parameter->parts) {
		const struct type *type = type_find_predefined(arena_format(checker->arena, "uint%u_t", part->size * 8));
		struct member member = {.name = "", .type = type, .offset = part->offset, .size = part->size};
		struct node *bits = node_wrap(checker, NODE_BINARY, &type_uint64,
		                              read_argument(checker, position, part->argument, &type_uint64));

		bits->operation = OP_SHIFT_RIGHT;
		bits->is_unsigned = true;
		bits->right = node_integer(checker, position, &type_int, part->shift);
		*end = node_wrap(checker, NODE_MEMBER, type, bits);
		(*end)->member = arena_copy(checker->arena, &member, sizeof(member));
		end = &(*end)->next;
	}
	return node_wrap(checker, NODE_CAST, parameter->type, record);
}

static struct node *read_native(struct checker *checker, struct position position,
                                const struct probe_parameter *parameter)
{
	const struct type *type = parameter->type;

	if (parameter->parts)
		return read_parts(checker, position, parameter);
	if (parameter->length_index >= 0)
		return node_counted_text(checker, read_argument(checker, position, parameter->argument, &type_uintptr),
		                         read_argument(checker, position, (uint32_t)parameter->length_index, &type_size));
	if (type_is_record(type))
		FAIL(checker, position, "D_ARGS_TYPE", "this is a %s, passed by value; use arg%u", type->name,
		     parameter->argument);
	return read_argument(checker, position, parameter->argument, type->kind == TYPE_FLOAT ? &type_double : type);
}

static struct node *read_parameter(struct checker *checker, const struct argument_types *types)
{
	const struct probe_parameter *parameter = find_parameter(types->probe, types->index);
	const struct probe_parameter *native =
		types->probe->translated ? &types->probe->parameters[parameter->argument] : parameter;
	struct position position = types->syntax->position;
	struct node *node = read_native(checker, position, native);

	if (type_equals(parameter->type, native->type))
		return node;
	/* xlate<TRANSLATED>((NATIVE)argN) */
	struct syntax name = {
		.kind = SYNTAX_NAME, .position = position, .text = arena_format(checker->arena, "arg%u", native->argument)};
	struct syntax cast = {.kind = SYNTAX_CAST, .position = position, .type = native->type, .left = &name};
	struct node *translated = check_translation(checker, &cast, node, parameter->type);

	if (!translated && !node_is_assignable(node, parameter->type))
		FAIL(checker, position, "D_PROV_PRXLATOR", "args[%u] needs a translator from %s to %s", types->index,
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
	struct argument_types types = {.syntax = syntax, .index = (uint32_t)index, .checker = checker};
	bool is_undeclared = false;

	list_each (description, checker->clause->descriptions) {
		types.has_match = description->kind == DESCRIPTION_BUILTIN_WITHOUT_ARGS;
		collect_types(checker, &types, description);
		if (!types.has_match) {
			notes_read(checker->notes, description, true);
			collect_types(checker, &types, description);
		}
		if (!types.has_match)
			checker_import_probes(checker, description, consider, &types);
		is_undeclared |= !types.has_match;
	}
	if (types.probe)
		return read_parameter(checker, &types);
	if (!is_undeclared)
		FAIL(checker, syntax->position, "D_ARGS_IDX", "%s has no args[%u]", checker->clause->descriptions->text,
		     types.index);
	return read_argument(checker, syntax->position, types.index, &type_int64);
}
