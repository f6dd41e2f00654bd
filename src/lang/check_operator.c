/* Unary, binary and conditional operators. */
#include "lang/checker.h"

static bool is_comparison(enum operation operation)
{
	return operation >= OP_EQUAL && operation <= OP_GREATER_EQUAL;
}

static bool is_logical(enum operation operation)
{
	return operation >= OP_LOGICAL_AND && operation <= OP_LOGICAL_XOR;
}

static bool is_shift(enum operation operation)
{
	return operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT;
}

static bool is_additive(enum operation operation)
{
	return operation == OP_ADD || operation == OP_SUBTRACT;
}

static bool is_integer(const struct node *node)
{
	return node->type->kind == TYPE_INTEGER;
}

static bool is_stack(const struct node *node)
{
	return node->type->kind == TYPE_STACK;
}

static bool points_to_object(const struct node *node)
{
	return type_is_indexable(node->type) && node->type->target->size > 0;
}

bool operation_is_unsigned(enum operation operation, const struct type *left, const struct type *right)
{
	return !(is_shift(operation) ? left : type_common(left, right))->is_signed;
}

static _Noreturn void refuse_operands(struct checker *checker, const struct syntax *syntax, const struct node *left,
                                      const struct node *right)
{
	const char *remedy = "";

	if (left->type->kind == TYPE_STRING && right->type->kind == TYPE_STRING)
		remedy = "; strjoin() joins strings";
	else if ((left->type->kind == TYPE_STRING && is_integer(right)) ||
	         (right->type->kind == TYPE_STRING && is_integer(left)))
		remedy = "; copyinstr() reads the string at an address";
	FAIL(checker, syntax->position, "D_OP_INCOMPAT", "the operands of %s have incompatible types: %s and %s%s",
	     syntax->text, left->type->name, right->type->name, remedy);
}

static void require_integer(struct checker *checker, const struct syntax *syntax, const struct node *operand)
{
	enum operation operation = syntax->operation;
	bool is_arithmetic =
		operation == OP_NONE || operation == OP_NEGATE || operation == OP_MULTIPLY || operation == OP_DIVIDE;
	const char *tag = is_arithmetic ? "D_OP_ARITH" : "D_OP_INT";

	checker_require_value(checker, operand, tag);
	if (!is_integer(operand))
		FAIL(checker, syntax->position, tag, "operator %s needs an integer, not %s", syntax->text, operand->type->name);
}

static void require_condition(struct checker *checker, const struct node *node, const char *tag)
{
	checker_require_value(checker, node, tag);
	if (!type_is_scalar(node->type) && !is_stack(node))
		FAIL(checker, node->position, tag, "a condition must be an integer or a pointer, not %s%s", node->type->name,
		     node->type->kind == TYPE_STRING ? "; compare it with \"\" or NULL" : "");
}

struct node *check_condition(struct checker *checker, const struct syntax *syntax, const char *tag)
{
	struct node *node = check_expression(checker, syntax);

	require_condition(checker, node, tag);
	return node;
}

struct node *check_unary(struct checker *checker, const struct syntax *syntax)
{
	bool is_not = syntax->operation == OP_NOT;
	struct node *operand = check_prefix_operand(checker, syntax->left);

	if (is_not)
		require_condition(checker, operand, "D_OP_SCALAR");
	else
		require_integer(checker, syntax, operand);
	if (syntax->operation == OP_NONE)
		return operand;
	struct node *node = node_new(checker, NODE_UNARY, syntax->position, is_not ? &type_int : operand->type);

	node->operation = syntax->operation;
	node->left = operand;
	node = node_fold(node);
	/* As in C, -1U is 0xffffffff. */
	if (syntax->operation == OP_NEGATE && syntax->left->kind == SYNTAX_INTEGER && !node->type->is_signed)
		node->value = type_narrow(node->type, node->value);
	return node;
}

static struct node *binary(struct checker *checker, struct node *left, enum operation operation, struct node *right,
                           const struct type *type)
{
	struct node *node = node_wrap(checker, NODE_BINARY, type, left);

	node->operation = operation;
	node->right = right;
	node->is_unsigned = operation_is_unsigned(operation, left->type, right->type);
	return node_fold(node);
}

static struct node *scale(struct checker *checker, struct node *index, const struct type *pointer)
{
	if (pointer->target->size == 1)
		return index;
	return binary(checker, index, OP_MULTIPLY,
	              node_integer(checker, index->position, &type_long, pointer->target->size), &type_long);
}

