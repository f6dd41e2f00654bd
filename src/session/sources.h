/* The D texts that the command line names, in the order in which they are compiled: the built-in profiles, the -L
 * libraries, then -s, -n and their kin. A zeroed struct is empty. */
#pragma once

#include "lang/compile.h"

struct words {
	const char **items;
	size_t count, capacity; /* a VECTOR with a name, so that it can be passed */
};

/* One of -s, -P, -m, -f, -n and -i. */
struct program_option {
	const char *text; /* the D itself, or the script's name */
	bool is_script;
	enum description_field field;
};

/* All borrowed. */
struct source_request {
	const struct program_option *programs;
	size_t program_count;
	const char *invoked_as;       /* $0, if no program is a script */
	struct words macro_arguments; /* $1, $2, ... */
	struct words library_folders;
	const char *preprocessor; /* NULL without -C */
	struct words preprocessor_arguments;
};

struct sources {
	struct arena arena;
	VECTOR(struct source) list;
	uint32_t first_program; /* from here on, one for each of the request's programs */
	struct words macro_arguments;
};

/* Reads the files, through cpp under -C. */
int sources_read(struct sources *sources, const struct source_request *request, struct error *error);
/* For -h and -G: only the programs, and as a binary could carry them. */
int sources_read_declarations(struct sources *sources, const struct source_request *request, struct error *error);
/* A request to compile them with sdttrace's built-ins and providers. It points into the sources. */
struct compile_request sources_compile_request(const struct sources *sources, const struct diagnostics *diagnostics);
void sources_free(struct sources *sources);
