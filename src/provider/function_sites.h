/* Turning a function's entry or return into sites on its instructions, for the providers that probe functions. */
#pragma once

#include "match/source.h"

/* Must be the first filter of such a provider. */
#define FUNCTION_SITES_FILTER "jump_filter"

/* A probe_source's `place_site`. The sites have the arguments of the given one. The `jump.offset` of each that ends a
 * call is the offset in the function at which it does, or FUNCTION_OFFSET_UNKNOWN. */
const char *function_sites_place(struct code_reader *reader, const struct site *site, bool allows_uretprobe,
                                 struct site_list *list);

#define FUNCTION_OFFSET_UNKNOWN INT32_MIN
