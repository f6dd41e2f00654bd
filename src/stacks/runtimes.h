/* Finds the runtime of a language among the files of a process. */
#pragma once

#include "abi/language.h"
#include "stacks/address_spaces.h"
#include "util/diagnostics.h"

/* Zero it, and set the first two members. */
struct runtimes {
	bool wants_frames; /* else only an Erlang VM counts */
	uint32_t entity_space;
	struct table known;
};

/* Returns NULL unless the process has a runtime that the kernel can read. One of another version is named in a notice.
 */
const struct abi_runtime *runtimes_describe(struct runtimes *runtimes, const struct address_space *space,
                                            const struct diagnostics *diagnostics);
void runtimes_free(struct runtimes *runtimes);
/* For an address that has no name: if a known JIT has made that code, says once how to get names. */
void runtimes_advise(const struct address_space *space, uint64_t address, const struct diagnostics *diagnostics);
