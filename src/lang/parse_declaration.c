/* Declarations of variables, typedefs, inlines and translators. */
#include "lang/parser.h"
#include "util/vector.h"

static void declare_typedef(struct parser *parser, const struct declarator *declarator)
{
	struct definitions *definitions = &parser->checker->definitions;
	const struct type *type = declarator->type;
	struct attributes attributes = parser_take_attributes(parser);

	if (declarator->keys)
		FAIL(parser, declarator->position, "D_DECL_DYNOBJ", "a typedef cannot name an associative array");
	if (definitions_find_rival(definitions, NAMES_TYPEDEF, declarator->name) ||
	    definitions_find_rival(definitions, NAMES_GLOBAL, declarator->name) ||
	    checker_is_taken(parser->checker, declarator->name))
		FAIL(parser, declarator->position, "D_DECL_IDRED", "identifier redeclared: %s", declarator->name);
	if (attributes.alignment > type->alignment && type_is_record(type))
		FAIL(parser, declarator->position, "D_UNSUPPORTED", "a typedef cannot change the alignment of a struct");
	/* Copy the type to give it the typedef's name. Not a struct or union: those are compared by address, and an
	 * incomplete one is filled in later. */
	if (!type_is_record(type) && type->alignment) {
		struct type *copy = arena_copy(parser->arena, type, sizeof(*type));

		copy->name = declarator->name;
		copy->alignment = attributes.alignment ?: type->alignment;
		type = copy;
	} else if (strcmp(type->name, "struct") == 0 || strcmp(type->name, "union") == 0) {
		((struct type *)type)->name = declarator->name; /* it has no tag, so this is its only name */
	}
	definitions_add(definitions, NAMES_TYPEDEF, declarator->name, (struct definition){.type = type});
}

static void declare_variable(struct parser *parser, enum storage_class class, const struct declarator *declarator)
{
	struct variable variable = {.name = declarator->name, .position = declarator->position, .type = declarator->type};

	if (class == CLASS_SELF || class == CLASS_THIS)
		variable.storage = class == CLASS_SELF ? STORAGE_SELF : STORAGE_THIS;
	else if (class != CLASS_NONE)
		FAIL(parser, variable.position, "D_DECL_BADCLASS", "the storage classes of D are self and this");
	if (class == CLASS_THIS && declarator->keys)
		FAIL(parser, variable.position, "D_DECL_LOCASSC", "a this-> variable cannot be an associative array");
	if (variable.type->kind == TYPE_ARRAY && variable.type->count == 0)
		FAIL(parser, variable.position, "D_DECL_ARRNULL", "%s needs a dimension, or the types of its keys",
		     variable.name);
	if (definitions_find_rival(&parser->checker->definitions, NAMES_TYPEDEF, variable.name))
		FAIL(parser, variable.position, "D_DECL_IDRED", "%s is a type; choose another name", variable.name);
	parser_require_object(parser, variable.position, variable.type);
	if (declarator->keys)
		variable.key_types = arena_new(parser->arena, LIMIT_KEYS * sizeof(const struct type *));
	list_each (key, declarator->keys)
		variable.key_types[variable.key_count++] = key->type;
	checker_declare(parser->checker, &variable);
}

static void declare(struct parser *parser, const struct specifiers *specifiers)
{
	struct declarator declarator = parse_declarator(parser, specifiers->type);
	struct definitions *definitions = &parser->checker->definitions;
	bool is_function = declarator.type->kind == TYPE_VOID && declarator.type->target;
	bool is_variable = specifiers->class != CLASS_EXTERN && !is_function;

	if (!declarator.name)
		parser_refuse(parser, "a name to declare");
	if (specifiers->class == CLASS_TYPEDEF)
		declare_typedef(parser, &declarator);
	else if (is_variable && !parser->lexer.is_trusted)
		FAIL(parser, declarator.position, "D_SYNTAX", "a binary can declare only types and providers");
	else if (is_variable)
		declare_variable(parser, specifiers->class, &declarator);
	else if (parser->lexer.is_trusted) /* a provider file's, from a system header, is dropped */
		definitions_add(definitions, NAMES_EXTERN, declarator.name, (struct definition){.type = declarator.type});
	if (parser_sees(parser, "="))
		FAIL(parser, parser->token.position, "D_SYNTAX",
		     "syntax error: a declaration cannot give a value; assign it in a BEGIN clause, or declare it inline");
}

