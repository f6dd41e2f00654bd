/* The D texts that the command line names, in the order in which they are compiled: what the targets declare of
 * themselves, the built-in profiles, the -L libraries, then -s, -n and their kin. A zeroed struct is empty. */
#pragma once

#include "cli/options.h"
#include "elf/catalog.h"
#include "lang/compile.h"

struct sources {
	struct arena arena;
	VECTOR(struct source) list;
	uint32_t first_program; /* from here on, one for each of the options' programs */
	struct table examined;  /* the identities of the objects whose notes have been read */
};

/* Reads the files, through cpp under -C. */
int sources_read(struct sources *sources, const struct options *options, struct error *error);
/* For -h and -G: only the programs, and as a binary could carry them. */
int sources_read_declarations(struct sources *sources, const struct options *options, struct error *error);
/* Adds the declarations in the objects that it has not seen yet, and returns whether there were any. */
bool sources_add_notes(struct sources *sources, const struct catalog *catalog);
/* Whether a program's text has this in it. */
bool sources_mention(const struct sources *sources, const char *text);
/* Compiles them with the operands as macro arguments. `#pragma D option` changes the options' settings. */
struct program *sources_compile(const struct sources *sources, struct options *options, pid_t target,
                                struct error *error);
void sources_free(struct sources *sources);