struct node *node_offset_pointer(struct checker *checker, struct node *pointer, enum operation operation,
                                 struct node *index)
{
	struct node *start = node_decay(checker, pointer);
	struct node *sum = binary(checker, start, operation, scale(checker, index, start->type), start->type);

	return pointer->type->kind == TYPE_STRING ? node_convert(checker, sum, pointer->type) : sum;
}

static struct node *check_pointer_arithmetic(struct checker *checker, const struct syntax *syntax, struct node *left,
                                             struct node *right)
{
	if (points_to_object(left) && is_integer(right))
		return node_offset_pointer(checker, left, syntax->operation, right);
	if (syntax->operation == OP_ADD && is_integer(left) && points_to_object(right)) {
		struct node *start = node_decay(checker, right);
		struct node *sum = binary(checker, scale(checker, left, start->type), OP_ADD, start, start->type);

		return node_convert(checker, sum, right->type->kind == TYPE_STRING ? right->type : start->type);
	}
	if (syntax->operation == OP_ADD || !points_to_object(left) || !points_to_object(right) ||
	    !nodes_are_compatible_pointers(left, right))
		refuse_operands(checker, syntax, left, right);
	struct node *size = node_integer(checker, syntax->position, &type_long, left->type->target->size);
	struct node *bytes =
		binary(checker, node_decay(checker, left), OP_SUBTRACT, node_decay(checker, right), &type_long);

	return size->value == 1 ? bytes : binary(checker, bytes, OP_DIVIDE, size, &type_long);
}

static bool meet_as_strings(const struct node *left, const struct node *right)
{
	return type_is_text(left->type) && type_is_text(right->type) &&
	       (left->type->kind == TYPE_STRING || right->type->kind == TYPE_STRING);
}

static struct node *check_comparison(struct checker *checker, const struct syntax *syntax, struct node *left,
                                     struct node *right)
{
	enum operation operation = syntax->operation;
	bool is_equality = operation == OP_EQUAL || operation == OP_NOT_EQUAL;

	if (is_equality && node_is_zero(left) && (right->type->kind == TYPE_STRING || is_stack(right)))
		return binary(checker, right, operation, left, &type_int);
	if (is_equality && is_stack(left) && node_is_assignable(right, left->type))
		return binary(checker, left, operation, right, &type_int);
	if (meet_as_strings(left, right)) {
		left = node_convert(checker, left, checker->string);
		right = node_convert(checker, right, checker->string);
	} else if (is_equality && left->type->kind == TYPE_STRING && node_is_zero(right)) {
		return binary(checker, left, operation, right, &type_int);
	} else if (nodes_are_compatible_pointers(left, right)) {
		left = node_decay(checker, left);
		right = node_decay(checker, right);
	} else if (!is_integer(left) || !is_integer(right)) {
		refuse_operands(checker, syntax, left, right);
	}
	return binary(checker, left, operation, right, &type_int);
}

/* Division by a literal 0 is a compile error, but not by an inline that is 0: scripts write `N ? x / N : 0`. */
static struct node *check_right_operand(struct checker *checker, const struct syntax *syntax)
{
	size_t expansions = checker->expansion_count;
	struct node *right = check_value(checker, syntax->right);

	if ((syntax->operation == OP_DIVIDE || syntax->operation == OP_REMAINDER) && node_is_zero(right) &&
	    expansions == checker->expansion_count)
		FAIL(checker, syntax->position, "D_DIV_ZERO", "division by zero");
	return right;
}

static struct node *check_operands(struct checker *checker, const struct syntax *syntax)
{
	enum operation operation = syntax->operation;

	if (is_logical(operation)) {
		struct node *first = check_condition(checker, syntax->left, "D_OP_SCALAR");

		return binary(checker, first, operation, check_condition(checker, syntax->right, "D_OP_SCALAR"), &type_int);
	}
	struct node *left = check_value(checker, syntax->left);
	struct node *right = check_right_operand(checker, syntax);

	if (is_comparison(operation))
		return check_comparison(checker, syntax, left, right);
	if (is_additive(operation) && !(is_integer(left) && is_integer(right)))
		return check_pointer_arithmetic(checker, syntax, left, right);
	require_integer(checker, syntax, left);
	require_integer(checker, syntax, right);
	return binary(checker, left, operation, right,
	              is_shift(operation) ? left->type : type_common(left->type, right->type));
}

