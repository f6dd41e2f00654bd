/* The generated functions of one BPF program: its entry, and those that hold its clauses. */
#pragma once

#include "codegen/compiled_script.h"

/* Functions that take the frame, and return whether the firing goes on. They run in order, up to the first NULL. */
struct entry_filters {
	const char *names[4];
};

/* A number in the context. One of size 0 is not read. */
struct context_word {
	uint16_t offset;
	uint8_t size;
	bool is_zero; /* it is not in the context */
};

/* What the program of one of the kernel's events has besides. It serves one site only. */
struct kernel_entry {
	uint32_t site, detail; /* the first arguments of `begin`, before any word; the site is 0 in other programs */
	struct context_word words[ABI_MAX_ARGUMENTS]; /* for the extra registers */
	bool is_in_function;                          /* by fentry or fexit */
	bool copies_words;                            /* by a helper, since the verifier lets only some be loaded */
	/* Decides from the words whether the event is a firing, and with which arguments. With none, each one is. */
	const struct clause *origin;
};

/* How a program gets from the kernel's context to a firing. Functions are named as in bpf/runtime. */
struct entry_code {
	/* Returns the firing's frame, or 0 if it does not count. It takes the words of the context at these offsets; or,
	 * if there are none, the attach cookie. */
	const char *begin;
	uint8_t begin_offsets[2], begin_count;
	struct entry_filters filters;
	/* Takes the frame and the context's program counter, or 0, and sets the arguments; or NULL. */
	const char *set_arguments;
	enum {
		CONTEXT_WORDS,
		CONTEXT_USER_REGISTERS,        /* a uprobe's */
		CONTEXT_INTERRUPTED_REGISTERS, /* a sample's, which may be the kernel's */
	} context;
	bool asks_vm; /* in an Erlang VM, the firing's entity is the process that the thread is running */
	int result;   /* what the program returns */
	struct kernel_entry kernel;
};

#define ENTRY_FUNCTION "entry"
#define ERROR_FUNCTION "error_clauses"

/* Adds the functions to a table of `struct code` by name, which then owns them. `clauses` and `error_clauses` have a
 * flag for each clause that can run in this program, and in ERROR; NULL means none. */
void entry_generate(struct table *functions, const struct compiled_script *compiled, const struct entry_code *entry,
                    const bool *clauses, const bool *error_clauses);
