/* The second half of a declaration: C's declarators, and D's tuples of key types. */
#include "lang/parser.h"
#include "util/vector.h"

enum derivation_kind {
	DERIVE_POINTER,
	DERIVE_ARRAY,
	DERIVE_TUPLE,
	DERIVE_FUNCTION,
};

/* One step of a declarator, such as "pointer to" or "array of". A list of them turns the base type into the declared
 * one. */
struct derivation {
	struct derivation *next;
	enum derivation_kind kind;
	struct position position;
	uint64_t count; /* 0 for [] */
	struct parameter *keys;
};

void parser_require_object(struct parser *parser, struct position position, const struct type *type)
{
	type_complete(type);
	if (type->kind == TYPE_VOID)
		FAIL(parser, position, "D_DECL_VOIDOBJ", "nothing can have the type %s", type->name);
	if (type->depth > LIMIT_TYPE_DEPTH)
		FAIL(parser, position, "D_LIMIT", "structs and arrays can be nested at most %d deep", LIMIT_TYPE_DEPTH);
	if (type->alignment == 0)
		FAIL(parser, position, "D_DECL_INCOMPLETE", "%s is incomplete here%s; define it first, or use a pointer to it",
		     type->name, checker_explain_type(parser->checker, type));
}

static struct derivation *push(struct parser *parser, struct derivation *list, enum derivation_kind kind)
{
	struct derivation derivation = {.next = list, .kind = kind, .position = parser->token.position};

	parser_enter(parser);
	return arena_copy(parser->arena, &derivation, sizeof(derivation));
}

/* parameter: specifiers declarator */
struct parameter *parse_parameter(struct parser *parser)
{
	struct specifiers specifiers = parse_specifiers(parser);
	struct declarator declarator = parse_declarator(parser, specifiers.type);
	struct parameter parameter = {.position = specifiers.position, .name = declarator.name, .type = declarator.type};

	if (specifiers.class != CLASS_NONE && specifiers.class != CLASS_REGISTER)
		FAIL(parser, specifiers.position, "D_DECL_PARMCLASS", "a parameter cannot have a storage class");
	if (declarator.keys)
		FAIL(parser, specifiers.position, "D_DECL_PROTO_TYPE", "a parameter cannot be an associative array");
	return arena_copy(parser->arena, &parameter, sizeof(parameter));
}

/* keys: parameter ("," parameter)* */
static struct parameter *parse_keys(struct parser *parser)
{
	struct parameter *keys = NULL, **end = &keys;
	unsigned count = 0;

	do {
		if (parser_sees(parser, "..."))
			FAIL(parser, parser->token.position, "D_DECL_PROTO_VARARGS", "an array has a fixed number of keys");
		if (++count > LIMIT_KEYS)
			FAIL(parser, parser->token.position, "D_LIMIT", "an array can have at most %d keys", LIMIT_KEYS);
		*end = parse_parameter(parser);
		if ((*end)->type->kind == TYPE_VOID || (*end)->type->alignment == 0)
			FAIL(parser, (*end)->position, "D_DECL_PROTO_TYPE", "a key cannot be of type %s", (*end)->type->name);
		for (const struct parameter *key = keys; key != *end; key = key->next)
			if (key->name && (*end)->name && strcmp(key->name, (*end)->name) == 0)
				FAIL(parser, (*end)->position, "D_DECL_PROTO_FORM", "two keys are named %s; rename one", key->name);
		end = &(*end)->next;
	} while (parser_accept(parser, ","));
	return keys;
}

/* dimension: "[" (keys | constant)? "]" */
static void parse_dimension(struct parser *parser, struct derivation *derivation)
{
	int64_t count = 0;

	if (parser_sees_type(parser) || parser_sees(parser, "...") || parser_sees(parser, "self") ||
	    parser_sees(parser, "this")) {
		derivation->kind = DERIVE_TUPLE;
		derivation->keys = parse_keys(parser);
	} else if (!parser_sees(parser, "]") && (!checker_evaluate(parser->checker, parse_conditional(parser), &count) ||
	                                         count < !parser_is_in_header(parser))) {
		FAIL(parser, derivation->position, "D_DECL_ARRSUB",
		     "an array's dimension must be a positive integer constant, or the types of its keys");
	}
	derivation->count = (uint64_t)count;
	parser_expect(parser, "]");
}

