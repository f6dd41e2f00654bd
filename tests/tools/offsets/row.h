/* Prints a row of a table in src/stacks/offsets_*.inc. */
#include <stddef.h>
#include <stdio.h>

#define VALUE(name, value) printf(".%s=%lu, ", #name, (unsigned long)(value))
#define OFFSET(name, type, member) VALUE(offsets.name, offsetof(type, member))
#define CONSTANT(name, value) VALUE(offsets.name, value)
/* For what the walker has as a constant of its own. */
#define SAME(left, right) _Static_assert((left) == (right), #left " has changed")
