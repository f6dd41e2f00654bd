/* What the checker needs to know of a built-in. The table of built-ins is in src/codegen, where each row also has its
 * emitter; the checker looks rows up through compile_request's find_builtin. */
#pragma once

#include <stdbool.h>

struct checker;
struct node;

enum builtin_kind {
	BUILTIN_VARIABLE, /* with parameters it is indexed, as uregs[] is */
	BUILTIN_FUNCTION,
	BUILTIN_ACTION, /* only as a statement, unless its signature gives it a value, as ustack() has */
	BUILTIN_AGGREGATOR,
};

enum builtin_flag {
	BUILTIN_RECORDS = 1,     /* as a statement it adds to the clause's record */
	BUILTIN_DESTRUCTIVE = 2, /* needs -w */
	BUILTIN_USES_SELF = 4,
	BUILTIN_SPECULATES = 8,
	BUILTIN_COMMITS = 16,
	BUILTIN_EXITS = 32,
	BUILTIN_YIELDS = 1024,    /* it is newer than scripts that may have a global of this name, so theirs hides it */
	BUILTIN_READS_STACK = 64, /* as all do that give a stack */
};

struct builtin {
	const char *name;
	enum builtin_kind kind;
	/* "TYPE" for a variable, else "TYPE (TYPE, TYPE?, ...)", where `?` marks an optional parameter. Arguments are
	 * cast to these types. Besides D's own type names there are:
	 *   address  an integer or pointer (or an array or string, as a pointer), cast to uintptr_t
	 *   key      an integer, cast to int64_t, or a string
	 *   any      any value, left as it is
	 *   @        an aggregation
	 *   stack, symbol, module, location   results of TYPE_STACK, TYPE_SYMBOL, TYPE_MODULE and TYPE_ADDRESS */
	const char *signature;
	unsigned flags;
	/* Further checks, after the signature's; or NULL. It does not return if the call is wrong. */
	void (*check)(struct checker *checker, struct node *call);
};

/* For the address of a traced program's variable. No script can spell these names. */
#define PROCESS_LAYOUT "layout of the process"
#define OTHER_PROCESS "fault of another process"
/* Likewise, for a probe's origin. */
#define ORIGIN_WORD "word of the event"
#define ORIGIN_SUBJECT "set the subject"
#define ORIGIN_ACCEPT "fire with"
#define ORIGIN_BY_SUBJECT "the subject's "

typedef const struct builtin *builtin_lookup(const char *name);

/* "void (...)" or "void (string, ...)": these move the format out of the arguments. For printa, only NODE_AGGREGATIONs
 * remain. */
void check_printf(struct checker *checker, struct node *call);
void check_printa(struct checker *checker, struct node *call);
/* "void ()": only in a clause of END alone. */
void check_repeat(struct checker *checker, struct node *call);
/* "void (any)" */
void check_trace(struct checker *checker, struct node *call);
/* "void (any)": a pointer becomes a NODE_DEREFERENCE of it. */
void check_print(struct checker *checker, struct node *call);
/* "void (address, size_t, size_t?)": the second is a positive constant. */
void check_tracemem(struct checker *checker, struct node *call);
/* "stack (int?, int?)": constants. */
void check_ustack(struct checker *checker, struct node *call);
/* "uint64_t (int)": a constant. */
void check_uregs(struct checker *checker, struct node *call);
/* "void (...)": these set the aggregation's buckets, and leave the value and the optional weight as int64_t. */
void check_quantize(struct checker *checker, struct node *call);
void check_lquantize(struct checker *checker, struct node *call);
void check_llquantize(struct checker *checker, struct node *call);
