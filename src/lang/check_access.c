/* Members, indexes, pointers, sizes and offsets. */
#include <inttypes.h>

#include "lang/checker.h"

static const struct member *find_member(struct checker *checker, const struct syntax *syntax, const struct type *type)
{
	const struct member *member = type_find_member(type, syntax->text);

	if (type->alignment == 0)
		FAIL(checker, syntax->position, "D_OP_INCOMPLETE", "%s has not been defined%s; declare its members first",
		     type->name, checker_explain_type(checker, type));
	if (!member)
		FAIL(checker, syntax->position, "D_TYPE_MEMBER", "%s is not a member of %s", syntax->text, type->name);
	return member;
}

struct node *node_dereference(struct checker *checker, struct position position, struct node *pointer)
{
	if (pointer->kind == NODE_ADDRESS && pointer->left->kind == NODE_STRUCT)
		return pointer->left;
	if (!type_is_indexable(pointer->type))
		FAIL(checker, position, "D_DEREF_NONPTR", "%s is not a pointer; cast it to one first", pointer->type->name);
	const struct type *target = type_complete(pointer->type->target);

	if (target->kind == TYPE_VOID)
		FAIL(checker, position, target->target ? "D_DEREF_FUNC" : "D_DEREF_VOID",
		     "%s cannot be dereferenced; cast it to a pointer to data first", pointer->type->name);
	if (target->alignment == 0)
		FAIL(checker, position, "D_OP_INCOMPLETE", "%s has not been defined%s; declare its members first", target->name,
		     checker_explain_type(checker, target));
	struct node *node =
		node_new(checker, pointer->type->kind == TYPE_POINTER ? NODE_DEREFERENCE : NODE_INDEX, position, target);

	node->left = pointer;
	if (node->kind == NODE_INDEX)
		node->right = node_integer(checker, position, &type_int, 0);
	return node_inherit_space(checker, node);
}

/* An array with no dimension has no bounds to check, and serves as a pointer. */
static struct node *check_pointer(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = check_expression(checker, syntax);

	return node->type->kind == TYPE_ARRAY && node->type->count == 0 ? node_decay(checker, node) : node;
}

struct node *check_dereference(struct checker *checker, const struct syntax *syntax)
{
	return node_as_text(checker, node_dereference(checker, syntax->position, check_pointer(checker, syntax->left)));
}

static struct node *select_translated(struct checker *checker, const struct syntax *syntax, const struct node *record,
                                      const struct member *member)
{
	list_each (item, record->arguments)
		if (item->member == member)
			return item->left;
	FAIL(checker, syntax->position, "D_XLATE_NOCONV", "the translator to %s does not define the member %s",
	     record->type->name, member->name);
}

struct node *check_member(struct checker *checker, const struct syntax *syntax)
{
	const char *outer_selection = checker->selected_member;
	enum syntax_kind kind = syntax->left->kind;

	checker->selected_member =
		kind == SYNTAX_NAME || kind == SYNTAX_INDEX || kind == SYNTAX_XLATE ? syntax->text : NULL;

	struct node *record = check_pointer(checker, syntax->left), *node;

	checker->selected_member = outer_selection;
	if (syntax->kind == SYNTAX_ARROW && !type_is_indexable(record->type))
		FAIL(checker, syntax->position, "D_OP_PTR", "operator -> needs a pointer, not %s%s", record->type->name,
		     record->kind == NODE_ARGUMENT ? checker_outside_problem(checker) : "");
	const struct type *type = syntax->kind == SYNTAX_ARROW ? record->type->target : record->type;

	if (!type_is_record(type))
		FAIL(checker, syntax->position, "D_OP_SOU", "%s is not a struct or union, so it has no member %s", type->name,
		     syntax->text);
	const struct member *member = find_member(checker, syntax, type);

	if (syntax->kind == SYNTAX_ARROW)
		record = node_dereference(checker, syntax->position, record);
	if (record->kind == NODE_STRUCT)
		return select_translated(checker, syntax, record, member);
	node = node_wrap(checker, NODE_MEMBER, member->type, record);
	node->member = member;
	return node_as_text(checker, node_inherit_space(checker, node));
}

