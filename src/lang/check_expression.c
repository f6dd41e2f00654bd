/* Hands each kind of syntax to its check, within the limits of depth and size. */
#include "lang/checker.h"

static void count_work(struct checker *checker, struct position position)
{
	if (++checker->work > (size_t)2 * LIMIT_NODES)
		FAIL(checker, position, "D_LIMIT",
		     "with its inlines and translators expanded, the program has more than %d operators and operands",
		     LIMIT_NODES);
}

struct node *node_new(struct checker *checker, enum node_kind kind, struct position position, const struct type *type)
{
	struct node node = {.kind = kind, .position = position, .type = type};

	count_work(checker, position);
	return arena_copy(checker->arena, &node, sizeof(node));
}

struct node *node_integer(struct checker *checker, struct position position, const struct type *type, int64_t value)
{
	struct node *node = node_new(checker, NODE_INTEGER, position, type);

	node->value = value;
	return node;
}

struct node *node_wrap(struct checker *checker, enum node_kind kind, const struct type *type, struct node *left)
{
	struct node *node = node_new(checker, kind, left->position, type);

	node->left = left;
	return node;
}

uint32_t node_count(const struct node *list)
{
	uint32_t count = 0;

	for (; list; list = list->next)
		count++;
	return count;
}

static struct node *check_integer(struct checker *checker, const struct syntax *syntax)
{
	return node_integer(checker, syntax->position, syntax->type, syntax->value);
}

/* A literal is not cut to strsize here, since it may be a format, which has no such limit. finish_nodes() cuts the
 * others. */
static struct node *check_string(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = node_new(checker, NODE_STRING, syntax->position, checker->string);

	node->text = syntax->text;
	return node;
}

/* SYNTAX_IF is only ever a statement. */
static syntax_check *const checks[SYNTAX_KIND_COUNT] = {
	[SYNTAX_INTEGER] = check_integer,
	[SYNTAX_STRING] = check_string,
	[SYNTAX_NAME] = check_name,
	[SYNTAX_AGGREGATION] = check_aggregation,
	[SYNTAX_CALL] = check_call,
	[SYNTAX_INDEX] = check_index,
	[SYNTAX_MEMBER] = check_member,
	[SYNTAX_ARROW] = check_member,
	[SYNTAX_UNARY] = check_unary,
	[SYNTAX_DEREFERENCE] = check_dereference,
	[SYNTAX_ADDRESS] = check_address,
	[SYNTAX_STEP] = check_assignment,
	[SYNTAX_BINARY] = check_binary,
	[SYNTAX_ASSIGN] = check_assignment,
	[SYNTAX_CONDITIONAL] = check_conditional,
	[SYNTAX_COMMA] = check_comma,
	[SYNTAX_CAST] = check_cast,
	[SYNTAX_SIZEOF] = check_sizeof,
	[SYNTAX_OFFSETOF] = check_offsetof,
	[SYNTAX_STRINGOF] = check_stringof,
	[SYNTAX_XLATE] = check_xlate,
};

struct node *check_expression(struct checker *checker, const struct syntax *syntax)
{
	count_work(checker, syntax->position);
	if (++checker->depth > LIMIT_NESTING)
		FAIL(checker, syntax->position, "D_LIMIT", "this expression is more than %d operators deep; split it up",
		     LIMIT_NESTING);
	struct node *node = checks[syntax->kind](checker, syntax);

	checker->depth--;
	return node;
}

bool node_is_action(const struct node *node)
{
	return node->kind == NODE_BUILTIN && node->builtin->kind == BUILTIN_ACTION && node->type->kind == TYPE_VOID;
}

bool node_is_dynamic(const struct node *node)
{
	return node->kind == NODE_AGGREGATION || (node->kind == NODE_ADDRESS && node->left->kind == NODE_STRUCT) ||
	       (node->kind == NODE_BUILTIN && node->builtin->kind == BUILTIN_AGGREGATOR);
}

void checker_require_value(struct checker *checker, const struct node *node, const char *tag)
{
	if (node_is_action(node))
		FAIL(checker, node->position, tag, "%s() is an action, and must be a statement of its own",
		     node->builtin->name);
	if (node->kind == NODE_BUILTIN && node->builtin->kind == BUILTIN_AGGREGATOR)
		FAIL(checker, node->position, tag, "%s() can only be assigned to an aggregation, as in @a = %s(...)",
		     node->builtin->name, node->builtin->name);
	if (node->kind == NODE_AGGREGATION)
		FAIL(checker, node->position, tag, "@%s has no value inside a clause; printa() prints it",
		     node->aggregation->name);
	if (node->kind == NODE_ADDRESS && node->left->kind == NODE_STRUCT)
		FAIL(checker, node->position, tag, "a translated pointer can only be followed, with -> or *");
	if (node->type->kind == TYPE_VOID)
		FAIL(checker, node->position, tag, "this is of type void, and has no value");
}

struct node *check_value(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = check_expression(checker, syntax);

	checker_require_value(checker, node, "D_OP_INCOMPAT");
	return node;
}

bool checker_evaluate(struct checker *checker, const struct syntax *syntax, int64_t *value)
{
	const struct node *node = check_expression(checker, syntax);

	*value = node->value;
	return node->kind == NODE_INTEGER && node->type->kind == TYPE_INTEGER;
}
