/* The code generator's entry: a checked tree in, BPF functions and a memory layout out. It needs no privilege. */
#pragma once

#include <stdio.h>

#include "codegen/record_schema.h"
#include "lang/builtin.h"
#include "util/settings.h"

struct compiled_script;

/* The table of built-ins, for program_compile(). */
const struct builtin *codegen_find_builtin(const char *name);

/* The result borrows the program. With `record_context`, each record carries its time and entity. Returns NULL and a
 * located error when the script exceeds a limit. */
struct compiled_script *compiled_script_new(const struct program *program, const struct settings *settings,
                                            bool record_context, struct error *error);
void compiled_script_free(struct compiled_script *compiled);
const struct record_schema *compiled_script_schema(const struct compiled_script *compiled);
/* Writes the generated instructions as text, for -S. */
void compiled_script_dump(const struct compiled_script *compiled, FILE *out);
