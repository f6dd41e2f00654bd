/* system(): running a command in which traced text is always data. */
#pragma once

#include "output/printf.h"
#include "util/error.h"

/* Runs the command with /bin/sh and waits for it. Each conversion that is not a number reaches the shell as one word,
 * whether the format has it bare or in either kind of quotes. The command writes to the descriptor `output`. Fails
 * only if no shell could be started. */
int shell_run(const struct style *style, const struct format *format, struct printf_arguments *arguments, int output,
              struct error *error);
