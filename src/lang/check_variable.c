/* Names: looking them up, declaring a variable at its first assignment, and what can be assigned to. */
#include "lang/checker.h"

static const char *spell(struct checker *checker, const struct syntax *name)
{
	static const char *const prefixes[] = {[STORAGE_GLOBAL] = "", [STORAGE_SELF] = "self->", [STORAGE_THIS] = "this->"};

	return arena_format(checker->arena, "%s%s", name->on_thread ? "thread->" : prefixes[name->storage], name->text);
}

static struct definition *find_symbol(struct checker *checker, const struct syntax *name)
{
	return definitions_look_up(&checker->definitions, (enum name_space)name->storage, name->text);
}

static const struct builtin *find_builtin_variable(struct checker *checker, const char *name)
{
	const struct builtin *builtin = checker->find_builtin(name);

	return builtin && builtin->kind == BUILTIN_VARIABLE ? builtin : NULL;
}

static bool yields(struct checker *checker, const char *name)
{
	const struct builtin *builtin = find_builtin_variable(checker, name);

	return builtin && (builtin->flags & BUILTIN_YIELDS);
}

bool checker_is_taken(struct checker *checker, const char *name)
{
	uint32_t index;

	if (yields(checker, name))
		return false;
	return find_builtin_variable(checker, name) || checker_is_argument_name(name, &index) || strcmp(name, "args") == 0;
}

static bool is_builtin(struct checker *checker, const struct syntax *name)
{
	return name->storage == STORAGE_GLOBAL &&
	       (yields(checker, name->text) ? !find_symbol(checker, name) : checker_is_taken(checker, name->text));
}

void checker_define(struct checker *checker, const char *name, struct definition definition)
{
	const struct definition *rival = definitions_find_rival(&checker->definitions, NAMES_GLOBAL, name);

	if (rival)
		FAIL(checker, definition.position, "D_DECL_IDRED", "%s has already been declared, at %s:%u", name,
		     rival->position.file->name, rival->position.line);
	if (checker_is_taken(checker, name))
		FAIL(checker, definition.position, "D_DECL_IDRED", "%s is built in; choose another name", name);
	definitions_add(&checker->definitions, NAMES_GLOBAL, name, definition);
}

static bool is_same_variable(const struct variable *left, const struct variable *right)
{
	if (!type_equals(left->type, right->type) || left->key_count != right->key_count)
		return false;
	for (uint32_t i = 0; i < left->key_count; i++)
		if (!type_equals(left->key_types[i], right->key_types[i]))
			return false;
	return true;
}

void checker_declare(struct checker *checker, const struct variable *variable)
{
	enum name_space space = (enum name_space)variable->storage;
	const struct definition *rival = definitions_find_rival(&checker->definitions, space, variable->name);

	if (checker->is_in_note)
		FAIL(checker, variable->position, "D_SYNTAX", "a binary cannot declare variables");
	if (rival && rival->variable && is_same_variable(rival->variable, variable))
		return;
	struct definition definition = {.position = variable->position, .type = variable->type};

	definition.variable = arena_copy(checker->arena, variable, sizeof(*variable));
	if (space == NAMES_GLOBAL)
		checker_define(checker, variable->name, definition);
	else if (rival)
		FAIL(checker, variable->position, "D_DECL_IDRED", "%s has already been declared differently, at %s:%u",
		     variable->name, rival->position.file->name, rival->position.line);
	else
		definitions_add(&checker->definitions, space, variable->name, definition);
	definition.variable->index = checker->program->variable_count++;
	*checker->variables_end = definition.variable;
	checker->variables_end = &definition.variable->next;
}

static _Noreturn void refuse_unknown(struct checker *checker, const struct syntax *name, const char *global_tag)
{
	if (name->storage != STORAGE_GLOBAL)
		FAIL(checker, name->position, "D_VAR_UNDEF",
		     "%s has not yet been declared or assigned; assign it in an earlier clause, or declare it: %s int %s;",
		     spell(checker, name), name->storage == STORAGE_SELF ? "self" : "this", name->text);
	checker_refuse_unsupported(checker, name);
	if (checker->find_builtin(name->text))
		FAIL(checker, name->position, "D_IDENT_BADREF", "%s is a function; call it as %s(...)", name->text, name->text);
	FAIL(checker, name->position, global_tag,
	     "%s has not yet been declared or assigned; assign it in an earlier clause, or declare it", name->text);
}

