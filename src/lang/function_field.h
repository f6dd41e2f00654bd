/* The function of a pid probe's description, which may be written as in C++, Rust or Go: with colons, blanks, brackets,
 * slashes and dollar signs in it. */
#pragma once

#include <stddef.h>

/* Where that field starts, if the text starts with `pid`, perhaps a pid, and a module; else NULL. */
const char *function_field_start(const char *text);
/* The length of the description that starts the text. `plain_length` is that by the rules for all others. */
size_t function_field_extend(const char *text, size_t plain_length);
