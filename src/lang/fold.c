/* Constant folding, which computes in 64 bits exactly as the generated code does. */
#include "lang/checker.h"

static uint64_t divide(const struct node *node, int64_t left, int64_t right)
{
	bool is_quotient = node->operation == OP_DIVIDE;

	if (node->is_unsigned)
		return is_quotient ? (uint64_t)left / (uint64_t)right : (uint64_t)left % (uint64_t)right;
	/* INT64_MIN / -1 traps in C, and wraps in D. */
	if (right == -1)
		return is_quotient ? 0 - (uint64_t)left : 0;
	return (uint64_t)(is_quotient ? left / right : left % right);
}

static uint64_t compute(const struct node *node, int64_t signed_left, int64_t signed_right)
{
	uint64_t left = (uint64_t)signed_left, right = (uint64_t)signed_right;
	bool is_less = node->is_unsigned ? left < right : signed_left < signed_right;

	if (node->operation == OP_DIVIDE || node->operation == OP_REMAINDER)
		return divide(node, signed_left, signed_right);
	const uint64_t results[] = {
		[OP_ADD] = left + right,
		[OP_SUBTRACT] = left - right,
		[OP_MULTIPLY] = left * right,
		[OP_AND] = left & right,
		[OP_OR] = left | right,
		[OP_XOR] = left ^ right,
		[OP_SHIFT_LEFT] = left << right % 64,
		[OP_SHIFT_RIGHT] = node->is_unsigned ? left >> right % 64 : (uint64_t)(signed_left >> right % 64),
		[OP_EQUAL] = left == right,
		[OP_NOT_EQUAL] = left != right,
		[OP_LESS] = is_less,
		[OP_LESS_EQUAL] = is_less || left == right,
		[OP_GREATER] = !is_less && left != right,
		[OP_GREATER_EQUAL] = !is_less,
		[OP_LOGICAL_AND] = left && right,
		[OP_LOGICAL_OR] = left || right,
		[OP_LOGICAL_XOR] = !left != !right,
		[OP_NEGATE] = 0 - left,
		[OP_COMPLEMENT] = ~left,
		[OP_NOT] = !left,
	};

	return results[node->operation];
}

struct node *node_fold(struct node *node)
{
	const struct node *left = node->left, *right = node->right;

	if (left->kind != NODE_INTEGER)
		return node;
	bool is_decided = node->operation == (left->value ? OP_LOGICAL_OR : OP_LOGICAL_AND);

	if (right && right->kind != NODE_INTEGER && !is_decided)
		return node;
	int64_t operand = right ? right->value : 0;

	/* Division by an inline that is 0 is not folded: it faults at run time, if it is reached. */
	if ((node->operation == OP_DIVIDE || node->operation == OP_REMAINDER) && operand == 0)
		return node;
	int64_t value = (int64_t)compute(node, left->value, operand);

	*node = (struct node){.kind = NODE_INTEGER, .position = node->position, .type = node->type, .value = value};
	return node;
}
