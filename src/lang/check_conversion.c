/* Which values can become which types, implicitly or by a cast. */
#include "lang/checker.h"

bool node_is_zero(const struct node *node)
{
	return node->kind == NODE_INTEGER && node->type->kind == TYPE_INTEGER && node->value == 0;
}

static bool point_alike(const struct type *left, const struct type *right)
{
	if (!type_is_indexable(left) || !type_is_indexable(right))
		return false;
	return left->target->kind == TYPE_VOID || right->target->kind == TYPE_VOID ||
	       type_equals(left->target, right->target) || (type_is_text(left) && type_is_text(right));
}

bool nodes_are_compatible_pointers(const struct node *left, const struct node *right)
{
	return point_alike(left->type, right->type) || (type_is_indexable(left->type) && node_is_zero(right)) ||
	       (node_is_zero(left) && type_is_indexable(right->type));
}

bool node_is_assignable(const struct node *node, const struct type *type)
{
	if (type->kind == TYPE_ARRAY)
		return type_equals(type, node->type) || (type_is_text(type) && type_is_text(node->type));
	if (type_is_indexable(type))
		return node_is_zero(node) || point_alike(type, node->type);
	if (type->kind == TYPE_STACK && node_is_zero(node))
		return true;
	if (type->kind == TYPE_INTEGER || type_is_symbolic(type))
		return node->type->kind == type->kind;
	return type_equals(type, node->type);
}

/* Whether the value can exceed the width of its type. Operators compute in 64 bits, so their results can. */
static bool may_overflow(const struct node *node)
{
	return node->type->kind == TYPE_INTEGER && node->type->size < 8 && node->kind != NODE_VARIABLE &&
	       node->kind != NODE_CAST;
}

static struct node *cast(struct checker *checker, struct node *node, const struct type *type)
{
	if (node_points_to_kernel(node))
		type = type_in_space(checker->arena, type, SPACE_KERNEL);
	if (node->kind == NODE_INTEGER && type_is_scalar(type))
		return node_integer(checker, node->position, type, type_narrow(type, node->value));
	return node_wrap(checker, NODE_CAST, type, node);
}

struct node *node_decay(struct checker *checker, struct node *node)
{
	if (node->type->kind != TYPE_ARRAY && node->type->kind != TYPE_STRING)
		return node;
	return cast(checker, node, type_pointer_to(checker->arena, node->type->target));
}

struct node *node_convert(struct checker *checker, struct node *node, const struct type *type)
{
	if (type_equals(node->type, type) && !may_overflow(node))
		return node;
	/* An array of characters is filled from a string. */
	if (type->kind == TYPE_ARRAY)
		return node_convert(checker, node, checker->string);
	if (type->kind == TYPE_INTEGER)
		node = node_decay(checker, node);
	return cast(checker, node, type);
}

struct node *check_cast(struct checker *checker, const struct syntax *syntax)
{
	const struct type *type = syntax->type;
	struct node *node = check_expression(checker, syntax->left);

	if (type == &type_void && node->type->kind == TYPE_VOID && !node_is_dynamic(node) && !node_is_action(node))
		return node;
	checker_require_value(checker, node, type == &type_void && node_is_action(node) ? "D_CG_EXPR" : "D_CAST_INVAL");
	bool is_from_scalar = type_is_scalar(node->type) || type_is_indexable(node->type);

	if (type == &type_void && !type_is_symbolic(node->type))
		return cast(checker, node, type);
	if (is_from_scalar && type_is_scalar(type))
		return cast(checker, type->kind == TYPE_INTEGER ? node_decay(checker, node) : node, type);
	if ((is_from_scalar && type->kind == TYPE_STRING) || type_equals(type, node->type))
		return node_convert(checker, node, type);
	FAIL(checker, syntax->position, "D_CAST_INVAL", "%s cannot be cast to %s", node->type->name, type->name);
}

struct node *check_stringof(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = check_prefix_operand(checker, syntax->left);

	checker_require_value(checker, node, "D_STRINGOF_TYPE");
	if (!type_is_scalar(node->type) && !type_is_indexable(node->type))
		FAIL(checker, syntax->position, "D_STRINGOF_TYPE", "stringof needs an address or an array, not %s",
		     node->type->name);
	return node_convert(checker, node, checker->string);
}
