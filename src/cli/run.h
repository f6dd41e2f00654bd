/* The modes that compile a program against targets. Each returns the status to exit with, and leaves `error->code` at
 * 0 unless there is an error to print. */
#pragma once

#include "cli/options.h"

int run_trace(struct options *options, struct error *error);
/* -l */
int run_list(struct options *options, struct error *error);
/* -e */
int run_compile(struct options *options, struct error *error);
