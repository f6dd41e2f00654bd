/* What builds expect of SystemTap's dtrace script, beyond dtrace(1). */
#pragma once

#include <stdbool.h>

#include "util/arena.h"
#include "util/buffer.h"
#include "util/error.h"

/* With -h or -G among them, returns the arguments without those that the script accepts and that mean nothing here. */
char **systemtap_filter_arguments(struct arena *arena, int *argc, char **argv);
/* Whether the environment has CC or CFLAGS, which is how a build says what machine -G's object is for. */
bool systemtap_has_compiler(void);
/* Appends what that compiler makes of an empty file. */
int systemtap_compile_empty(struct arena *arena, struct buffer *object, struct error *error);
