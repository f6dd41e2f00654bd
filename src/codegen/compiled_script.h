/* A generated script, as the loader sees it. */
#pragma once

#include "codegen/code.h"
#include "codegen/codegen.h"
#include "codegen/layout.h"

/* Flags for the features that a script uses. The engine sets up only those. */
enum need {
	NEED_REGISTERS = 1, /* outside a uprobe too */
	NEED_CPU_TIME = 2,
	NEED_SCRATCH = 4,
	NEED_SPECULATION = 8,
	NEED_ENTITIES = 16,
	NEED_EXIT = 32,
	NEED_KEYED_AGGREGATIONS = 64,
	NEED_ARGUMENTS = 128,
	NEED_RECORDS = 256,
	NEED_FAULTS = 512,
	NEED_TOKENS = 1024,
	NEED_UNWINDING = 2048,
	NEED_LANGUAGE_FRAMES = 1 << 20,
	NEED_VM_ENTITIES = 1 << 21, /* the processes of an Erlang VM are read */
	NEED_ENTITY_KEY = 1 << 22,
	NEED_KERNEL_STACK = 1 << 24,
	NEED_KERNEL_MEMBERS = 1 << 25, /* those of abi/kernel.h */
};

/* A clause's code takes the frame. It returns 0, or the line at which it faulted. */
struct compiled_clause {
	struct code code;
	unsigned needs;
};

struct compiled_script {
	struct record_schema schema;
	struct layout layout;
	struct compiled_clause *clauses;
	unsigned needs;
	bool record_context;
	struct arena arena;
};
