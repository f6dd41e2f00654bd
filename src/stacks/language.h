/* What the tracer must know of a language to serve its in-kernel walker. Each has a file, language_NAME.c. */
#pragma once

#include "abi/language.h"
#include "elf/symbols.h"
#include "stacks/address_spaces.h"
#include "util/buffer.h"
#include "util/diagnostics.h"

/* The file of a process that holds an interpreter or a VM. */
struct runtime_file {
	const struct region *region;
	const struct region *program; /* its variables take the place of a library's; may be the same, or NULL */
	const struct diagnostics *diagnostics;
	bool wants_frames;
};

/* An abi_function, with its parts as UTF-8. */
struct function {
	enum abi_function_kind kind;
	const char *scope, *name, *file;
	unsigned arity, first_line;
};

struct language {
	const char *symbol;  /* a file that exports this function holds the runtime */
	const char *library; /* how its name starts, if it is no program */
	/* Fills a zeroed description. If it cannot, it says why and returns false. */
	bool (*describe)(const struct runtime_file *file, struct abi_runtime *runtime);
	/* Appends the name as people write it. Returns whether it is a closure, which needs its place to be told apart. */
	bool (*add_name)(struct buffer *out, const struct function *function);
};

extern const struct language language_erlang, language_perl, language_python;

/* These give 0, NULL or false for a symbol that the file does not define. */
const struct symbol *runtime_symbol(const struct runtime_file *file, const char *name);
/* Where a variable is in the process. */
uint64_t runtime_address(const struct runtime_file *file, const char *name);
/* Reads the bytes that the file has for a symbol, from an offset on. */
bool runtime_read(const struct runtime_file *file, const char *name, uint64_t offset, void *bytes, size_t size);
void runtime_set_landmark(const struct runtime_file *file, struct abi_runtime *runtime, enum abi_landmark landmark,
                          const char *name);
/* Says that this runtime, as in "Perl 5.30", is not among those that are `known`, and returns false. */
bool runtime_refuse(const struct runtime_file *file, const char *known, const char *format, ...) PRINTF_LIKE(3);
