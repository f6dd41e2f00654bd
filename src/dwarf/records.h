/* Structs, classes and unions from DWARF. Their members are read only when the checker needs them. */
#pragma once

#include "dwarf/types.h"

const struct type *record_import(struct dwarf_types *types, struct object *object, Dwarf_Die *die);
/* A struct with no members. */
const struct type *record_opaque(struct dwarf_types *types, const char *name, uint64_t size);
/* Looks for the definition of a struct that is only declared so far. Returns the type, whichever it is. */
const struct type *record_sized(const struct type *type);
/* Whether D has all that lies in the record, which must be complete. */
bool record_is_whole(const struct type *type);
