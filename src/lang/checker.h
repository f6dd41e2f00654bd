/* The checker turns syntax into the checked tree. None of its functions returns if the script is wrong. */
#pragma once

#include "lang/compile.h"
#include "lang/definitions.h"
#include "lang/failure.h"
#include "lang/notes.h"
#include "util/vector.h"

/* A parameter of the inline or translator that is being expanded. */
struct binding {
	const struct binding *next;
	const struct parameter *parameter;
	const struct syntax *argument; /* NULL while the definition itself is checked */
	const struct binding *caller;  /* the bindings where the argument was written */
};

struct checker {
	struct failure *failure;
	struct arena *arena;
	struct program *program;
	const struct settings *settings;
	builtin_lookup *find_builtin;
	const struct matcher *matcher;
	struct notes *notes;
	const struct outside_sources *outside;
	const struct type *string;
	struct definitions definitions;
	struct translator *translators;
	struct variable **variables_end;
	struct aggregation **aggregations_end;

	const struct clause *clause; /* being checked; NULL in a declaration */
	const struct binding *bindings;
	const char *selected_member; /* the only one that is wanted of the translation at hand; or NULL */
	bool is_in_note;             /* a binary's own declarations are being read */
	unsigned depth;
	size_t work;            /* nodes made or visited, for LIMIT_NODES */
	size_t comparisons;     /* for LIMIT_COMPARISONS */
	size_t expansion_count; /* inlines expanded so far; if it rose, a constant came from one */
};

typedef struct node *syntax_check(struct checker *checker, const struct syntax *syntax);

/* check_expression.c */
syntax_check check_expression;
/* As check_expression, but refuses what is not data: void, an aggregation, a translated pointer. */
syntax_check check_value;
void checker_require_value(struct checker *checker, const struct node *node, const char *tag);
/* A call that can only be a statement. */
bool node_is_action(const struct node *node);
/* Whether the node has no value at run time (DTrace's "dynamic" type): an aggregation, a call of an aggregating
 * function, or a translated pointer. */
bool node_is_dynamic(const struct node *node);
/* Whether the expression is an integer constant. */
bool checker_evaluate(struct checker *checker, const struct syntax *syntax, int64_t *value);
struct node *node_new(struct checker *checker, enum node_kind kind, struct position position, const struct type *type);
struct node *node_integer(struct checker *checker, struct position position, const struct type *type, int64_t value);
/* A node of one operand, at that operand's position. */
struct node *node_wrap(struct checker *checker, enum node_kind kind, const struct type *type, struct node *left);
uint32_t node_count(const struct node *list);

/* check_conversion.c */
syntax_check check_cast, check_stringof;
bool node_is_zero(const struct node *node);
bool node_is_assignable(const struct node *node, const struct type *type);
bool nodes_are_compatible_pointers(const struct node *left, const struct node *right);
/* The caller has checked that the conversion is allowed. */
struct node *node_convert(struct checker *checker, struct node *node, const struct type *type);
/* An array or a string becomes a pointer to its start. */
struct node *node_decay(struct checker *checker, struct node *node);

/* check_operator.c */
syntax_check check_unary, check_binary, check_conditional, check_comma;
struct node *check_condition(struct checker *checker, const struct syntax *syntax, const char *tag);
/* Checks both operands of an arithmetic operator, and returns the right one, scaled if the left is a pointer. */
struct node *check_compound_operand(struct checker *checker, const struct syntax *syntax, const struct node *left);
struct node *node_offset_pointer(struct checker *checker, struct node *pointer, enum operation operation,
                                 struct node *index);
bool operation_is_unsigned(enum operation operation, const struct type *left, const struct type *right);

/* fold.c: makes a unary or binary node a constant if its operands allow. */
struct node *node_fold(struct node *node);

/* check_access.c */
syntax_check check_member, check_index, check_dereference, check_address, check_sizeof, check_offsetof;
struct node *node_dereference(struct checker *checker, struct position position, struct node *pointer);

