/* The modes that read recordings. Each returns the status to exit with. */
#pragma once

#include "cli/options.h"

int recordings_replay(struct options *options, struct error *error);
int recordings_diff(struct options *options, struct error *error);
int recordings_analyse_tasks(struct options *options, struct error *error);
