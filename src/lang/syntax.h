/* Expressions and statements as they were written. The checker reads them without changing them, so the body of an
 * inline or a translator is simply checked again wherever it is used. */
#pragma once

#include "lang/tree.h"

enum syntax_kind {
	SYNTAX_INTEGER,     /* value, type */
	SYNTAX_STRING,      /* text */
	SYNTAX_NAME,        /* text, in `storage` */
	SYNTAX_AGGREGATION, /* @text */
	SYNTAX_CALL,        /* left(arguments) */
	SYNTAX_INDEX,       /* left[arguments] */
	SYNTAX_MEMBER,      /* left.text */
	SYNTAX_ARROW,       /* left->text */
	SYNTAX_UNARY,       /* operation left; OP_NONE for + */
	SYNTAX_DEREFERENCE, /* *left */
	SYNTAX_ADDRESS,     /* &left */
	SYNTAX_STEP,        /* ++ or -- on left: operation, is_postfix */
	SYNTAX_BINARY,      /* left operation right */
	SYNTAX_ASSIGN,      /* left operation= right */
	SYNTAX_CONDITIONAL, /* condition ? left : right */
	SYNTAX_COMMA,       /* left, right */
	SYNTAX_CAST,        /* (type)left */
	SYNTAX_SIZEOF,      /* of left, or else of type */
	SYNTAX_OFFSETOF,    /* type, text */
	SYNTAX_STRINGOF,    /* left */
	SYNTAX_XLATE,       /* xlate<type>(left) */
	SYNTAX_IF,          /* if (condition) the list `left` else the list `right` */
	SYNTAX_KIND_COUNT,
};

struct syntax {
	struct syntax *next;
	enum syntax_kind kind;
	struct position position;
	const char *text; /* of an operator, its spelling */
	enum operation operation;
	enum storage storage;
	bool on_thread, is_postfix;
	int64_t value;
	const struct type *type;
	struct syntax *left, *right, *condition, *arguments;
};

/* A clause that has been parsed, and is checked once all declarations are known. */
struct clause_syntax {
	struct clause_syntax *next;
	struct clause *clause;
	struct syntax *predicate, *statements;
	const char *prefix; /* its source's */
};

/* Of a function, a probe, an associative array, an inline or a translator. */
struct parameter {
	struct parameter *next;
	struct position position;
	const char *name; /* or NULL */
	const struct type *type;
};

struct translation {
	struct translation *next;
	const struct member *member;
	const struct syntax *value;
};

struct translator {
	struct translator *next;
	const struct type *output;
	struct parameter input;
	struct translation *translations;
	bool is_built_in;
};

static inline uint32_t syntax_count(const struct syntax *list)
{
	uint32_t count = 0;

	for (; list; list = list->next)
		count++;
	return count;
}