/* prototype: "(" (parameter ("," parameter)* ("," "...")?)? ")"   Nothing is ever called, so it is only checked. */
static void parse_prototype(struct parser *parser)
{
	struct attributes attributes = parser->attributes;

	parser->prototype_depth++;
	for (bool is_first = true; !parser_sees(parser, ")") && (is_first || parser_accept(parser, ","));
	     is_first = false) {
		if (parser_accept(parser, "..."))
			break;
		const struct parameter *parameter = parse_parameter(parser);

		if (!type_equals(parameter->type, &type_void))
			continue;
		if (parameter->name)
			FAIL(parser, parameter->position, "D_DECL_PROTO_NAME", "a void parameter cannot have a name");
		if (!is_first || !parser_sees(parser, ")"))
			FAIL(parser, parameter->position, "D_DECL_PROTO_VOID", "void must be the only parameter");
	}
	parser->prototype_depth--;
	parser->attributes = attributes;
	parser_expect(parser, ")");
}

/* declarator: "*"* (identifier | "(" declarator ")")? (dimension | prototype)*
 * Pointers apply first, then suffixes from the right, then what stands in parentheses. */
static struct derivation *parse_derivations(struct parser *parser, struct declarator *declarator)
{
	struct derivation *list = NULL;
	unsigned depth = parser->depth, pointers = 0;

	parser_enter(parser);
	for (parse_extensions(parser); parser_accept(parser, "*"); parse_extensions(parser))
		pointers++;
	if (parser_peek(parser)->kind == TOKEN_IDENTIFIER || parser_sees_c_name(parser)) {
		declarator->position = parser->token.position;
		declarator->name = parser_take(parser).text;
	} else if (parser_accept(parser, "(")) {
		if (parser_sees(parser, ")") || parser_sees_type(parser)) {
			list = push(parser, list, DERIVE_FUNCTION);
			parse_prototype(parser);
		} else {
			list = parse_derivations(parser, declarator);
			parser_expect(parser, ")");
		}
	}
	while (parser_sees(parser, "[") || parser_sees(parser, "(")) {
		list = push(parser, list, parser_sees(parser, "[") ? DERIVE_ARRAY : DERIVE_FUNCTION);
		parser_take(parser);
		if (list->kind == DERIVE_ARRAY)
			parse_dimension(parser, list);
		else
			parse_prototype(parser);
	}
	for (; pointers > 0; pointers--)
		list = push(parser, list, DERIVE_POINTER);
	parser->depth = depth;
	return list;
}

static const struct type *derive_array(struct parser *parser, const struct derivation *array,
                                       const struct type *element)
{
	if (element->kind == TYPE_ARRAY && element->count == 0)
		FAIL(parser, array->position, "D_DECL_DYNOBJ", "only an array's first dimension can be left out");
	parser_require_object(parser, array->position, element);
	if (array->count > LIMIT_TYPE_SIZE || array->count * element->size > LIMIT_TYPE_SIZE)
		FAIL(parser, array->position, "D_DECL_ARRBIG", "this array would be larger than 1 GiB");
	return type_array_of(parser->arena, element, (uint32_t)array->count);
}

static const struct type *derive_function(struct parser *parser, const struct type *result)
{
	struct type function = {
		.kind = TYPE_VOID, .name = arena_format(parser->arena, "%.200s ()", result->name), .target = result};

	return arena_copy(parser->arena, &function, sizeof(function));
}

struct declarator parse_declarator(struct parser *parser, const struct type *base)
{
	struct declarator declarator = {.position = parser_peek(parser)->position, .type = base};

	parser_count_node(parser);
	struct derivation *derivations = parse_derivations(parser, &declarator);

	list_each (derivation, derivations) {
		parser_count_node(parser);
		if (declarator.keys)
			FAIL(parser, derivation->position, "D_DECL_DYNOBJ", "an associative array cannot be part of another type");
		if (declarator.type->kind == TYPE_STACK && derivation->kind != DERIVE_TUPLE)
			FAIL(parser, derivation->position, "D_DECL_DYNOBJ", "a stack cannot be part of another type");
		if (derivation->kind == DERIVE_POINTER)
			declarator.type = type_pointer_to(parser->arena, declarator.type);
		else if (derivation->kind == DERIVE_ARRAY)
			declarator.type = derive_array(parser, derivation, declarator.type);
		else if (derivation->kind == DERIVE_FUNCTION)
			declarator.type = derive_function(parser, declarator.type);
		declarator.keys = derivation->keys;
	}
	parse_extensions(parser);
	return declarator;
}

/* type-name: specifiers declarator, with no name */
const struct type *parse_type_name(struct parser *parser)
{
	const struct parameter *parameter = parse_parameter(parser);

	if (parameter->name)
		FAIL(parser, parameter->position, "D_SYNTAX", "syntax error: %s does not belong in the name of a type",
		     parameter->name);
	return parameter->type;
}
