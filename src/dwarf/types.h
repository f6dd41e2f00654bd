/* D's types for the entries of DWARF, in any number of files. A zeroed struct is ready. It owns the types, whose
 * names last as long as the objects. */
#pragma once

#include "dwarf/index.h"
#include "lang/type.h"

struct dwarf_types {
	struct table indexes;  /* an object's address -> struct dwarf_index */
	struct table imported; /* an entry's address -> struct type */
	struct table records;  /* a name and a layout -> struct type: each unit has its own copy of a struct */
	struct table named;    /* an object's address and a struct's name -> what has been met of that name */
	unsigned depth;        /* of the imports that are under way */
	struct arena arena;
};

/* The object must have DWARF. The index is made on first use. */
const struct dwarf_index *dwarf_types_index(struct dwarf_types *types, struct object *object);
/* What D cannot express, such as a long double, becomes a struct with no members; what is damaged becomes void. */
const struct type *dwarf_types_import(struct dwarf_types *types, struct object *object, Dwarf_Die *die);
/* The same for the type that an entry has. */
const struct type *dwarf_types_of(struct dwarf_types *types, struct object *object, Dwarf_Die *die);
void dwarf_types_free(struct dwarf_types *types);
