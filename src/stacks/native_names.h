/* The names, lines and inlined calls at addresses in ELF files. A zeroed struct is ready. */
#pragma once

#include "elf/object.h"
#include "output/names.h"
#include "util/demangle.h"
#include "util/diagnostics.h"

struct native_names {
	bool wants_lines;
	struct demangler demangler;
	struct table files; /* an object's address -> struct named_file */
	uint64_t frame_count;
	struct arena arena;
};

/* `address` is as linked. The strings last as long as `known` and the object. */
void native_names_find(struct native_names *known, struct object *object, uint64_t address, struct symbol_names *names);
/* Says which files left many frames with no name or no line, and what would bring those. */
void native_names_explain(const struct native_names *known, const struct diagnostics *diagnostics);
void native_names_free(struct native_names *known);
