/* Inlines and translators. Both are expanded like macros: the body is checked again at each use, and an argument at
 * each mention of its parameter. Built-in ones are checked only there, and only for the member that is used, so that a
 * script does not depend on the parts of the kernel that it leaves alone. */
#include "lang/checker.h"

const struct binding *checker_find_binding(const struct checker *checker, const struct syntax *name)
{
	list_each (binding, name->storage == STORAGE_GLOBAL ? checker->bindings : NULL)
		if (binding->parameter->name && strcmp(binding->parameter->name, name->text) == 0)
			return binding;
	return NULL;
}

static struct node *check_within(struct checker *checker, const struct binding *bindings, const struct syntax *syntax)
{
	const struct binding *outer = checker->bindings;

	checker->bindings = bindings;
	struct node *node = check_expression(checker, syntax);

	checker->bindings = outer;
	return node;
}

struct node *check_binding(struct checker *checker, const struct binding *binding, struct position position)
{
	if (!binding->argument)
		return node_new(checker, NODE_ARGUMENT, position, binding->parameter->type);
	return node_convert(checker, check_within(checker, binding->caller, binding->argument), binding->parameter->type);
}

/* Pairs each parameter with its argument. `arguments` is NULL when the definition itself is checked: each parameter
 * then stands for an unknown value of its type. */
static const struct binding *bind(struct checker *checker, const struct parameter *parameters,
                                  const struct syntax *arguments)
{
	const struct binding *bindings = NULL;

	list_each (parameter, parameters) {
		struct binding binding = {bindings, parameter, arguments, checker->bindings};

		bindings = arena_copy(checker->arena, &binding, sizeof(binding));
		arguments = arguments ? arguments->next : NULL;
	}
	return bindings;
}

static struct node *expand(struct checker *checker, const struct binding *bindings, const struct syntax *body,
                           const struct type *type, const char *name, const char *tag)
{
	struct node *node = check_within(checker, bindings, body);

	checker->expansion_count++;
	if (node->kind == NODE_AGGREGATION || !node_is_assignable(node, type))
		FAIL(checker, body->position, tag, "%s is of type %s, but its value is of type %s", name, type->name,
		     node->type->name);
	/* Keep a constant that is too wide for the inline's type, as DTrace does: scripts write `inline int LIMIT =
	 * 5000000000;`. */
	if (!bindings && node->kind == NODE_INTEGER && type->kind == TYPE_INTEGER && type->size < node->type->size &&
	    type_narrow(type, node->value) != node->value)
		return node;
	return node_convert(checker, node, type);
}

void checker_define_inline(struct checker *checker, const char *name, struct definition definition)
{
	const struct builtin *builtin = checker->find_builtin(name);

	if (builtin && !(builtin->flags & BUILTIN_YIELDS))
		FAIL(checker, definition.position, "D_DECL_IDRED", "%s is built in; choose another name", name);
	if (checker->definitions.scope != SCOPE_PROFILE)
		expand(checker, bind(checker, definition.parameters, NULL), definition.body, definition.type, name,
		       "D_OP_INCOMPAT");
	checker_define(checker, name, definition);
}

struct node *check_inline(struct checker *checker, const struct definition *definition, const struct syntax *name,
                          const struct syntax *arguments)
{
	const struct type *types[LIMIT_KEYS];
	struct node use = {.position = name->position, .arguments = check_keys(checker, arguments, false)};
	uint32_t count = 0;

	list_each (parameter, definition->parameters)
		types[count++] = parameter->type;
	checker_match_keys(checker, &use, name->text, types, count);
	struct node *node = expand(checker, bind(checker, definition->parameters, arguments), definition->body,
	                           definition->type, name->text, "D_OP_INCOMPAT");

	node->position = name->position;
	return node;
}

static struct node *translate(struct checker *checker, const struct translator *translator, const struct syntax *input,
                              struct position position)
{
	const struct binding *bindings = bind(checker, &translator->input, input);
	struct node *record = node_new(checker, NODE_STRUCT, position, translator->output);
	struct node **end = &record->arguments;
	const char *wanted = translator->is_built_in ? checker->selected_member : NULL;

	list_each (translation, translator->translations) {
		const struct member *member = translation->member;

		if (wanted && strcmp(member->name, wanted) != 0)
			continue;
		*end = node_wrap(checker, NODE_MEMBER, member->type,
		                 expand(checker, bindings, translation->value, member->type, member->name, "D_XLATE_INCOMPAT"));
		(*end)->member = member;
		end = &(*end)->next;
	}
	return record;
}

void checker_define_translator(struct checker *checker, struct translator *translator)
{
	struct translator **link = &checker->translators;

	for (; *link; link = &(*link)->next)
		if ((*link)->output == translator->output && type_equals((*link)->input.type, translator->input.type))
			FAIL(checker, translator->input.position, "D_XLATE_REDECL",
			     "a translator from %s to %s has already been declared", translator->input.type->name,
			     translator->output->name);
	translator->is_built_in = checker->definitions.scope == SCOPE_PROFILE;
	if (!translator->is_built_in)
		translate(checker, translator, NULL, translator->input.position);
	*link = translator;
}

/* Prefers a translator from exactly the input's type to one from a type that the input is merely assignable to. */
static const struct translator *find_translator(struct checker *checker, const struct node *input,
                                                const struct type *output)
{
	const struct translator *compatible = NULL;

	list_each (translator, checker->translators) {
		if (translator->output != output)
			continue;
		if (type_equals(translator->input.type, input->type))
			return translator;
		if (!compatible && node_is_assignable(input, translator->input.type))
			compatible = translator;
	}
	return compatible;
}

struct node *check_translation(struct checker *checker, const struct syntax *syntax, const struct node *input,
                               const struct type *type)
{
	const struct type *output = type->kind == TYPE_POINTER ? type->target : type;
	const struct translator *translator = find_translator(checker, input, output);

	if (!translator)
		return NULL;
	struct node *record = translate(checker, translator, syntax, syntax->position);

	return output == type ? record : node_wrap(checker, NODE_ADDRESS, type, record);
}

struct node *check_xlate(struct checker *checker, const struct syntax *syntax)
{
	const struct node *input = check_value(checker, syntax->left);
	struct node *node = check_translation(checker, syntax->left, input, syntax->type);

	if (!node)
		FAIL(checker, syntax->position, "D_XLATE_NONE", "there is no translator from %s to %s", input->type->name,
		     syntax->type->name);
	return node;
}
