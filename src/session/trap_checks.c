/* Finds out when a process has lost traps, or has died of one: see abi/traps.h. */
#include <sys/uio.h>

#include "session/enabler.h"

#define CHECK_PERIOD_NS (2 * NANOSECONDS_PER_SECOND)

/* What the kernel was last told to expect of a process. */
struct expected_files {
	const char *paths[ABI_MAX_TRAPS];
	struct arena arena;
};

static void report_missing(const struct enabler *enabler, const char *path, pid_t pid)
{
	diagnostics_gap(enabler->diagnostics, (struct gap){.kind = "code_moved", .file = path, .pid = pid},
	                "pid %d has dropped code of %s, or runs a copy of it, as a huge-page loader does: probes there "
	                "cannot fire",
	                pid, path);
}

static void free_expected(void *value)
{
	arena_free(&((struct expected_files *)value)->arena);
	free(value);
}

void enabler_collect_trap_check(struct enabler *enabler, pid_t pid)
{
	struct table_entry *entry = table_find(&enabler->expected_files, &pid, sizeof(pid));

	if (!entry)
		return;

	const struct expected_files *files = entry->value;
	int missing = tracker_missing_trap(enabler->tracker, pid);

	if (missing >= 0 && missing < ABI_MAX_TRAPS && files->paths[missing])
		report_missing(enabler, files->paths[missing], pid);
	free_expected(entry->value);
	table_remove(&enabler->expected_files, entry);
}

static void list_traps(const struct enabler *enabler, pid_t pid, struct mappings *mappings, struct trap_list *list)
{
	struct error ignored; /* examining the process reports that */

	process_read_mappings(pid, mappings, &ignored);
	attachment_set_list_traps(enabler->attachments, pid, mappings, list);
}

/* Of more pages than the kernel has room for, it gets an even sample. */
void enabler_expect_traps(struct enabler *enabler, pid_t pid)
{
	struct expected_files *files = memory_new(1, sizeof(*files));
	struct trap_list list = {0};
	struct mappings mappings;

	enabler_collect_trap_check(enabler, pid);
	list_traps(enabler, pid, &mappings, &list);

	struct abi_traps traps = {.count = list.items.count < ABI_MAX_TRAPS ? list.items.count : ABI_MAX_TRAPS};

	for (uint32_t i = 0; i < traps.count; i++) {
		const struct expected_trap *expected = &list.items.items[i * list.items.count / traps.count];

		traps.traps[i] = expected->trap;
		files->paths[i] = arena_string(&files->arena, expected->object->path);
	}
	table_put(&enabler->expected_files, &pid, sizeof(pid))->value = files;
	tracker_expect_traps(enabler->tracker, pid, &mappings, &traps);
	mappings_free(&mappings);
	vector_free(&list.items);
}

/* Returns a file of which a trap is missing, or NULL. */
static const struct object *find_unpatched(const struct enabler *enabler, pid_t pid)
{
	const struct object *found = NULL;
	struct trap_list list = {0};
	struct mappings mappings;

	list_traps(enabler, pid, &mappings, &list);
	vector_each (expected, &list.items) {
		uint64_t bytes;
		struct iovec local = {&bytes, sizeof(bytes)}, remote = {(void *)expected->trap.address, sizeof(bytes)};

		if (process_vm_readv(mappings.thread, &local, 1, &remote, 1, 0) == sizeof(bytes) &&
		    bytes == expected->trap.original)
			found = expected->object;
	}
	mappings_free(&mappings);
	vector_free(&list.items);
	return found;
}

static bool has_sites(const struct enabler *enabler)
{
	table_each (entry, &enabler->matches->files)
		if (((const struct matched_file *)entry->value)->matches->sites.count)
			return true;
	return false;
}

void enabler_report_trap_deaths(struct enabler *enabler)
{
	pid_t pid = tracker_take_trapped(enabler->tracker);

	if (pid && has_sites(enabler))
		diagnostics_gap(
			enabler->diagnostics,
			(struct gap){"code_moved", NULL, pid, "if it does that, turn it off while tracing", NULL},
			"the SIGTRAP that killed pid %d may be ours: a program that copies its own code, as a huge-page "
			"loader does, copies the probes' traps, and the kernel does not know the copies",
			pid);
}

void enabler_check_traps(struct enabler *enabler, bool is_last)
{
	enum {
		REST_FACTOR = 1000 /* times as long as the check took */
	};
	uint64_t started = clock_read(CLOCK_THREAD_CPUTIME_ID);

	enabler_report_trap_deaths(enabler);
	if (!is_last && clock_now() < enabler->next_trap_check)
		return;
	vector_each (pid, &enabler->coverage.named.pids) {
		const struct object *unpatched = find_unpatched(enabler, *pid);

		/* The second look rules out that a copy of the library has taken its place in the meantime. */
		if (unpatched && unpatched == find_unpatched(enabler, *pid))
			report_missing(enabler, unpatched->path, *pid);
	}
	enabler->next_trap_check =
		clock_now() + CHECK_PERIOD_NS + REST_FACTOR * (clock_read(CLOCK_THREAD_CPUTIME_ID) - started);
}

void enabler_free_trap_checks(struct enabler *enabler)
{
	table_free(&enabler->expected_files, free_expected);
}
