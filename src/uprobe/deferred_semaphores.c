/* Watches a process's mappings of a file, and raises or lowers its semaphores as they change. */
#include "uprobe/deferred_semaphores.h"

#include <errno.h>

#include "process/proc_status.h"

enum {
	MAX_LOOKS = 100
};

/* In one process. */
struct raised_semaphores {
	uint64_t address; /* where the file was when they were raised; 0 before that */
	unsigned looks;   /* how often the process was found not ready */
	size_t next_spare;
	struct links links, hook;
};

/* Where the first mapping of code, or else the first writable one, has that byte of the file; or 0. */
static uint64_t find_address(const struct mappings *mappings, const struct object *object, uint64_t offset,
                             bool is_code)
{
	vector_each (mapping, &mappings->items)
		if ((is_code ? mapping->is_executable : mapping->is_writable) && object_has_inode(object, mapping->inode) &&
		    offset >= mapping->offset && offset - mapping->offset < mapping->end - mapping->start)
			return mapping->start + offset - mapping->offset;
	return 0;
}

/* Returns where the file's first site is in the process, or 0 if it is not mapped. The process is ready if, for each
 * semaphore, the copy that the kernel would raise is the one that the code reads. */
static uint64_t locate_file(const struct object *object, pid_t pid, bool *is_ready)
{
	struct mappings mappings;
	struct error ignored;

	process_read_mappings(pid, &mappings, &ignored);
	uint64_t address = find_address(&mappings, object, object->sites.items[0].offset, true);
	uint64_t bias = address - object->sites.items[0].address;
	*is_ready = address != 0;
	vector_each (site, &object->sites)
		if (*is_ready && site->semaphore_offset)
			*is_ready =
				find_address(&mappings, object, site->semaphore_offset, false) == bias + site->semaphore_address;
	mappings_free(&mappings);
	return address;
}

/* A file's .init runs once it is relocated. If the hook there fails, the semaphores are raised late, which is a gap. */
static int wait_for_relro(struct patcher *patcher, const struct object *object, struct raised_semaphores *raised,
                          pid_t pid, int hold_program)
{
	struct link_request request = {hold_program, patcher->features.uprobe_multi, object, pid, false};
	struct gap gap = {"semaphore", object->path, pid, "link it with -Wl,-z,separate-loadable-segments, or with bfd",
	                  NULL};
	struct error ignored;

	if (hold_program >= 0 && object->init_offset && !raised->hook.descriptors.count)
		links_add_uprobes(&raised->hook, &request, &(struct uprobe){.offset = object->init_offset}, 1, &ignored);
	if (++raised->looks < MAX_LOOKS)
		return RELRO_AWAITED;
	diagnostics_gap(
		patcher->diagnostics, gap,
		"the guarded probes of %s cannot fire while two writable mappings share its semaphores' page, as in pid %d",
		object->path, pid);
	return RELRO_NO_CHANGE;
}

static int raise_all(const struct deferred_semaphores *deferred, struct patcher *patcher, struct patch_place place,
                     struct raised_semaphores *raised, struct error *error)
{
	if (deferred->sites && patcher_add_sites(patcher, place, deferred->sites, &raised->links, error) < 0)
		return -error->code;
	if (patcher_add_sites(patcher, place, deferred->keys, &raised->links, error) < 0)
		return -error->code;
	vector_each (offset, &deferred->offsets)
		if (patcher_raise_semaphore(patcher, place, *offset, &raised->next_spare, &raised->links, error) < 0)
			return -error->code;
	return 0;
}

int deferred_semaphores_raise(struct deferred_semaphores *deferred, struct patcher *patcher, struct patch_place place,
                              pid_t pid, int hold_program, struct error *error)
{
	bool is_ready;
	uint64_t address = locate_file(place.object, pid, &is_ready);
	struct raised_semaphores *raised = table_get(&deferred->processes, &pid, sizeof(pid));

	if (raised && raised->address && (!is_ready || address != raised->address)) {
		/* The file was unmapped or mapped anew. This must not wait until the process is ready once more. */
		patcher_unpatch(patcher, &raised->links);
		raised->address = raised->looks = 0;
		/* Fresh instructions, while there are any. lld 19 pads RELRO with zeros, which wipe what the kernel has just
		 * raised there. Its trap then cannot be removed, and a second uprobe on it would raise nothing. */
		if (!is_ready && !object_spare_instruction(place.object, raised->next_spare + deferred->offsets.count))
			raised->next_spare = 0;
	}
	if (!address || (raised && raised->address))
		return RELRO_NO_CHANGE;
	if (!raised) {
		raised = memory_new(1, sizeof(*raised));
		table_put(&deferred->processes, &pid, sizeof(pid))->value = raised;
	}
	if (!is_ready)
		return wait_for_relro(patcher, place.object, raised, pid, hold_program);
	raised->address = address;
	int result = raise_all(deferred, patcher, place, raised, error);
	return result < 0 && result != -ESRCH ? result : RELRO_RAISED;
}

void deferred_semaphores_take_links(struct deferred_semaphores *deferred, bool takes_all, struct links *links)
{
	table_each (entry, &deferred->processes) {
		struct raised_semaphores *raised = entry->value;

		if (!takes_all && process_is_alive(*(const pid_t *)entry->key))
			continue;
		links_move(links, &raised->links);
		links_move(links, &raised->hook);
		free(raised);
		table_remove(&deferred->processes, entry);
	}
}
