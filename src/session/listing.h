/* The output of -l and -lv. */
#pragma once

#include "attach/fixed.h"
#include "attach/roster.h"

void listing_write(struct roster *roster, const struct fixed_probes *fixed, bool is_verbose, FILE *out);