struct node *check_keys(struct checker *checker, const struct syntax *keys, bool is_of_aggregation)
{
	struct node *list = NULL, **end = &list;

	if (syntax_count(keys) > LIMIT_KEYS)
		FAIL(checker, keys->position, "D_LIMIT", "there can be at most %d keys", LIMIT_KEYS);
	list_each (key, keys) {
		struct node *node = check_expression(checker, key);

		checker_require_value(checker, node, "D_KEY_TYPE");
		if (type_is_symbolic(node->type) && node->type->kind != TYPE_STACK && !is_of_aggregation)
			FAIL(checker, key->position, "D_KEY_TYPE", "a symbol can be a key only of an aggregation");
		if ((node->type->kind == TYPE_ARRAY && type_is_text(node->type)) ||
		    (node->type->is_c_string && is_of_aggregation))
			node = node_convert(checker, node, checker->string);
		*end = node;
		end = &node->next;
	}
	return list;
}

const struct type **checker_key_types(struct checker *checker, const struct node *keys)
{
	const struct type **types = arena_new(checker->arena, (node_count(keys) + 1) * sizeof(const struct type *));
	size_t count = 0;

	list_each (key, keys)
		types[count++] = key->type;
	return types;
}

void checker_match_keys(struct checker *checker, struct node *use, const char *name, const struct type **types,
                        uint32_t count)
{
	struct node **link = &use->arguments;

	if (node_count(use->arguments) != count)
		FAIL(checker, use->position, "D_PROTO_LEN", "%s has %u key%s, not %u", name, count, count == 1 ? "" : "s",
		     node_count(use->arguments));
	for (uint32_t i = 0; *link; i++, link = &(*link)->next) {
		struct node *key = *link, *next = key->next;

		if (!node_is_assignable(key, types[i]))
			FAIL(checker, key->position, "D_PROTO_ARG", "key %u of %s is of type %s, not %s", i + 1, name,
			     types[i]->name, key->type->name);
		key->next = NULL;
		*link = node_convert(checker, key, types[i]);
		(*link)->next = next;
	}
}

static struct node *refer(struct checker *checker, const struct syntax *name, struct variable *variable,
                          struct node *keys)
{
	struct node *node = node_new(checker, NODE_VARIABLE, name->position, variable->type);

	node->variable = variable;
	node->on_thread = name->on_thread;
	node->arguments = keys;
	if (keys)
		checker_match_keys(checker, node, spell(checker, name), variable->key_types, variable->key_count);
	return node;
}

static bool is_indexed_builtin(struct checker *checker, const struct syntax *name)
{
	const struct builtin *builtin = find_builtin_variable(checker, name->text);

	return builtin ? strchr(builtin->signature, '(') != NULL : strcmp(name->text, "args") == 0;
}

static bool takes_keys(const struct definition *definition)
{
	return definition->parameters || (definition->variable && definition->variable->key_count);
}

struct node *check_name(struct checker *checker, const struct syntax *syntax)
{
	const struct binding *binding = checker_find_binding(checker, syntax);
	const struct definition *definition = find_symbol(checker, syntax);
	uint32_t index;

	if (binding)
		return check_binding(checker, binding, syntax->position);
	if (is_builtin(checker, syntax) ? is_indexed_builtin(checker, syntax) : definition && takes_keys(definition))
		FAIL(checker, syntax->position, syntax->storage == STORAGE_GLOBAL ? "D_IDENT_BADREF" : "D_PROTO_LEN",
		     "%s is an array with keys, and cannot be used as a whole", spell(checker, syntax));
	if (is_builtin(checker, syntax) && checker_is_argument_name(syntax->text, &index)) {
		struct node *node = node_new(checker, NODE_ARGUMENT, syntax->position, &type_int64);

		node->value = index;
		return node;
	}
	if (is_builtin(checker, syntax))
		return check_builtin(checker, checker->find_builtin(syntax->text), syntax->position, NULL, NULL);
	if (!definition) {
		struct node *outside = check_outside_name(checker, syntax);

		if (!outside)
			refuse_unknown(checker, syntax, "D_IDENT_UNDEF");
		return outside;
	}
	if (definition->variable)
		return refer(checker, syntax, definition->variable, NULL);
	if (definition->body)
		return check_inline(checker, definition, syntax, NULL);
	return node_integer(checker, syntax->position, definition->type, definition->value);
}

