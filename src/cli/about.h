/* The modes in which sdttrace describes itself. They return as run_trace() does. */
#pragma once

#include "cli/options.h"

int about_usage(struct options *options, struct error *error);
int about_version(struct options *options, struct error *error);
/* --scripts */
int about_scripts(struct options *options, struct error *error);
/* --show */
int about_script(struct options *options, struct error *error);