/* declaration: specifiers (declarator ("," declarator)*)? ";" */
void parse_declaration(struct parser *parser)
{
	parser_take_attributes(parser);

	struct specifiers specifiers = parse_specifiers(parser);

	if (!parser_sees(parser, ";")) {
		do
			declare(parser, &specifiers);
		while (parser_accept(parser, ","));
	} else if (!specifiers.has_tag) {
		FAIL(parser, specifiers.position, "D_DECL_USELESS", "this declaration declares nothing");
	}
	if (specifiers.class == CLASS_NONE && parser_sees(parser, "{"))
		FAIL(parser, parser->token.position, "D_SYNTAX",
		     "syntax error: a script cannot define functions; an inline can take parameters");
	/* System headers define static functions, which a script has no use for. */
	if ((specifiers.class == CLASS_STATIC || specifiers.class == CLASS_EXTERN) && parser_sees(parser, "{"))
		parser_skip_group(parser, "{", "}");
	else
		parser_expect(parser, ";");
}

/* inline: "inline" specifiers declarator "=" assignment ";" */
void parse_inline(struct parser *parser)
{
	parser_expect(parser, "inline");
	struct specifiers specifiers = parse_specifiers(parser);
	struct declarator declarator = parse_declarator(parser, specifiers.type);
	struct definition definition = {
		.position = declarator.position, .type = declarator.type, .parameters = declarator.keys};

	if (!declarator.name)
		FAIL(parser, declarator.position, "D_DECL_USELESS", "an inline needs a name, as in inline int LIMIT = 10;");
	if (declarator.type->kind == TYPE_ARRAY && !declarator.keys)
		FAIL(parser, declarator.position, "D_DECL_ARRNULL", "an inline array needs parameters, as in %s[int n]",
		     declarator.name);
	if (specifiers.class != CLASS_NONE)
		FAIL(parser, specifiers.position, "D_DECL_BADCLASS", "an inline cannot have a storage class");
	parser_require_object(parser, declarator.position, declarator.type);
	parser_expect(parser, "=");
	definition.body = parse_assignment(parser);
	parser_expect(parser, ";");
	checker_define_inline(parser->checker, declarator.name, definition);
}

/* translation: identifier "=" assignment ";" */
static struct translation *parse_translation(struct parser *parser, const struct translator *translator)
{
	struct token name = parser_expect_identifier(parser, "a member's name or '}'");
	struct translation translation = {.member = type_find_member(translator->output, name.text)};

	if (!translation.member)
		FAIL(parser, name.position, "D_XLATE_MEMB", "%s is not a member of %s", name.text, translator->output->name);
	list_each (earlier, translator->translations)
		if (earlier->member == translation.member)
			FAIL(parser, name.position, "D_XLATE_MEMB", "the member %s is translated twice", name.text);
	parser_expect(parser, "=");
	translation.value = parse_assignment(parser);
	parser_expect(parser, ";");
	return arena_copy(parser->arena, &translation, sizeof(translation));
}

/* translator: "translator" type-name "<" parameter ">" "{" translation* "}" ";" */
void parse_translator(struct parser *parser)
{
	struct position position = parser_take(parser).position;
	struct translator *translator = arena_new(parser->arena, sizeof(*translator));
	struct translation **end = &translator->translations;

	translator->output = parse_type_name(parser);
	if (!type_is_record(translator->output) || translator->output->alignment == 0)
		FAIL(parser, position, "D_XLATE_SOU", "a translator makes a struct or a union with known members, not %s",
		     translator->output->name);
	parser_require_object(parser, position, translator->output);
	parser_expect(parser, "<");
	translator->input = *parse_parameter(parser);
	if (!translator->input.name)
		parser_refuse(parser, "a name for the translator's input");
	parser_expect(parser, ">");
	parser_expect(parser, "{");
	for (; !parser_accept(parser, "}"); end = &(*end)->next)
		*end = parse_translation(parser, translator);
	parser_expect(parser, ";");
	checker_define_translator(parser->checker, translator);
}
