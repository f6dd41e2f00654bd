/* The checked tree: what the language front end hands to the later stages. It all lives in the program's arena.
 *
 * Nothing is implicit in it. Inlines, macros, sizeof, offsetof, enumerators, translator members and args[] have been
 * replaced by what they stand for, constants are folded, pointer arithmetic is scaled, `p->m` is `(*p).m`, `p[i]` on a
 * pointer is `*(p + i)`, and each conversion on assignment or in a call is a NODE_CAST. */
#pragma once

#include "lang/provider.h"
#include "lang/source.h"
#include "lang/type.h"
#include "util/arena.h"
#include "util/buckets.h"

enum storage {
	STORAGE_GLOBAL,
	STORAGE_SELF, /* self->x and thread->x are one declaration */
	STORAGE_THIS,
};

struct variable {
	struct variable *next;
	uint32_t index; /* from 0, over all storages */
	const char *name;
	struct position position;
	enum storage storage;
	const struct type *type;
	const struct type **key_types; /* of an associative array */
	uint32_t key_count;
};

struct aggregation {
	struct aggregation *next;
	uint32_t index;   /* from 0, in order of first appearance */
	const char *name; /* without the @ */
	const struct builtin *function;
	struct buckets buckets;
	const struct type **key_types;
	uint32_t key_count;
};

enum operation {
	OP_NONE,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_LOGICAL_AND,
	OP_LOGICAL_OR,
	OP_LOGICAL_XOR,
	OP_NEGATE,
	OP_COMPLEMENT,
	OP_NOT,
};

/* Scalars are computed in 64 bits, and narrowed only by a cast or a store. */
enum node_kind {
	NODE_INTEGER,     /* value */
	NODE_STRING,      /* text, already cut to strsize */
	NODE_VARIABLE,    /* variable, with its keys in `arguments`; on_thread for thread-> */
	NODE_ARGUMENT,    /* argN, with N in `value`, as an int64_t. A floating argument is the bits of a double. */
	NODE_BUILTIN,     /* builtin and arguments: a built-in variable, function or action */
	NODE_UNARY,       /* operation left */
	NODE_BINARY,      /* left operation right; is_unsigned. Two strings compare by content; a string and a
	                   * NODE_INTEGER 0 on the right test for NULL. */
	NODE_CONDITIONAL, /* condition ? left : right */
	NODE_COMMA,       /* left, right */
	NODE_ASSIGN,      /* left = right, or left operation= right with is_unsigned; ++ and -- too, with is_postfix.
	                   * `right` is a NODE_INTEGER 0 where 0 or NULL is stored to a string, struct or array;
	                   * a string where `left` is an array of characters. */
	NODE_CAST,        /* left, to `type`: among scalars; a scalar or array to string; a string or array to pointer;
	                   * an argument to double, with its bits unchanged; a struct to itself; anything to void */
	NODE_MEMBER,      /* left.member */
	NODE_INDEX,       /* left[right], where left is an array or a string */
	NODE_DEREFERENCE, /* *left */
	NODE_ADDRESS,     /* &left, where left is a member, index or dereference */
	NODE_STRUCT,      /* a translated struct: `arguments` are nodes with a `member` and its value in `left` */
	NODE_AGGREGATION, /* @name as an action's argument: aggregation */
	NODE_AGGREGATE,   /* the statement aggregation[arguments] = left, where left is the function's NODE_BUILTIN */
	NODE_IF,          /* if (condition) the list `left` else the list `right` */
	NODE_KIND_COUNT,
};

struct node {
	struct node *next; /* among statements, arguments or keys */
	enum node_kind kind;
	struct position position;
	const struct type *type;
	enum operation operation;
	bool is_unsigned; /* divide, shift right or compare as unsigned */
	bool is_postfix;
	bool on_thread;
	bool is_counted_argument; /* this copyinstr() stands for an args[N] that is declared with a length */
	struct node *left, *right, *condition;
	struct node *arguments;
	int64_t value;
	const char *text;
	struct variable *variable;
	struct aggregation *aggregation;
	const struct member *member;
	const struct builtin *builtin;
	const struct format *format; /* of printf, printa, system or freopen; it is then not among the arguments */
};

/* Whether a member, an element or a dereference is in the kernel's memory. */
bool node_lies_in_kernel(const struct node *node);
/* Whether a pointer or an array leads there, also once it has been cast to an integer. */
bool node_points_to_kernel(const struct node *node);

/* Which field the last part of a description fills: the options -P, -m, -f, and -n or a script; or -i. */
enum description_field {
	FIELD_PROVIDER,
	FIELD_MODULE,
	FIELD_FUNCTION,
	FIELD_NAME,
	FIELD_ID,
};

enum description_kind {
	DESCRIPTION_OPEN,    /* it may match probes in files */
	DESCRIPTION_BUILTIN, /* it is about probes that sdttrace itself supplies, such as syscall's, and about no others */
	DESCRIPTION_BUILTIN_WITHOUT_ARGS, /* and none of them has args[] */
	DESCRIPTION_DERIVED,              /* it is about probes that a provider declares with origins in the kernel */
};

struct description {
	struct description *next;
	struct position position;
	const char *text;                                /* as written, with macros expanded */
	const char *provider, *module, *function, *name; /* globs; "" matches anything */
	bool is_pair;                                    /* `a:b`, where `function` may name a provider instead */
	bool is_optional;                                /* by #pragma D optional: it may match nothing, or stay silent */
	uint32_t id;                                     /* from -i; else 0 */
	enum description_kind kind;
	uint32_t statement; /* from 0, over the whole program */
};

struct clause {
	struct clause *next;
	uint32_t index;  /* from 0, in source order */
	uint32_t source; /* its place in the request; a line marker can give `position` another file */
	struct position position;
	struct description *descriptions; /* NULL in that of a probe's origin */
	struct node *predicate;           /* or NULL */
	struct node *statements;
	bool has_body;
	bool uses_self;          /* self-> or `entity`, but not thread-> */
	uint16_t arguments_read; /* a bit for each argN or args[N] */
};

struct program {
	struct arena arena;
	struct clause *clauses;
	struct variable *variables;
	struct aggregation *aggregations;
	struct provider *providers;
	/* Keeps the stacks of a thread that leaves its CPU, for the probes that fire about it meanwhile; or NULL. */
	const struct probe_origin *stack_keeper;
	uint32_t clause_count, variable_count, aggregation_count;
	bool repeats_end;       /* some clause calls repeat() */
	bool may_meet_entities; /* entities are on, and some description could match a probe that has an entity rule */
	/* Set by the caller: some probe takes its entity from an Erlang VM; and a target is one, or may start one. */
	bool may_ask_vm, may_meet_vm;
};
