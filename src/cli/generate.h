/* The modes that serve an application's build. They return as run_trace() does, and leave no partial file. */
#pragma once

#include "cli/options.h"

/* -h */
int generate_header(struct options *options, struct error *error);
/* -G */
int generate_object(struct options *options, struct error *error);
