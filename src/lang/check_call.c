/* Calls, checked against the signatures of the built-in table. */
#include <assert.h>

#include "lang/checker.h"

enum {
	MAX_PARAMETERS = 8
};

struct signature {
	const char *result;
	const char *parameters[MAX_PARAMETERS];
	uint32_t count, required;
	bool is_variadic;
};

/* The error tags that DTrace gives for a bad first argument of these actions, in place of the general D_PROTO_ARG. */
static const struct {
	const char *name, *tag;
} first_argument_tags[] = {
	{"clear", "D_CLEAR_AGGARG"},           {"trunc", "D_TRUNC_AGGARG"},     {"normalize", "D_NORMALIZE_AGGARG"},
	{"denormalize", "D_NORMALIZE_AGGARG"}, {"tracemem", "D_TRACEMEM_ADDR"},
};

static const struct type symbolic_types[] = {
	{.kind = TYPE_STACK, .name = "stack", .size = 8, .alignment = 8},
	{.kind = TYPE_SYMBOL, .name = "symbol", .size = 8, .alignment = 8},
	{.kind = TYPE_MODULE, .name = "module", .size = 8, .alignment = 8},
	{.kind = TYPE_ADDRESS, .name = "location", .size = 8, .alignment = 8},
};

static const char *find_tag(const struct builtin *builtin, uint32_t number)
{
	for (size_t i = 0; number == 1 && i < ARRAY_SIZE(first_argument_tags); i++)
		if (strcmp(first_argument_tags[i].name, builtin->name) == 0)
			return first_argument_tags[i].tag;
	return builtin->kind == BUILTIN_AGGREGATOR ? "D_AGG_SCALAR" : "D_PROTO_ARG";
}

static const char *trim(struct checker *checker, const char *text, size_t length)
{
	for (; length && *text == ' '; length--)
		text++;
	while (length && (text[length - 1] == ' ' || text[length - 1] == '?'))
		length--;
	return arena_copy(checker->arena, text, length);
}

static struct signature read_signature(struct checker *checker, const char *text)
{
	size_t length = strcspn(text, "(");
	struct signature signature = {.result = trim(checker, text, length)};

	for (text += length; *text == '(' || *text == ','; text += length) {
		length = strcspn(++text, ",)");
		const char *parameter = trim(checker, text, length);

		if (strcmp(parameter, "...") == 0) {
			signature.is_variadic = true;
		} else if (*parameter && strcmp(parameter, "void") != 0) {
			assert(signature.count < MAX_PARAMETERS);
			signature.parameters[signature.count++] = parameter;
			signature.required += text[length - 1] != '?';
		}
	}
	return signature;
}

/* A type name in a signature always means the predefined type, even if the script has a typedef of that name. */
static const struct type *resolve_type(struct checker *checker, const char *name)
{
	size_t length = strlen(name);

	if (name[length - 1] == '*')
		return type_pointer_to(checker->arena, resolve_type(checker, trim(checker, name, length - 1)));
	if (strcmp(name, "string") == 0)
		return checker->string;
	if (strcmp(name, "address") == 0)
		return &type_uintptr;
	for (size_t i = 0; i < ARRAY_SIZE(symbolic_types); i++)
		if (strcmp(name, symbolic_types[i].name) == 0)
			return &symbolic_types[i];
	const struct type *type = type_find_predefined(name);

	assert(type);
	return type;
}

void check_argument_count(struct checker *checker, const struct node *call, uint32_t least, uint32_t most)
{
	uint32_t count = node_count(call->arguments), bound = count < least ? least : most;
	const char *side = count < least ? "at least " : "at most ";

	if (count < least || count > most)
		FAIL(checker, call->position, "D_PROTO_LEN", "%s() takes %s%u argument%s, not %u", call->builtin->name,
		     least == most ? "" : side, bound, bound == 1 ? "" : "s", count);
}

/* A parameter that a provider declares as a string is still a pointer where an address is wanted. */
static struct node *as_address(struct node *argument)
{
	if (argument->type->kind == TYPE_STRING && argument->kind == NODE_CAST && argument->left->kind == NODE_ARGUMENT)
		return argument->left;
	return argument->kind == NODE_BUILTIN && argument->is_counted_argument ? argument->arguments : argument;
}

/* Returns NULL if the argument does not fit. */
static struct node *convert_argument(struct checker *checker, const struct node *call, struct node *argument,
                                     const char *parameter)
{
	if (strcmp(parameter, "key") == 0)
		parameter = argument->type->kind == TYPE_INTEGER ? "int64_t" : "string";
	const struct type *type = resolve_type(checker, parameter);

	if (strcmp(parameter, "address") == 0) {
		argument = as_address(argument);
		argument->next = NULL;
		if (type_is_scalar(argument->type) || type_is_indexable(argument->type))
			return node_convert(checker, argument, type);
	}
	if (call->builtin->kind == BUILTIN_AGGREGATOR && !type_is_scalar(argument->type))
		FAIL(checker, argument->position, "D_AGG_SCALAR", "%s() needs an integer, not %s", call->builtin->name,
		     argument->type->name);
	if (call->builtin->kind == BUILTIN_AGGREGATOR || node_is_assignable(argument, type))
		return node_convert(checker, argument, type);
	return NULL;
}

