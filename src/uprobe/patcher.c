/* Chooses programs and instructions for uprobes, and waits for their removal no longer than is safe. */
#include "uprobe/patcher.h"

#include <errno.h>

#include "util/clock.h"

#define UNPATCH_NS (100 * NANOSECONDS_PER_MILLISECOND) /* for one link */
#define MAX_UNPATCH_NS (5 * NANOSECONDS_PER_SECOND)

enum {
	MAX_SPARE_TRIES = 32 /* for one semaphore: other tracers may be using some instructions, for other semaphores */
};

static int idle_program(struct patcher *patcher, struct error *error)
{
	if (patcher->idle_program < 0)
		patcher->idle_program = link_load_idle_program(patcher->features.uprobe_multi, error);
	return patcher->idle_program;
}

/* Returns come first, so that no entry is seen whose return is not. */
static int add_sites(const struct patcher *patcher, int program, struct patch_place place,
                     const struct site_uprobes *sites, struct links *links, struct error *error)
{
	struct link_request request = {program, patcher->features.uprobe_multi, place.object, place.pid, true};
	int result = links_add_uprobes(links, &request, sites->returns.items, sites->returns.count, error);

	request.is_return = false;
	return result < 0 ? result : links_add_uprobes(links, &request, sites->entries.items, sites->entries.count, error);
}

int patcher_add_sites(struct patcher *patcher, struct patch_place place, const struct site_uprobes *sites,
                      struct links *links, struct error *error)
{
	return add_sites(patcher, patcher->program, place, sites, links, error);
}

int patcher_raise_semaphore(struct patcher *patcher, struct patch_place place, uint64_t semaphore, size_t *next_spare,
                            struct links *links, struct error *error)
{
	struct link_request request = {idle_program(patcher, error), patcher->features.uprobe_multi, place.object,
	                               place.pid, false};

	if (request.program < 0)
		return request.program;
	for (int tries = 0; tries < MAX_SPARE_TRIES; tries++) {
		struct uprobe uprobe = {object_spare_instruction(place.object, (*next_spare)++), semaphore, 0};

		if (!uprobe.offset)
			break;
		int result = links_add_uprobes(links, &request, &uprobe, 1, error);
		if (result == 0 || result == -ESRCH || result == -EACCES || result == -EPERM || result == -EMFILE)
			return result;
	}
	diagnostics_gap(
		patcher->diagnostics,
		(struct gap){"semaphore", place.object->path, place.pid, "name fewer probes, or give -p", NULL},
		"some probes of %s will not fire: it has no spare instruction left on which to raise their semaphore",
		place.object->path);
	return 0;
}

/* Whenever a uprobe loses a user, the kernel takes it out of each process that no remaining user wants. So this adds
 * one, only to close it. If that fails, those processes merely go on trapping. */
void patcher_unpatch_others(struct patcher *patcher, struct patch_place place, const struct site_uprobes *sites)
{
	struct links links = {0};
	struct error error;
	int program = idle_program(patcher, &error);

	if (program < 0 || add_sites(patcher, program, place, sites, &links, &error) < 0)
		diagnostics_debug(patcher->diagnostics, "cannot unpatch children: %s", error.text);
	async_close_add(patcher->closer, &links);
}

/* Closing a link unpatches at once, and then waits for all running uprobe programs. One of those may be holding a
 * process until we return, and then the second part cannot be waited for. */
static void unpatch(struct patcher *patcher, struct links *links, uint64_t ns_per_link)
{
	uint64_t limit = links->descriptors.count * ns_per_link;

	async_close_add(patcher->closer, links);
	if (patcher->may_hold)
		async_close_wait_at_most(patcher->closer, limit < MAX_UNPATCH_NS ? limit : MAX_UNPATCH_NS);
	else if (limit)
		async_close_wait(patcher->closer);
}

void patcher_unpatch(struct patcher *patcher, struct links *links)
{
	unpatch(patcher, links, UNPATCH_NS);
}

void patcher_unpatch_surely(struct patcher *patcher, struct links *links)
{
	unpatch(patcher, links, 10 * UNPATCH_NS);
}