struct node *check_index(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = check_element(checker, syntax);

	if (node)
		return node;
	struct node *array = check_pointer(checker, syntax->left);

	checker_require_value(checker, array, "D_ARR_BADREF");
	if (syntax->arguments->next)
		FAIL(checker, syntax->position, "D_ARR_BADREF", "%s is not an associative array, and takes one index",
		     array->type->name);
	size_t expansions = checker->expansion_count;
	struct node *index = check_value(checker, syntax->arguments);

	/* As in C, i[p] is p[i]. */
	if (array->type->kind == TYPE_INTEGER && type_is_indexable(index->type))
		return node_dereference(checker, syntax->position,
		                        node_offset_pointer(checker, node_decay(checker, index), OP_ADD, array));
	if (!type_is_indexable(array->type))
		FAIL(checker, syntax->position, "D_DEREF_NONPTR", "%s is neither an array nor a pointer", array->type->name);
	if (index->type->kind != TYPE_INTEGER)
		FAIL(checker, index->position, "D_OP_INCOMPAT", "an index of %s must be an integer, not %s", array->type->name,
		     index->type->name);
	if (array->type->kind == TYPE_POINTER)
		return node_as_text(
			checker, node_dereference(checker, syntax->position, node_offset_pointer(checker, array, OP_ADD, index)));
	if (array->type->kind == TYPE_ARRAY && index->kind == NODE_INTEGER && expansions == checker->expansion_count &&
	    (uint64_t)index->value >= array->type->count)
		FAIL(checker, index->position, "D_ARR_BOUNDS", "the index %" PRId64 " is outside the bounds of %s",
		     index->value, array->type->name);
	node = node_wrap(checker, NODE_INDEX, array->type->target, array);
	node->right = index;
	return node_as_text(checker, node_inherit_space(checker, node));
}

static bool is_bit_field(const struct node *node)
{
	return node->kind == NODE_MEMBER && node->member->bit_width;
}

struct node *check_address(struct checker *checker, const struct syntax *syntax)
{
	if (syntax_is_backquoted(syntax->left))
		return check_symbol_address(checker, syntax->left);

	struct node *place = check_prefix_operand(checker, syntax->left);

	if (place->kind == NODE_VARIABLE || place->kind == NODE_ARGUMENT || place->kind == NODE_AGGREGATION ||
	    place->kind == NODE_STRUCT || (place->kind == NODE_BUILTIN && place->builtin->kind == BUILTIN_VARIABLE))
		FAIL(checker, syntax->position, "D_ADDROF_VAR",
		     "a variable has no address; alloca() gives memory that has one");
	if (place->kind != NODE_MEMBER && place->kind != NODE_INDEX && place->kind != NODE_DEREFERENCE)
		FAIL(checker, syntax->position, "D_ADDROF_LVAL", "operator & needs a member, an element or a dereference");
	if (is_bit_field(place))
		FAIL(checker, syntax->position, "D_ADDROF_BITFIELD", "a bit-field has no address");

	const struct type *pointer = type_pointer_to(checker->arena, place->type);

	if (node_lies_in_kernel(place))
		pointer = type_in_space(checker->arena, pointer, SPACE_KERNEL);
	return node_wrap(checker, NODE_ADDRESS, pointer, place);
}

/* The parser cannot tell a typedef from outside, in sizeof(name), from a variable. */
static const struct type *find_sized_type(struct checker *checker, const struct syntax *syntax)
{
	const struct syntax *name = syntax->left;

	if (!name || name->kind != SYNTAX_NAME || name->storage != STORAGE_GLOBAL || checker_find_binding(checker, name) ||
	    checker_is_taken(checker, name->text) || definitions_look_up(&checker->definitions, NAMES_GLOBAL, name->text))
		return syntax->type;
	return checker_import_type(checker, OUTSIDE_TYPEDEF, name->text);
}

struct node *check_sizeof(struct checker *checker, const struct syntax *syntax)
{
	const struct type *named = find_sized_type(checker, syntax);
	const struct node *operand = named ? NULL : check_prefix_operand(checker, syntax->left);
	const struct type *type = type_complete(named ? named : operand->type);
	size_t size = type->size;

	if (operand && is_bit_field(operand))
		FAIL(checker, syntax->position, "D_SIZEOF_BITFIELD", "a bit-field has no size in bytes");
	if (size == 0 || type->alignment == 0)
		FAIL(checker, syntax->position, "D_SIZEOF_TYPE", "the size of %s is not known%s", type->name,
		     checker_explain_type(checker, type));
	if (operand && syntax->left->kind == SYNTAX_STRING)
		size = strlen(operand->text) + 1;
	return node_integer(checker, syntax->position, &type_size, (int64_t)size);
}

struct node *check_offsetof(struct checker *checker, const struct syntax *syntax)
{
	if (!type_is_record(syntax->type))
		FAIL(checker, syntax->position, "D_OFFSETOF_TYPE", "offsetof needs a struct or union, not %s",
		     syntax->type->name);
	const struct member *member = find_member(checker, syntax, syntax->type);

	if (member->bit_width)
		FAIL(checker, syntax->position, "D_OFFSETOF_BITFIELD", "a bit-field has no offset in bytes");
	return node_integer(checker, syntax->position, &type_size, member->offset);
}