static struct node *match_argument(struct checker *checker, const struct node *call, struct node *argument,
                                   const char *parameter, uint32_t number)
{
	const char *tag = find_tag(call->builtin, number);

	if (strcmp(parameter, "@") == 0) {
		if (argument->kind != NODE_AGGREGATION)
			FAIL(checker, argument->position, tag, "argument %u of %s() must be an aggregation, not %s", number,
			     call->builtin->name, argument->type->name);
		return argument;
	}
	if (strcmp(parameter, "any") == 0) {
		if (!call->builtin->check)
			checker_require_value(checker, argument, tag);
		return argument;
	}
	checker_require_value(checker, argument, tag);
	struct node *converted = convert_argument(checker, call, argument, parameter);

	if (!converted)
		FAIL(checker, argument->position, tag, "argument %u of %s() must be of type %s, not %s%s", number,
		     call->builtin->name, parameter, argument->type->name,
		     argument->kind == NODE_ARGUMENT && strcmp(parameter, "string") == 0
		         ? "; copyinstr() reads the string at an address"
		         : "");
	return converted;
}

static void match_arguments(struct checker *checker, struct node *call, const struct signature *signature)
{
	struct node **link = &call->arguments;

	check_argument_count(checker, call, signature->required, signature->is_variadic ? UINT32_MAX : signature->count);
	for (uint32_t i = 0; *link && i < signature->count; i++, link = &(*link)->next) {
		struct node *next = (*link)->next;

		(*link)->next = NULL;
		*link = match_argument(checker, call, *link, signature->parameters[i], i + 1);
		(*link)->next = next;
	}
}

struct node *check_builtin(struct checker *checker, const struct builtin *builtin, struct position position,
                           const struct syntax *arguments, struct aggregation *aggregation)
{
	struct signature signature = read_signature(checker, builtin->signature);
	struct node *call = node_new(checker, NODE_BUILTIN, position, resolve_type(checker, signature.result));
	struct node **end = &call->arguments;

	call->builtin = builtin;
	call->aggregation = aggregation;
	list_each (argument, arguments) {
		*end = check_expression(checker, argument);
		end = &(*end)->next;
	}
	struct node *first = call->arguments;

	/* copyinstr(args[N]) of a `string NAME[LENGTH]` parameter: args[N] already is a copyinstr() with that length.
	 * Copying again without the length would read past the text, which has no NUL. */
	if (first && first->is_counted_argument && first->builtin == builtin && !first->next)
		return first;
	match_arguments(checker, call, &signature);
	if (builtin->check)
		builtin->check(checker, call);
	return call;
}

/* NULL if the expression names a member, a type or a symbol that does not exist. */
static struct node *try_expression(struct checker *checker, const struct syntax *syntax)
{
	const struct checker before = *checker;
	struct failure *failure = checker->failure;
	jmp_buf *outer = failure->escape;
	jmp_buf escape;

	failure->escape = &escape;
	if (setjmp(escape) == 0) {
		struct node *node = check_expression(checker, syntax);

		failure->escape = outer;
		return node;
	}
	failure->escape = outer;

	const char *tag = failure->error->tag;

	if (strcmp(tag, "D_TYPE_MEMBER") != 0 && strcmp(tag, "D_IDENT_UNDEF") != 0 && strcmp(tag, "D_OP_INCOMPLETE") != 0 &&
	    strcmp(tag, "D_OP_SOU") != 0)
		longjmp(*outer, 1);
	checker->depth = before.depth;
	checker->bindings = before.bindings;
	checker->selected_member = before.selected_member;
	return NULL;
}

/* firstof(a, b, ...) is the first of its arguments that this kernel, or this program, has the names for. */
static struct node *check_first_of(struct checker *checker, const struct syntax *syntax)
{
	const struct syntax *choice = syntax->arguments;

	if (!choice)
		FAIL(checker, syntax->position, "D_PROTO_LEN", "firstof() takes at least 1 argument, not 0");
	for (struct node *node; choice->next; choice = choice->next)
		if ((node = try_expression(checker, choice)))
			return node;
	return check_expression(checker, choice);
}

struct node *check_call(struct checker *checker, const struct syntax *syntax)
{
	const struct syntax *name = syntax->left;

	if (name->kind != SYNTAX_NAME || name->storage != STORAGE_GLOBAL)
		FAIL(checker, syntax->position, "D_FUNC_IDENT", "only a built-in function can be called");
	if (strcmp(name->text, "firstof") == 0)
		return check_first_of(checker, syntax);

	const struct builtin *builtin = checker->find_builtin(name->text);

	if (builtin ? builtin->kind == BUILTIN_VARIABLE
	            : definitions_look_up(&checker->definitions, NAMES_GLOBAL, name->text) != NULL)
		FAIL(checker, syntax->position, "D_FUNC_IDKIND", "%s is not a function", name->text);
	if (!builtin) {
		checker_refuse_unsupported(checker, name);
		FAIL(checker, syntax->position, "D_FUNC_UNDEF", "there is no function named %s", name->text);
	}
	if (builtin->kind != BUILTIN_AGGREGATOR)
		return check_builtin(checker, builtin, syntax->position, syntax->arguments, NULL);
	/* An aggregating function outside `@a = f()`. Return a void node: the expression around it then reports the misuse,
	 * with the tag that DTrace gives there. */
	struct node *call = node_new(checker, NODE_BUILTIN, syntax->position, &type_void);

	call->builtin = builtin;
	return call;
}
