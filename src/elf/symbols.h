/* The symbols that an ELF file defines, from .symtab, .dynsym, a separate debug file and Go's own table. */
#pragma once

#include "elf/elf_file.h"

struct symbol {
	const char *name;
	uint64_t address; /* for STT_TLS, the offset in the thread-local block */
	uint64_t size;
	uint8_t type; /* STT_ */
	bool is_local;
};

struct symbols {
	VECTOR(struct symbol) all;               /* by address; among aliases the best name first */
	VECTOR(const struct symbol *) functions; /* one for each address, in order */
	VECTOR(const struct symbol *) variables; /* likewise */
	VECTOR(const struct symbol *) by_name;   /* sorted on first use */
	VECTOR(const Elf_Data *) string_tables;
	bool is_stripped; /* there are only the exported ones, and the functions of MiniDebugInfo or Go */
	struct elf_file *debug;
	struct go_table *go; /* NULL but in a Go program */
};

enum symbol_lookup {
	SYMBOL_FOUND,
	SYMBOL_MISSING,
	SYMBOL_AMBIGUOUS, /* several of that name, at different addresses */
};

/* Never fails: what cannot be read is left out. The file must outlive the result. For a stripped file it takes
 * over `debug`, or looks for a debug file if that is NULL. */
struct symbols *symbols_new(const struct elf_file *file, const char *path, const char *root, struct elf_file *debug);
void symbols_free(struct symbols *symbols);

enum symbol_lookup symbols_find(struct symbols *symbols, const char *name, const struct symbol **found);
/* Whether the text is part of the name of a symbol that the file defines or uses. */
bool symbols_mention(const struct symbols *symbols, const char *text);
/* The function that covers the address, or NULL. The nearest one before it is not good enough. */
const struct symbol *symbols_function_at(const struct symbols *symbols, uint64_t address);
/* The first function that starts above the address, or NULL. */
const struct symbol *symbols_function_after(const struct symbols *symbols, uint64_t address);
/* The function or the variable that covers the address, or NULL. */
const struct symbol *symbols_any_at(const struct symbols *symbols, uint64_t address);

/* Whether the name is that of a copy or part of a function that gcc or clang has made, with arguments of its own. */
bool symbol_is_compiler_copy(const char *name);
