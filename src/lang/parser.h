/* The recursive-descent parser. Declarations take effect as they are read, because the grammar depends on which names
 * are types. Clauses are kept as syntax until every source has been read. */
#pragma once

#include "lang/checker.h"
#include "lang/lexer.h"

/* GCC's attributes that change a layout. */
struct attributes {
	bool is_packed;
	uint32_t alignment; /* or 0 */
};

struct parser {
	struct failure *failure;
	struct arena *arena;
	struct checker *checker;
	struct lexer lexer;
	struct token token; /* the next one, if `has_token` */
	bool has_token;
	const struct source *source;
	unsigned depth, prototype_depth;
	struct attributes attributes;
	size_t node_count, description_count, provider_entry_count;
	size_t script_item_count; /* clauses and declarations outside profiles and notes */
	struct clause_syntax *clauses, **clauses_end;
	struct description *unknown_descriptions; /* copies of those whose provider is not declared, the last first */
};

enum storage_class {
	CLASS_NONE,
	CLASS_AUTO,
	CLASS_REGISTER,
	CLASS_STATIC,
	CLASS_EXTERN,
	CLASS_TYPEDEF,
	CLASS_SELF,
	CLASS_THIS,
};

struct specifiers {
	struct position position;
	enum storage_class class;
	const struct type *type;
	bool has_tag; /* a struct, union or enum was named or defined */
};

struct declarator {
	struct position position;
	const char *name; /* or NULL */
	const struct type *type;
	struct parameter *keys; /* of an associative array, whose elements have `type` */
};

/* parser.c */
void parser_init(struct parser *parser, struct checker *checker, struct settings *settings,
                 const struct compile_request *request);
/* Gives each provider the `#pragma D attributes` that name it, which may stand before it or after it. */
void parser_assign_stabilities(struct parser *parser);
void parse_source(struct parser *parser, const struct source *source);
const struct token *parser_peek(struct parser *parser);
struct token parser_take(struct parser *parser);
/* These are for punctuation, keywords, and identifiers that serve as keywords. */
bool parser_sees(struct parser *parser, const char *text);
bool parser_accept(struct parser *parser, const char *text);
void parser_expect(struct parser *parser, const char *text);
struct token parser_expect_identifier(struct parser *parser, const char *what);
/* One or more adjacent string literals, joined. */
const char *parse_strings(struct parser *parser);
_Noreturn void parser_refuse(struct parser *parser, const char *expected);
/* Bound the depth of recursion. Every recursive rule of the grammar calls this pair. */
void parser_enter(struct parser *parser);
void parser_leave(struct parser *parser);
void parser_count_node(struct parser *parser);
struct syntax *parser_new_syntax(struct parser *parser, enum syntax_kind kind, struct position position);

/* parse_clause.c */
void parse_clause(struct parser *parser);

/* parse_expression.c */
struct syntax *parse_expression(struct parser *parser);
struct syntax *parse_assignment(struct parser *parser);
struct syntax *parse_conditional(struct parser *parser);

/* parse_specifiers.c */
bool parser_is_specifier(struct parser *parser, const char *word);
/* A word that only D reserves, where C would take it for the name that is being declared. */
bool parser_sees_c_name(struct parser *parser);
bool parser_sees_type(struct parser *parser);
struct specifiers parse_specifiers(struct parser *parser);

/* parse_outside.c: these define the name if it is a type from outside. `rest` is the text after the word. */
enum type_place {
	TYPE_IN_EXPRESSION,
	TYPE_IN_DECLARATION,
	TYPE_REQUIRED,
};
void parser_import_typedef(struct parser *parser, const char *word, const char *rest, enum type_place place);
void parser_import_tag(struct parser *parser, enum type_kind kind, const char *tag);

/* parse_header.c */
bool parser_is_in_header(const struct parser *parser);
/* Returns false, having read nothing, unless the text starts a C declaration in an included header. */
bool parse_header_item(struct parser *parser, const char *text);

/* parse_attributes.c */
/* Reads qualifiers and GCC's extensions, and adds to `parser->attributes`. */
void parse_extensions(struct parser *parser);
bool parser_is_qualifier(const char *word);
/* Those that have been read since the last call. */
struct attributes parser_take_attributes(struct parser *parser);
void parser_skip_group(struct parser *parser, const char *open, const char *close);

/* parse_record.c: from the keyword on. */
const struct type *parse_record(struct parser *parser);
const struct type *parse_enum(struct parser *parser);

/* parse_declarator.c */
struct declarator parse_declarator(struct parser *parser, const struct type *base);
const struct type *parse_type_name(struct parser *parser);
struct parameter *parse_parameter(struct parser *parser);
/* Refuses a type that no variable, member or element can have. */
void parser_require_object(struct parser *parser, struct position position, const struct type *type);

/* parse_declaration.c */
void parse_declaration(struct parser *parser);
void parse_inline(struct parser *parser);
void parse_translator(struct parser *parser);

/* parse_origin.c: that of a probe, or with NULL of a tracker. */
struct probe_origin *parse_origin(struct parser *parser, const struct probe_declaration *probe);

/* parse_provider.c */
void parse_provider(struct parser *parser);
