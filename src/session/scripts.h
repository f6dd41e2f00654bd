/* The D that ships inside the binary: every file under scripts/. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct script {
	const char *name; /* its path under scripts/, with no ".d" */
	const char *text;
	size_t size;
};

/* In order of name; NULL after the last one. */
const struct script *scripts_at(size_t index);
/* The name may end in ".d". NULL if there is none. */
const struct script *scripts_find(const char *name);
/* The one whose very `name` that pointer is, or NULL. A user's file may have an equal name. */
const struct script *scripts_owning(const char *name);
bool script_is_profile(const struct script *script);
/* Writes a line for each script that is not a profile: its name, and the first line of its first comment. */
void scripts_list(FILE *out);
