/* Names that come from outside the script, and the address spaces of pointers. */
#include "lang/checker.h"

#define sources_each(source, checker)                                     \
	for (const struct outside_source *source = (checker)->outside->items; \
	     (source) < (checker)->outside->items + OUTSIDE_MAX_SOURCES; (source)++)

struct qualified {
	const char *module, *name;
};

static struct qualified split(struct checker *checker, const char *text)
{
	const char *backquote = strchr(text, '`');

	if (!backquote)
		return (struct qualified){NULL, text};
	return (struct qualified){arena_copy(checker->arena, text, (size_t)(backquote - text)), backquote + 1};
}

const struct type *checker_import_type(struct checker *checker, enum outside_name kind, const char *text)
{
	struct qualified name = split(checker, text);

	sources_each (source, checker) {
		const struct type *type =
			source->find_type ? source->find_type(source->context, name.module, kind, name.name) : NULL;

		if (type)
			return type;
	}
	return NULL;
}

const char *checker_outside_problem(struct checker *checker)
{
	sources_each (source, checker) {
		const char *problem = source->problem ? source->problem(source->context) : NULL;

		if (problem)
			return arena_format(checker->arena, " (%s)", problem);
	}
	return "";
}

const char *checker_explain_type(struct checker *checker, const struct type *type)
{
	return type->problem ? arena_format(checker->arena, " (%.600s)", type->problem) : checker_outside_problem(checker);
}

void checker_import_probes(struct checker *checker, const struct description *description,
                           outside_probe_callback *callback, void *context)
{
	sources_each (source, checker)
		if (source->find_probes)
			source->find_probes(source->context, description, callback, context);
}

static struct node *find_constant(struct checker *checker, const struct syntax *syntax)
{
	struct qualified name = split(checker, syntax->text);
	int64_t value;

	sources_each (source, checker) {
		const struct type *type =
			source->find_constant ? source->find_constant(source->context, name.module, name.name, &value) : NULL;

		if (type)
			return node_integer(checker, syntax->position, type, value);
	}
	return NULL;
}

/* layout == L1 ? A1 : layout == L2 ? A2 : fault */
static struct node *choose_address(struct checker *checker, struct position position,
                                   const struct outside_place *places, const struct type *pointer)
{
	struct node *address = check_builtin(checker, checker->find_builtin(OTHER_PROCESS), position, NULL, NULL);

	list_each (place, places) {
		struct node *choice = node_new(checker, NODE_CONDITIONAL, position, pointer);

		choice->condition =
			node_wrap(checker, NODE_BINARY, &type_int,
		              check_builtin(checker, checker->find_builtin(PROCESS_LAYOUT), position, NULL, NULL));
		choice->condition->operation = OP_EQUAL;
		choice->condition->right = node_integer(checker, position, &type_unsigned, place->layout);
		choice->left = node_integer(checker, position, pointer, (int64_t)place->address);
		choice->right = address;
		address = choice;
	}
	return address;
}

struct node *check_symbol_address(struct checker *checker, const struct syntax *syntax)
{
	struct qualified name = split(checker, syntax->text);
	const struct definition *declared = definitions_look_up(&checker->definitions, NAMES_EXTERN, name.name);

	sources_each (source, checker) {
		struct outside_symbol symbol = {0};

		if (!source->find_symbol || !source->find_symbol(source->context, name.module, name.name, &symbol))
			continue;
		if (declared || !symbol.type)
			symbol.type = declared ? declared->type : &type_void;
		if (symbol.places)
			return choose_address(checker, syntax->position, symbol.places,
			                      type_pointer_to(checker->arena, symbol.type));
		return node_integer(checker, syntax->position,
		                    type_in_space(checker->arena, type_pointer_to(checker->arena, symbol.type), source->space),
		                    (int64_t)symbol.address);
	}
	FAIL(checker, syntax->position, "D_IDENT_UNDEF", "there is no symbol %s%s", syntax->text,
	     checker_outside_problem(checker));
}

struct node *check_outside_name(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = syntax->storage == STORAGE_GLOBAL ? find_constant(checker, syntax) : NULL;

	if (node || !syntax_is_backquoted(syntax))
		return node;
	node = check_symbol_address(checker, syntax);
	if (node->type->target->kind != TYPE_VOID)
		return node_as_text(checker, node_dereference(checker, syntax->position, node));
	if (!node->type->target->target)
		FAIL(checker, syntax->position, "D_SYM_NOTYPES",
		     "the type of %s is not recorded%s; declare it, as in: extern long %s;", syntax->text,
		     checker_outside_problem(checker), split(checker, syntax->text).name);
	return node; /* a function stands for its address */
}

struct node *node_counted_text(struct checker *checker, struct node *start, struct node *length)
{
	struct node *call = node_new(checker, NODE_BUILTIN, start->position, checker->string);

	call->builtin = checker->find_builtin("copyinstr");
	call->is_counted_argument = true;
	call->arguments = node_convert(checker, start, &type_uintptr);
	call->arguments->next = node_convert(checker, length, &type_size);
	return call;
}

static struct node *select_member(struct checker *checker, struct node *record, const struct member *member)
{
	struct node *node = node_wrap(checker, NODE_MEMBER, member->type, record);

	node->member = member;
	return node;
}

struct node *node_as_text(struct checker *checker, struct node *place)
{
	const struct type *type = type_complete(place->type);

	return type->text_start ? node_counted_text(checker, select_member(checker, place, type->text_start),
	                                            select_member(checker, place, type->text_length))
	                        : place;
}

bool syntax_is_backquoted(const struct syntax *syntax)
{
	return syntax->kind == SYNTAX_NAME && strchr(syntax->text, '`');
}

bool node_lies_in_kernel(const struct node *node)
{
	while (node->kind == NODE_MEMBER || node->kind == NODE_INDEX)
		node = node->left;
	return node->kind == NODE_DEREFERENCE && node->left->type->space == SPACE_KERNEL;
}

bool node_points_to_kernel(const struct node *node)
{
	if (node->type->kind == TYPE_INTEGER && node->kind == NODE_CAST)
		node = node->left;
	if (node->type->kind == TYPE_ARRAY)
		return node_lies_in_kernel(node);
	return node->type->kind == TYPE_POINTER && node->type->space == SPACE_KERNEL;
}

struct node *node_inherit_space(struct checker *checker, struct node *place)
{
	if (node_lies_in_kernel(place))
		place->type = type_in_space(checker->arena, place->type, SPACE_KERNEL);
	return place;
}
