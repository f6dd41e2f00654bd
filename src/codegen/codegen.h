/* The code generator's entry: a checked tree in, BPF functions and a memory layout out. It needs no privilege. */
#pragma once

#include <stdio.h>

#include "codegen/plan.h"
#include "lang/builtin.h"
#include "util/settings.h"

struct image;

/* The table of built-ins, for program_compile(). */
const struct builtin *codegen_find_builtin(const char *name);

/* The image borrows the program. With `record_context`, each record carries its time and entity. Returns NULL and a
 * located error when the script exceeds a limit. */
struct image *image_new(const struct program *program, const struct settings *settings, bool record_context,
                        struct error *error);
void image_free(struct image *image);
const struct plan *image_plan(const struct image *image);
/* Writes the generated instructions as text, for -S. */
void image_dump(const struct image *image, FILE *out);
