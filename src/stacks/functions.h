/* The tracer's side of struct abi_functions: the names of languages' frames. */
#pragma once

#include "abi/language.h"
#include "output/names.h"
#include "util/diagnostics.h"

struct functions;

/* Takes the part of the region of abi/unwind.h from one place up to another. The region must outlive the result. */
struct functions *functions_new(char *shared, size_t start, size_t end);
/* Takes NULL. */
void functions_free(struct functions *functions);

static inline bool is_language_frame(uint64_t word)
{
	return word >> ABI_LANGUAGE_TAG_SHIFT == ABI_LANGUAGE_TAG;
}

/* The strings last as long as `functions`. */
void functions_name(struct functions *functions, uint64_t word, struct symbol_names *names);
/* Says if many stacks were cut, or if names found no room. */
void functions_explain(const struct functions *functions, const struct diagnostics *diagnostics);
