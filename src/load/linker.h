/* Joining generated and runtime functions into a program, and loading it. */
#pragma once

#include "load/maps.h"
#include "load/runtime.h"
#include "util/table.h"

struct linker_request {
	const char *name;              /* as the kernel lists it */
	const char *entry;             /* the first function */
	const struct table *generated; /* `struct code` by name; or NULL */
	enum bpf_prog_type type;
	uint32_t attach_type, attach_btf_id;
	bool is_sleepable, has_subject, is_snapshot;
	enum inlining inlining;
	const struct diagnostics *diagnostics;
};

/* Takes only the functions that the entry reaches, and makes the maps they name. Returns the program's descriptor. */
int linker_load(const struct runtime *runtime, struct maps *maps, const struct linker_request *request,
                struct error *error);
