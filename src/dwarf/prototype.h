/* A function's parameters and results, as the args[] of its entry and return probes. */
#pragma once

#include "dwarf/types.h"
#include "lang/provider.h"

/* Each probe has ABI_MAX_ARGUMENTS parameters, since a site has that many arguments. Those beyond the counts here have
 * a `problem`, as have those whose place is not certain. */
struct prototype {
	struct probe_declaration entry, leaving;
	uint32_t entry_count, leaving_count; /* the second with the offset, which comes before the results */
	bool has_more;                       /* it takes more parameters than these, or any number */
};

/* For the function that starts at the address, as linked. NULL if DWARF does not describe it. `types` owns the result.
 */
const struct prototype *prototype_find(struct dwarf_types *types, struct object *object, uint64_t address);
/* The prototype of a function that has none: reading any of its args[] is an error. */
const struct prototype *prototype_unknown(struct dwarf_types *types, const char *function);
