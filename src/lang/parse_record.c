/* Structs, unions and enums, laid out as the System V ABI has it. */
#include "lang/parser.h"
#include "util/vector.h"

/* A member as it is declared. It can be placed only once the attributes after the closing brace are known. */
struct field {
	struct field *next;
	struct declarator declarator; /* with no name for padding, or a struct whose members count as the outer one's */
	bool is_bit_field;
	uint64_t width;
	struct attributes attributes;
};

struct layout {
	struct type type; /* with the members read so far */
	struct member **end;
	uint64_t bits; /* used so far */
	size_t member_count;
};

/* Consumes `struct TAG`, `union TAG` or `enum TAG`, and finds or declares that type. */
static struct type *parse_tag(struct parser *parser, enum type_kind kind)
{
	struct definitions *definitions = &parser->checker->definitions;
	const char *keyword = parser_take(parser).text;
	struct type *type = arena_new(parser->arena, sizeof(*type));

	type->kind = kind;
	parse_extensions(parser);
	if (parser_sees(parser, "{")) {
		type->name = keyword;
		return type;
	}
	struct token tag = parser_expect_identifier(parser, "a tag or '{'");
	bool is_definition = parser_sees(parser, "{");

	parser_import_tag(parser, kind, tag.text);

	const struct definition *known = definitions_look_up(definitions, NAMES_TAG, tag.text);

	type->name = arena_format(parser->arena, "%s %s", keyword, tag.text);
	if (known && is_definition && known->type->alignment && definitions_find_rival(definitions, NAMES_TAG, tag.text))
		FAIL(parser, tag.position, "D_DECL_TYPERED", "type redeclared: %s", known->type->name);
	if (!known || (is_definition && (known->type->alignment || known->scope != definitions->scope))) {
		definitions_add(definitions, NAMES_TAG, tag.text, (struct definition){.type = type, .tagged = type});
		return type;
	}
	if (known->type->kind != kind)
		FAIL(parser, tag.position, "D_DECL_TYPERED", "%s has already been declared as %s", tag.text, known->type->name);
	return known->tagged;
}

static void add_member(struct parser *parser, struct layout *layout, struct position position, struct member member)
{
	if (type_find_member(&layout->type, member.name))
		FAIL(parser, position, "D_DECL_IDRED", "%s already has a member named %s", layout->type.name, member.name);
	if (++layout->member_count > LIMIT_MEMBERS)
		FAIL(parser, position, "D_LIMIT", "a struct or union can have at most %d members", LIMIT_MEMBERS);
	parser_count_node(parser);
	if (member.type->depth >= layout->type.depth)
		layout->type.depth = member.type->depth + 1;
	member.next = NULL;
	*layout->end = arena_copy(parser->arena, &member, sizeof(member));
	layout->end = &(*layout->end)->next;
}

static uint32_t alignment_of(const struct field *field)
{
	uint32_t alignment = field->attributes.is_packed ? 1 : field->declarator.type->alignment;

	return field->attributes.alignment > alignment ? field->attributes.alignment : alignment;
}

/* Allocates the field, and returns its offset in bits. */
static uint64_t place(struct parser *parser, struct layout *layout, const struct field *field)
{
	uint64_t unit = (uint64_t)alignment_of(field) * 8, start = layout->type.kind == TYPE_UNION ? 0 : layout->bits;
	uint64_t width = field->width;

	if (field->is_bit_field && (field->attributes.alignment || unit != field->declarator.type->size * 8ULL))
		FAIL(parser, field->declarator.position, "D_UNSUPPORTED", "a bit-field cannot be packed or aligned");
	if (!field->is_bit_field || width == 0 || start % unit + width > unit)
		start = ROUND_UP(start, unit);
	if (start + width > (uint64_t)LIMIT_TYPE_SIZE * 8)
		FAIL(parser, field->declarator.position, "D_LIMIT", "%s would be larger than 1 GiB", layout->type.name);
	if (start + width > layout->bits)
		layout->bits = start + width;
	return start;
}

