/* The probes that DTrace has in the kernel and sdttrace lacks, and what to use in their place. */
#pragma once

#include "lang/tree.h"
#include "util/error.h"

/* For a description that has matched nothing: whether it is about those. If so, and unless the error is NULL, sets it.
 */
bool providers_refuse(const struct description *description, struct error *error);