struct node *check_element(struct checker *checker, const struct syntax *syntax)
{
	const struct syntax *name = syntax->left;

	if (syntax_is_aggregation(name))
		return check_aggregation(checker, syntax);
	if (name->kind != SYNTAX_NAME || checker_find_binding(checker, name) || syntax_is_backquoted(name))
		return NULL;
	if (is_builtin(checker, name)) {
		if (strcmp(name->text, "args") == 0)
			return check_typed_argument(checker, syntax);
		if (!is_indexed_builtin(checker, name))
			return NULL;
		return check_builtin(checker, checker->find_builtin(name->text), name->position, syntax->arguments, NULL);
	}
	const struct definition *definition = find_symbol(checker, name);

	if (!definition)
		refuse_unknown(checker, name, "D_VAR_UNDEF");
	if (!takes_keys(definition))
		return NULL;
	if (definition->body)
		return check_inline(checker, definition, name, syntax->arguments);
	return refer(checker, name, definition->variable, check_keys(checker, syntax->arguments, false));
}

/* The name that an assignment to `target` would introduce, or NULL. */
static const struct syntax *find_new_name(struct checker *checker, const struct syntax *target)
{
	const struct syntax *name = target->kind == SYNTAX_INDEX ? target->left : target;

	if (name->kind != SYNTAX_NAME || checker_find_binding(checker, name) || syntax_is_backquoted(name) ||
	    (is_builtin(checker, name) && !yields(checker, name->text)))
		return NULL;
	const struct definition *definition = find_symbol(checker, name);

	return !definition || definition->scope == SCOPE_NOTE ||
	               (definition->scope == SCOPE_PROFILE && !definition->variable)
	           ? name
	           : NULL;
}

static struct node *introduce(struct checker *checker, const struct syntax *target, const struct syntax *name,
                              const struct type *type)
{
	struct variable variable = {.name = name->text, .position = name->position, .storage = name->storage, .type = type};
	struct node *keys = NULL;

	if (target != name) {
		if (name->storage == STORAGE_THIS)
			FAIL(checker, name->position, "D_ARR_LOCAL", "a this-> variable cannot be an associative array");
		keys = check_keys(checker, target->arguments, false);
		variable.key_types = checker_key_types(checker, keys);
		variable.key_count = node_count(keys);
	}
	checker_declare(checker, &variable);
	return refer(checker, name, find_symbol(checker, name)->variable, keys);
}

/* The operand of a prefix operator. An unknown self->x, this->x or array element is declared here as int64_t, as in
 * DTrace, so that scripts can test `!self->seen` above its first assignment. An unknown plain global stays an error. */
struct node *check_prefix_operand(struct checker *checker, const struct syntax *syntax)
{
	const struct syntax *name = find_new_name(checker, syntax);

	if (!name || find_symbol(checker, name) || (name == syntax && name->storage == STORAGE_GLOBAL))
		return check_expression(checker, syntax);
	if (name->storage == STORAGE_GLOBAL)
		checker_refuse_unsupported(checker, name);
	return introduce(checker, syntax, name, &type_int64);
}

/* A pointer that is made only of constants, arguments and built-in variables leads into the traced process. */
static bool may_point_to_own_memory(const struct node *node)
{
	if (!node)
		return false;
	if (node->kind == NODE_VARIABLE || (node->kind == NODE_BUILTIN && node->builtin->kind != BUILTIN_VARIABLE))
		return true;
	return may_point_to_own_memory(node->left) || may_point_to_own_memory(node->right);
}

