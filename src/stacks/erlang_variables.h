/* Finding the variables of an Erlang VM for x86-64 by the code that uses them. One of them is static, and newer
 * releases export none, so a stripped file has no symbols for them. Addresses are as linked, and 0 if not found. */
#pragma once

#include "elf/object.h"

/* The release, from a message of the loader. */
unsigned erlang_find_release(const struct object *object);
bool erlang_has_jit(const struct object *object);
/* The lowest address in .bss that the function uses. */
uint64_t erlang_find_variable(struct object *object, const char *function);
/* Whether the function loads a member at that offset. */
bool erlang_uses_offset(struct object *object, const char *function, uint32_t offset);
/* beam_ranges.c's tables of modules, and the_active_code_index, which says which of them counts. The caller gives
 * the latter if it knows it, and else 0. */
uint64_t erlang_find_ranges(struct object *object, uint64_t *code_index);
