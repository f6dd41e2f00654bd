/* Puts one uprobe on each loader, for each process or for all. */
#include "follow/loader_hooks.h"

#include <errno.h>

struct hook_key {
	struct object_identity loader;
	int64_t pid;
};

static struct hook_key key_of(const struct loader_hooks *hooks, const struct object *loader, pid_t pid)
{
	return (struct hook_key){loader->identity, hooks->hooks_all_pids ? 0 : pid};
}

bool loader_hooks_has(const struct loader_hooks *hooks, const struct object *loader, pid_t pid)
{
	struct hook_key key = key_of(hooks, loader, pid);

	return table_find(&hooks->hooked, &key, sizeof(key)) != NULL;
}

bool loader_hooks_add(struct loader_hooks *hooks, struct object *loader, pid_t pid, bool is_renewed)
{
	struct hook_key key = key_of(hooks, loader, pid);
	struct link_request request = {hooks->program, hooks->is_multi, loader, (pid_t)key.pid, false};
	struct object_symbol function, state;
	struct error error;

	if (loader_hooks_has(hooks, loader, pid) && !(is_renewed && key.pid))
		return true;
	if (!object_find_symbol(loader, "_dl_debug_state", &function) || !function.offset)
		return false;

	struct uprobe uprobe = {.offset = function.offset};

	/* r_state is the fourth word of struct r_debug. musl has no such symbol, and only calls when it is done. */
	if (object_find_symbol(loader, "_r_debug", &state))
		uprobe.cookie = state.address + 3UL * loader->pointer_size - function.address;
	if (links_add_uprobes(&hooks->links, &request, &uprobe, 1, &error) < 0) {
		if (error.code != ESRCH)
			diagnostics_gap(hooks->diagnostics, (struct gap){.kind = "late_attach", .file = loader->path, .pid = pid},
			                "pid %d cannot be held while it loads libraries, so their first firings may be missed: %s",
			                pid, error.text);
		return false;
	}
	table_put(&hooks->hooked, &key, sizeof(key));
	return true;
}

void loader_hooks_free(struct loader_hooks *hooks)
{
	links_close(&hooks->links);
	table_free(&hooks->hooked, NULL);
}