static void require_writable(struct checker *checker, const struct syntax *assignment, const struct node *target)
{
	const struct syntax *syntax = assignment->left;
	const struct syntax *name = syntax->kind == SYNTAX_INDEX ? syntax->left : syntax;
	const struct node *root = target;
	const struct definition *definition = name->kind == SYNTAX_NAME ? find_symbol(checker, name) : NULL;
	bool is_place = name->kind == SYNTAX_NAME || syntax->kind == SYNTAX_INDEX || syntax->kind == SYNTAX_MEMBER ||
	                syntax->kind == SYNTAX_ARROW || syntax->kind == SYNTAX_DEREFERENCE;

	while (root->kind == NODE_MEMBER || root->kind == NODE_INDEX)
		root = root->left;
	if (!is_place || (syntax->kind == SYNTAX_NAME && target->kind == NODE_INTEGER))
		FAIL(checker, assignment->position, "D_OP_LVAL",
		     "operator %s needs a variable, a member or an element to change", assignment->text);
	if (root->kind == NODE_DEREFERENCE && !may_point_to_own_memory(root->left))
		FAIL(checker, assignment->position, "D_OP_WRITE", "a script cannot write to the %s",
		     node_lies_in_kernel(root) ? "kernel" : "traced process");
	if ((root->kind != NODE_VARIABLE && root->kind != NODE_DEREFERENCE) || (definition && definition->body))
		FAIL(checker, assignment->position, "D_OP_WRITE", "operator %s cannot change this: it is read-only",
		     assignment->text);
}

static struct node *convert_stored(struct checker *checker, const struct syntax *syntax, const struct node *target,
                                   struct node *value)
{
	bool is_dynamic = target->kind == NODE_VARIABLE && (target->arguments || target->variable->storage == STORAGE_SELF);

	if (node_is_zero(value) && !type_is_scalar(target->type) && (is_dynamic || type_is_indexable(target->type)))
		return value;
	if (target->type->kind == TYPE_ARRAY && !type_is_text(target->type))
		FAIL(checker, syntax->position, "D_OP_ARRFUN",
		     "an array cannot be assigned as a whole; assign its elements, or put it in a struct");
	if (!node_is_assignable(value, target->type))
		FAIL(checker, syntax->position, "D_OP_INCOMPAT", "%s cannot be assigned to something of type %s",
		     value->type->name, target->type->name);
	return node_convert(checker, value, target->type);
}

/* Checks the value before the target, so that `x = x + 1` is an error when x is new. */
static void check_store(struct checker *checker, const struct syntax *syntax, struct node *node)
{
	struct node *value = check_value(checker, syntax->right);
	const struct syntax *name = find_new_name(checker, syntax->left);

	node->left = name ? introduce(checker, syntax->left, name, value->type) : check_value(checker, syntax->left);
	node->right = convert_stored(checker, syntax, node->left, value);
	/* A declaration cannot say that its `char *` is the kernel's. */
	if (node->left->kind == NODE_VARIABLE && node_points_to_kernel(value))
		node->left->variable->type = type_in_space(checker->arena, node->left->type, SPACE_KERNEL);
}

static void check_update(struct checker *checker, const struct syntax *syntax, struct node *node)
{
	const struct syntax *name = find_new_name(checker, syntax->left);

	if (name && syntax->kind != SYNTAX_STEP)
		refuse_unknown(checker, name, "D_VAR_UNDEF");
	node->left = name ? introduce(checker, syntax->left, name, &type_int64) : check_value(checker, syntax->left);
	node->right = check_compound_operand(checker, syntax, node->left);
	node->is_unsigned = operation_is_unsigned(syntax->operation, node->left->type, node->right->type);
}

struct node *check_assignment(struct checker *checker, const struct syntax *syntax)
{
	struct node *node = node_new(checker, NODE_ASSIGN, syntax->position, NULL);

	if (syntax_is_aggregation(syntax->left))
		FAIL(checker, syntax->position, syntax->kind == SYNTAX_STEP ? "D_OP_SCALAR" : "D_AGG_FUNC",
		     "an aggregation can only be assigned with =, in a statement of its own, as in @a = count()");
	node->operation = syntax->operation;
	node->is_postfix = syntax->is_postfix;
	if (syntax->operation == OP_NONE)
		check_store(checker, syntax, node);
	else
		check_update(checker, syntax, node);
	require_writable(checker, syntax, node->left);
	node->type = node->left->type;
	return node;
}
