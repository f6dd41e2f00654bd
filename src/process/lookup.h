/* Finding a process by its name or its pid file. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "util/buffer.h"
#include "util/error.h"

/* `word` is a pid file if it has a slash, or if it names a file and no process. Fails, and lists the candidates, if
 * several processes have the name; unless `takes_family`, and one of them is an ancestor of all the others. */
int process_look_up(const char *word, bool takes_family, pid_t *pid, struct error *error);
/* Appends the command line, or else the name, on one line. Appends nothing if the process is gone. */
void process_describe(pid_t pid, struct buffer *out);
