/* The traced programs as a source of names for scripts: their types, enumerators, global variables and prototypes. */
#pragma once

#include "dwarf/prototype.h"
#include "lang/outside.h"
#include "match/source.h"
#include "session/target_files.h"

/* Zero it, and set the first two members, which are borrowed. */
struct program_names {
	struct target_files *files;
	const struct probe_sources *sources;
	struct dwarf_types types;
	VECTOR(const struct probe_declaration *) matched; /* during find_probes, which the checker may jump out of */
	const char *problem;                              /* with the last lookup */
};

struct outside_source program_names_source(struct program_names *names);
void program_names_free(struct program_names *names);