static void lay_out(struct parser *parser, struct layout *layout, const struct field *field)
{
	const struct declarator *declarator = &field->declarator;
	const struct type *type = declarator->type;
	uint64_t start = place(parser, layout, field);
	struct member member = {
		.name = declarator->name, .type = type, .size = type->size, .offset = (uint32_t)(start / 8)};

	if (field->is_bit_field) {
		member.offset -= member.offset % type->size;
		member.bit_offset = (uint8_t)(start - (uint64_t)member.offset * 8);
		member.bit_width = (uint8_t)field->width;
	}
	if ((declarator->name || !field->is_bit_field) && alignment_of(field) > layout->type.alignment)
		layout->type.alignment = alignment_of(field);
	if (declarator->name)
		add_member(parser, layout, declarator->position, member);
	list_each (inner, declarator->name ? NULL : type->members) {
		member = *inner;
		member.offset += (uint32_t)(start / 8);
		add_member(parser, layout, declarator->position, member);
	}
}

static uint64_t parse_width(struct parser *parser, const struct declarator *declarator)
{
	const struct syntax *syntax = parse_conditional(parser);
	int64_t width;

	if (!checker_evaluate(parser->checker, syntax, &width) || width < (declarator->name ? 1 : 0))
		FAIL(parser, syntax->position, "D_DECL_BFCONST", "a bit-field's width must be a positive integer constant");
	if (declarator->type->kind != TYPE_INTEGER)
		FAIL(parser, declarator->position, "D_DECL_BFTYPE", "a bit-field cannot be of type %s", declarator->type->name);
	if (width > (int64_t)declarator->type->size * 8)
		FAIL(parser, syntax->position, "D_DECL_BFSIZE", "a bit-field of type %s has at most %u bits",
		     declarator->type->name, declarator->type->size * 8);
	return (uint64_t)width;
}

/* member: declarator (":" constant)? | ":" constant */
static struct field parse_member(struct parser *parser, const struct type *base, bool is_embedded)
{
	struct field field = {.declarator = parse_declarator(parser, base)};
	const struct declarator *declarator = &field.declarator;

	field.is_bit_field = parser_accept(parser, ":");
	if (!declarator->name && !field.is_bit_field && !is_embedded)
		FAIL(parser, declarator->position, "D_DECL_MNAME", "a member needs a name");
	if (declarator->keys)
		FAIL(parser, declarator->position, "D_DECL_DYNOBJ", "an associative array cannot be a member");
	if (declarator->type->kind == TYPE_STACK)
		FAIL(parser, declarator->position, "D_DECL_DYNOBJ", "a stack cannot be a member; give it an array of its own");
	parser_require_object(parser, declarator->position, declarator->type);
	field.width = field.is_bit_field ? parse_width(parser, declarator) : (uint64_t)declarator->type->size * 8;
	parse_extensions(parser);
	field.attributes = parser_take_attributes(parser);
	return field;
}

/* members: specifiers (member ("," member)*)? ";"   Returns the new end of the list. */
static struct field **parse_members(struct parser *parser, struct field **end)
{
	struct specifiers specifiers = parse_specifiers(parser);
	struct attributes shared = parser->attributes;
	bool is_embedded = type_is_record(specifiers.type) && parser_sees(parser, ";");

	if (specifiers.class != CLASS_NONE)
		FAIL(parser, specifiers.position, "D_SYNTAX", "syntax error: a member cannot have a storage class");
	do {
		parser->attributes = shared;

		struct field field = parse_member(parser, specifiers.type, is_embedded);

		*end = arena_copy(parser->arena, &field, sizeof(field));
		end = &(*end)->next;
	} while (parser_accept(parser, ","));
	parser_expect(parser, ";");
	return end;
}