/* check_variable.c */
syntax_check check_name, check_assignment, check_prefix_operand;
/* `name[keys]` as an associative array, an inline array or a built-in; NULL if it is an ordinary index. */
syntax_check check_element;
struct node *check_keys(struct checker *checker, const struct syntax *keys, bool is_of_aggregation);
const struct type **checker_key_types(struct checker *checker, const struct node *keys);
/* Converts the keys of `use` to the types that the array `name` already has. */
void checker_match_keys(struct checker *checker, struct node *use, const char *name, const struct type **types,
                        uint32_t count);
void checker_declare(struct checker *checker, const struct variable *variable);
/* Defines an enumerator or an inline. */
void checker_define(struct checker *checker, const char *name, struct definition definition);
bool checker_is_taken(struct checker *checker, const char *name);

/* check_inline.c */
syntax_check check_xlate;
/* xlate<type>(syntax), where `input` is that syntax checked; NULL if there is no such translator. */
struct node *check_translation(struct checker *checker, const struct syntax *syntax, const struct node *input,
                               const struct type *type);
void checker_define_inline(struct checker *checker, const char *name, struct definition definition);
void checker_define_translator(struct checker *checker, struct translator *translator);
const struct binding *checker_find_binding(const struct checker *checker, const struct syntax *name);
struct node *check_binding(struct checker *checker, const struct binding *binding, struct position position);
struct node *check_inline(struct checker *checker, const struct definition *definition, const struct syntax *name,
                          const struct syntax *arguments);

/* check_call.c */
syntax_check check_call;
struct node *check_builtin(struct checker *checker, const struct builtin *builtin, struct position position,
                           const struct syntax *arguments, struct aggregation *aggregation);
void check_argument_count(struct checker *checker, const struct node *call, uint32_t least, uint32_t most);

/* check_outside.c. Each name may have a module and a backquote before it. */
/* NULL if no source has it. */
const struct type *checker_import_type(struct checker *checker, enum outside_name kind, const char *text);
void checker_import_probes(struct checker *checker, const struct description *description,
                           outside_probe_callback *callback, void *context);
/* For the end of an error about an unknown name: why a source could not tell, in parentheses; or "". */
const char *checker_outside_problem(struct checker *checker);
/* The same for a type that is incomplete. */
const char *checker_explain_type(struct checker *checker, const struct type *type);
/* An enumerator or a backquoted symbol. NULL for an unknown name that has no backquote. */
syntax_check check_outside_name;
syntax_check check_symbol_address;
/* The string of that length, which need not end in a NUL. */
struct node *node_counted_text(struct checker *checker, struct node *start, struct node *length);
/* A string of Go, Rust or C++ becomes D's. Any other node is returned as it is. */
struct node *node_as_text(struct checker *checker, struct node *place);
bool syntax_is_backquoted(const struct syntax *syntax);
/* A pointer that is read from the kernel's memory leads there too. Returns the node. */
struct node *node_inherit_space(struct checker *checker, struct node *place);

/* unsupported.c */
/* Refuses a name of DTrace's that sdttrace does not have; returns for any other. */
void checker_refuse_unsupported(struct checker *checker, const struct syntax *name);

/* check_aggregation.c */
syntax_check check_aggregation, check_aggregate;
bool syntax_is_aggregation(const struct syntax *syntax);

/* check_format.c: what can be checked of printa() only when every aggregation is known. */
void check_printa_keys(struct checker *checker, const struct node *call);

/* check_argument.c */
syntax_check check_typed_argument;
bool checker_is_argument_name(const char *name, uint32_t *index);
/* The name with `-` for `__`. */
const char *checker_dash_name(struct checker *checker, const char *name);
/* Whether its provider has declarations of probes in files. */
bool checker_is_declared(struct checker *checker, const struct description *description);
bool checker_may_meet_entities(struct checker *checker);

/* check_origin.c */
bool checker_is_derived(struct checker *checker, const struct description *description);
/* Once the script's clauses are checked. Appends a clause for each origin that they use. */
void check_origins(struct checker *checker);

/* check_clause.c */
void check_clauses(struct checker *checker, const struct clause_syntax *clauses);
