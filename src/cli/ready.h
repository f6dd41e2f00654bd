/* --ready-file: telling a waiting script that all probes are live. Both calls take NULL, and then do nothing. */
#pragma once

#include "util/error.h"

/* Removes the file of an earlier run, and checks that a new one can be made. */
int ready_prepare(const char *path, struct error *error);
/* Makes the file appear whole, with our pid in it. A FIFO or a device is written to instead. */
int ready_announce(const char *path, struct error *error);
