/* Making commands wait whenever their dynamic loader has mapped libraries. A loader calls _dl_debug_state, an empty
 * function, so that debuggers can learn of that; a uprobe there runs the program that holds. */
#pragma once

#include "elf/catalog.h"
#include "uprobe/link.h"
#include "util/diagnostics.h"

/* Zero it, and set the members down to `diagnostics`. */
struct loader_hooks {
	int program;
	bool is_multi;
	bool hooks_all_pids; /* descendants cannot be hooked in time one by one */
	const struct diagnostics *diagnostics;
	struct table hooked; /* the loaders, and for which process */
	struct links links;
};

/* `is_renewed` says that the process's main thread is a new one, to which earlier hooks are not bound. Returns whether
 * the loader is hooked; if it cannot be, that is a gap. */
bool loader_hooks_add(struct loader_hooks *hooks, struct object *loader, pid_t pid, bool is_renewed);
bool loader_hooks_has(const struct loader_hooks *hooks, const struct object *loader, pid_t pid);
void loader_hooks_free(struct loader_hooks *hooks);
