/* Reading options one by one. The calls return as options_parse() does. */
#pragma once

#include <errno.h>
#include <stdio.h>

#include "cli/options.h"

#define usage_error(error, ...) (error_set((error), EINVAL, __VA_ARGS__), STATUS_USAGE)

enum status flags_read(struct options *options, int argc, char **argv, struct error *error);
/* Tunables between commas. Takes NULL. */
enum status flags_read_presets(struct options *options, const char *presets, struct error *error);
/* Writes a line for each option. */
void flags_describe(FILE *out);