struct node *check_binary(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = check_operands(checker, syntax);

	/* A fault names the line of the division. */
	if (syntax->operation == OP_DIVIDE || syntax->operation == OP_REMAINDER)
		node->position = syntax->position;
	return node;
}

struct node *check_compound_operand(struct checker *checker, const struct syntax *syntax, const struct node *left)
{
	struct node *right =
		syntax->right ? check_right_operand(checker, syntax) : node_integer(checker, syntax->position, &type_int, 1);

	if (is_integer(left) && is_integer(right))
		return right;
	if (!is_additive(syntax->operation))
		require_integer(checker, syntax, is_integer(left) ? right : left);
	if (!syntax->right && !type_is_scalar(left->type))
		FAIL(checker, syntax->position, "D_OP_SCALAR", "operator %s needs an integer or a pointer, not %s",
		     syntax->text, left->type->name);
	if (left->type->kind == TYPE_STRING || right->type->kind == TYPE_STRING ||
	    (points_to_object(left) && !is_integer(right)))
		refuse_operands(checker, syntax, left, right);
	if (left->type->kind != TYPE_POINTER || !points_to_object(left))
		FAIL(checker, syntax->position, "D_OP_VFPTR",
		     "operator %s needs an integer or a pointer to something of known size, and an integer; not %s and %s",
		     syntax->text, left->type->name, right->type->name);
	return scale(checker, right, left->type);
}

/* Brings both results of ?: to one type, and returns it. */
static const struct type *unify(struct checker *checker, const struct syntax *syntax, struct node *node)
{
	struct node *left = node->left, *right = node->right;
	const struct type *type = left->type;

	if (is_integer(left) && is_integer(right))
		return type_common(left->type, right->type);
	if (is_stack(left) && node_is_assignable(right, type))
		return type;
	if (is_stack(right) && node_is_zero(left))
		return right->type;
	if (type_is_symbolic(left->type) || type_is_symbolic(right->type))
		FAIL(checker, syntax->position, "D_OP_ACT", "?: cannot choose between symbols, or a stack and something else");
	if (type_equals(left->type, right->type) && type->kind != TYPE_ARRAY)
		return type;
	if (!nodes_are_compatible_pointers(left, right))
		refuse_operands(checker, syntax, left, right);
	if (left->type->kind == TYPE_STRING || right->type->kind == TYPE_STRING)
		type = checker->string;
	else
		type = node_decay(checker, is_integer(left) ? right : left)->type;
	node->left = node_convert(checker, left, type);
	node->right = node_convert(checker, right, type);
	return type;
}

static void refuse_statement(struct checker *checker, const struct node *operand)
{
	if (node_is_action(operand) || node_is_dynamic(operand))
		checker_require_value(checker, operand, node_is_action(operand) ? "D_OP_ACT" : "D_OP_DYN");
}

static struct node *check_side(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = check_expression(checker, syntax);

	refuse_statement(checker, node);
	checker_require_value(checker, node, "D_OP_INCOMPAT");
	return node;
}

struct node *check_conditional(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = node_new(checker, NODE_CONDITIONAL, syntax->position, NULL);

	node->condition = check_condition(checker, syntax->condition, "D_OP_SCALAR");
	/* With a constant condition, only the chosen side is checked, and gives the type. Not inside an inline with
	 * parameters: there the condition may be constant at one use and not at another, and the type must be the same at
	 * both. */
	if (node->condition->kind == NODE_INTEGER && !checker->bindings)
		return check_expression(checker, node->condition->value ? syntax->left : syntax->right);
	node->left = check_side(checker, syntax->left);
	node->right = check_side(checker, syntax->right);
	node->type = unify(checker, syntax, node);
	if (node->condition->kind != NODE_INTEGER)
		return node;
	struct node *chosen = node->condition->value ? node->left : node->right;

	if (chosen->kind == NODE_INTEGER)
		return node_integer(checker, syntax->position, node->type, chosen->value);
	return type_equals(chosen->type, node->type) ? chosen : node;
}

static struct node *check_comma_operand(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = check_expression(checker, syntax);

	refuse_statement(checker, node);
	if (type_is_symbolic(node->type))
		FAIL(checker, syntax->position, "D_OP_ACT", "a stack or a symbol cannot be an operand of a comma");
	return node;
}

struct node *check_comma(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = node_wrap(checker, NODE_COMMA, NULL, check_comma_operand(checker, syntax->left));

	node->right = check_comma_operand(checker, syntax->right);
	node->type = node->right->type;
	return node;
}