/* record: ("struct" | "union") (tag | tag? "{" members+ "}") */
const struct type *parse_record(struct parser *parser)
{
	struct position position = parser_peek(parser)->position;
	struct attributes outer = parser_take_attributes(parser);
	struct type *type = parse_tag(parser, parser_sees(parser, "union") ? TYPE_UNION : TYPE_STRUCT);
	struct attributes own = parser_take_attributes(parser);
	struct layout layout = {.type = *type, .end = &layout.type.members};
	struct field *fields = NULL, **end = &fields;

	if (!parser_accept(parser, "{")) {
		parser->attributes = outer;
		return type;
	}
	if (parser->lexer.pack_depth && parser_is_in_header(parser))
		FAIL(parser, position, "D_UNSUPPORTED", "#pragma pack is not supported");
	parser_enter(parser);
	for (bool may_end = parser_is_in_header(parser); !may_end || !parser_accept(parser, "}"); may_end = true)
		end = parse_members(parser, end);
	parser_leave(parser);
	if (type->alignment)
		FAIL(parser, position, "D_DECL_TYPERED", "%s is declared again inside itself", type->name);
	parser->attributes = own;
	parse_extensions(parser);
	own = parser_take_attributes(parser);
	layout.type.alignment = own.alignment ?: 1;
	list_each (field, fields) {
		field->attributes.is_packed |= own.is_packed;
		lay_out(parser, &layout, field);
	}
	layout.type.size = (uint32_t)ROUND_UP((layout.bits + 7) / 8, layout.type.alignment);
	*type = layout.type;
	parser->attributes = outer;
	return type;
}

/* enumerator: identifier ("=" constant)? */
static struct enumerator *parse_enumerator(struct parser *parser, int64_t value)
{
	struct token name = parser_expect_identifier(parser, "an enumerator's name");

	parse_extensions(parser);
	if (parser_accept(parser, "=") && !checker_evaluate(parser->checker, parse_conditional(parser), &value))
		FAIL(parser, name.position, "D_DECL_ENCONST", "the value of %s must be an integer constant", name.text);
	if (value != (int32_t)value && !parser_is_in_header(parser))
		FAIL(parser, name.position, "D_DECL_ENOFLOW", "the value of %s does not fit in an int", name.text);
	checker_define(parser->checker, name.text,
	               (struct definition){.position = name.position,
	                                   .type = value == (int32_t)value ? &type_int : &type_int64,
	                                   .value = value});
	struct enumerator enumerator = {.name = name.text, .value = value};

	return arena_copy(parser->arena, &enumerator, sizeof(enumerator));
}

/* enum: "enum" (tag | tag? "{" enumerator ("," enumerator)* ","? "}") */
const struct type *parse_enum(struct parser *parser)
{
	struct type *type = parse_tag(parser, TYPE_INTEGER);
	struct enumerator **end = &type->enumerators;
	int64_t value = 0, least = 0, greatest = 0;

	if (!type->alignment) {
		type->size = type_int.size;
		type->is_signed = true;
	}
	if (!parser_accept(parser, "{"))
		return type;
	parser_enter(parser);
	do {
		*end = parse_enumerator(parser, value);
		least = (*end)->value < least ? (*end)->value : least;
		greatest = (*end)->value > greatest ? (*end)->value : greatest;
		value = (int64_t)((uint64_t)(*end)->value + 1);
		end = &(*end)->next;
	} while (parser_accept(parser, ",") && !parser_sees(parser, "}"));
	parser_leave(parser);
	parser_expect(parser, "}");
	parse_extensions(parser);
	if (parser->attributes.is_packed)
		FAIL(parser, parser->token.position, "D_UNSUPPORTED", "an enum cannot be packed");
	/* As in GCC, values beyond an int make it unsigned, or else long. */
	type->is_signed = least < 0 || greatest <= INT32_MAX;
	if (least < INT32_MIN || greatest > (type->is_signed ? INT32_MAX : UINT32_MAX))
		type->size = type_long.size;
	type->alignment = type->size;
	return type;
}
