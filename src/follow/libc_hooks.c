/* Uprobes in a target's C library: before it maps files, for overwritten libraries, and before its memory goes, for the
 * last look at its traps. Neither makes it wait as a rule. */
#include <fnmatch.h>

#include "follow/tracker_state.h"
#include "load/map_access.h"

struct libc_hook {
	const char *functions[5]; /* ends with NULL. Without the first the hook is no use. */
	int program;
	uint64_t cookie;
};

struct libc_hook_key {
	struct object_identity library;
	int32_t pid, program;
};

/* Before glibc 2.34, dlopen() is in libdl. */
static bool is_libc(const struct mapping *mapping)
{
	static const char *const globs[] = {"*/libc.so*", "*/libc-2.*.so", "*/libdl-2.*.so", "*/ld-musl-*"};

	for (size_t i = 0; mapping->is_executable && i < ARRAY_SIZE(globs); i++)
		if (fnmatch(globs[i], mapping->path, 0) == 0)
			return true;
	return false;
}

/* Returns whether the hook's first function is in this library, and is hooked. */
static bool hook_library(struct tracker *tracker, const struct libc_hook *hook, struct object *library, pid_t pid)
{
	struct libc_hook_key key = {library->identity, pid, hook->program};
	struct link_request request = {hook->program, tracker->hooks.is_multi, library, pid, false};
	struct uprobe uprobes[ARRAY_SIZE(hook->functions)];
	struct error error;
	size_t count = 0;
	bool has_first = false;

	if (table_find(&tracker->libc_hooks, &key, sizeof(key)))
		return table_get(&tracker->libc_hooks, &key, sizeof(key)) != NULL;
	for (size_t i = 0; hook->functions[i]; i++) {
		uprobes[count] = (struct uprobe){object_find_export(library, hook->functions[i]), 0, hook->cookie};
		has_first |= i == 0 && uprobes[count].offset;
		count += uprobes[count].offset != 0;
	}
	if (links_add_uprobes(&tracker->hooks.links, &request, uprobes, count, &error) < 0) {
		diagnostics_debug(tracker->diagnostics, "cannot hook %s: %s", hook->functions[0], error.text);
		has_first = false;
	}
	table_put(&tracker->libc_hooks, &key, sizeof(key))->value = has_first ? tracker : NULL;
	return has_first;
}

static bool hook_process(struct tracker *tracker, const struct libc_hook *hook, pid_t pid,
                         const struct mappings *mappings)
{
	bool is_hooked = false;

	vector_each (mapping, &mappings->items) {
		struct error ignored; /* the session reports a library that cannot be read */
		struct object *library =
			is_libc(mapping) ? process_mapped_object(tracker->catalog, mappings, mapping, &ignored) : NULL;

		is_hooked |= library && hook_library(tracker, hook, library, pid);
	}
	return is_hooked;
}

/* A command stops at an exec anyway, before its loader runs. */
bool tracker_hook_mapping(struct tracker *tracker, pid_t pid)
{
	const struct target *target = targets_find(tracker->targets, pid);
	struct libc_hook hook = {{"dlopen", "dlmopen"}, tracker->hooks.program, ABI_HOOK_BEFORE_MAPPING};
	struct mappings mappings;
	struct error ignored; /* the process has gone */

	if (!target || !tracker->events || (!target->command && !tracker->holds_running))
		return false;
	if (!target->command) {
		hook.functions[2] = "execve";
		hook.functions[3] = "fexecve";
	}
	process_read_mappings(pid, &mappings, &ignored);

	bool is_hooked = hook_process(tracker, &hook, pid, &mappings);

	mappings_free(&mappings);
	return is_hooked;
}

void tracker_set_dropping(struct tracker *tracker, bool is_dropping)
{
	if (tracker->events)
		process_events_set_dropping(tracker->events, is_dropping);
}

void tracker_renew_libc_hooks(struct tracker *tracker, pid_t pid)
{
	table_each (entry, &tracker->libc_hooks)
		if (((const struct libc_hook_key *)entry->key)->pid == pid)
			table_remove(&tracker->libc_hooks, entry);
}

void tracker_expect_traps(struct tracker *tracker, pid_t pid, const struct mappings *mappings,
                          const struct abi_traps *traps)
{
	if (!tracker->events)
		return;

	struct libc_hook hook = {{"_exit", "execve"}, process_events_trap_program(tracker->events), (uint64_t)pid};

	if (traps->count && hook_process(tracker, &hook, pid, mappings))
		map_update(process_events_traps(tracker->events), &pid, traps);
	else
		map_delete(process_events_traps(tracker->events), &pid);
}

int tracker_missing_trap(const struct tracker *tracker, pid_t pid)
{
	struct abi_traps traps;

	return tracker->events && map_lookup(process_events_traps(tracker->events), &pid, &traps) == 0
	           ? (int)traps.missing - 1
	           : -1;
}

pid_t tracker_take_trapped(struct tracker *tracker)
{
	return tracker->events ? process_events_take_trapped(tracker->events) : 0;
}
