/* Notices for options that would have no effect, or not the one that seems to be meant. */
#pragma once

#include "cli/options.h"

void ignored_report(const struct options *options, const struct diagnostics *diagnostics);
