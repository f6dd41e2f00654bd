/* Hands a selection's sites to the engine and the kernel. */
#include "uprobe/attachment.h"

#include <errno.h>
#include <unistd.h>

#include "process/proc_status.h"
#include "util/clock.h"

#define UNPATCH_NS (100 * NANOSECONDS_PER_MILLISECOND) /* for one link */
#define MAX_UNPATCH_NS (5 * NANOSECONDS_PER_SECOND)

enum {
	MAX_CARRIER_TRIES = 32, /* for one semaphore: other tracers may hold some carriers, for other semaphores */
	MAX_UNSETTLED_LOOKS = 100,
};

/* The late semaphores of one process. */
struct raising {
	uint64_t address; /* where the file was when they were raised; 0 before that */
	unsigned looks;   /* how often the process was found unsettled */
	size_t next_carrier;
	struct links links, hook;
};

/* Closing a link unpatches at once, and then waits for all running uprobe programs. One of those may be holding a
 * command until we return, so with commands the second part cannot be waited for. */
void attacher_unpatch(struct attacher *attacher, struct links *links)
{
	uint64_t limit = links->descriptors.count * UNPATCH_NS;

	closer_add(attacher->closer, links);
	if (attacher->has_commands)
		closer_wait_at_most(attacher->closer, limit < MAX_UNPATCH_NS ? limit : MAX_UNPATCH_NS);
	else if (limit)
		closer_wait(attacher->closer);
}

static unsigned entity_flags(const struct chosen_site *chosen)
{
	static const unsigned by_role[] = {
		[ENTITY_ABOUT] = 0,
		[ENTITY_RUNS] = ABI_SITE_ENTITY_RUNS,
		[ENTITY_LEAVES] = ABI_SITE_ENTITY_LEAVES,
		[ENTITY_ENDS] = ABI_SITE_ENTITY_ENDS,
	};

	if (!chosen->rule)
		return 0;
	return ABI_SITE_ENTITY | by_role[chosen->rule->role] | (chosen->rule->is_text ? ABI_SITE_ENTITY_TEXT : 0) |
	       (chosen->lingers ? ABI_SITE_ENTITY_LINGERS : 0);
}

static uint8_t display_of(const struct probe_declaration *declaration, uint32_t index)
{
	if (!declaration || index >= declaration->parameter_count || !declaration->parameters[index].is_text)
		return ABI_DISPLAY_NUMBER;
	int length_index = declaration->parameters[index].length_index;
	return length_index < 0 ? ABI_DISPLAY_TEXT : ABI_DISPLAY_COUNTED_TEXT + length_index;
}

static int64_t add_engine_site(const struct selection *selection, const struct chosen_site *chosen,
                               const struct attacher *attacher, struct error *error)
{
	struct abi_operand operands[ABI_MAX_ARGUMENTS];
	struct engine_site site = {
		.probe_id = chosen->names->id,
		.provider = chosen->site->provider,
		.module = chosen->names->module,
		.function = chosen->names->function,
		.name = chosen->names->name,
		.pid = selection->pid,
		.flags = ABI_SITE_PROVIDER_HAS_PID | chosen->site->flags | entity_flags(chosen),
		.entity_argument = chosen->rule ? chosen->rule->argument : 0,
		.operands = operands,
		.operand_count = chosen->site->argument_count,
	};

	for (uint32_t i = 0; i < site.operand_count; i++) {
		operands[i] = chosen->site->arguments[i].operand;
		operands[i].display = display_of(chosen->names->declaration, i);
	}
	return demands_add_site(attacher->demands, &chosen->demands, attacher->engine, site, error);
}

static pid_t bound_pid(const struct attachment *attachment)
{
	return attachment->is_unbound ? 0 : attachment->selection.pid;
}

static int idle_program(struct attacher *attacher, struct error *error)
{
	if (attacher->idle_program < 0)
		attacher->idle_program = link_load_idle_program(attacher->is_multi, error);
	return attacher->idle_program;
}

static uint64_t attach_offset(const struct attacher *attacher, const struct site *site)
{
	return attacher->uses_wide_nops && site->wide_nop_offset ? site->wide_nop_offset : site->offset;
}

/* A function can start with a static probe, and the kernel wants one semaphore for all uprobes at an offset. Static
 * sites come first in a selection. */
static uint64_t semaphore_of(const struct selection *selection, const struct attacher *attacher,
                             const struct site *site)
{
	if (site->kind == SITE_STATIC)
		return site->semaphore_offset;
	vector_each (chosen, &selection->sites) {
		if (chosen->site->kind != SITE_STATIC)
			break;
		if (attach_offset(attacher, chosen->site) == site->offset)
			return chosen->site->semaphore_offset;
	}
	return 0;
}

static int link_some(const struct attachment *attachment, const struct attacher *attacher,
                     const struct link_request *request, struct links *links, struct error *error)
{
	const struct selection *selection = &attachment->selection;
	bool with_semaphores = !attachment->late_semaphores.count || attachment->sites_are_late;
	struct uprobe *uprobes = memory_new(selection->sites.count, sizeof(*uprobes));
	size_t count = 0;

	for (size_t i = 0; i < selection->sites.count; i++) {
		const struct site *site = selection->sites.items[i].site;

		if ((site->kind == SITE_RETURN) == request->is_return)
			uprobes[count++] =
				(struct uprobe){attach_offset(attacher, site),
			                    with_semaphores ? semaphore_of(selection, attacher, site) : 0, attachment->cookies[i]};
	}
	int result = count ? links_add_uprobes(links, request, uprobes, count, error) : 0;
	free(uprobes);
	return result;
}

/* Returns come first, so that no entry is seen whose return is not. */
static int link_sites(const struct attachment *attachment, const struct attacher *attacher, int program,
                      struct links *links, struct error *error)
{
	struct link_request request = {program, attacher->is_multi, attachment->selection.object, bound_pid(attachment),
	                               true};
	int result = link_some(attachment, attacher, &request, links, error);

	request.is_return = false;
	return result < 0 ? result : link_some(attachment, attacher, &request, links, error);
}

/* Raises a semaphore by a uprobe on an instruction that hardly ever runs. */
static int carry(struct attacher *attacher, struct link_request request, struct object *object, uint64_t semaphore,
                 size_t *next_carrier, struct links *links, struct error *error)
{
	request.program = idle_program(attacher, error);
	if (request.program < 0)
		return request.program;
	for (int tries = 0; tries < MAX_CARRIER_TRIES; tries++) {
		struct uprobe uprobe = {object_spare_instruction(object, (*next_carrier)++), semaphore, 0};

		if (!uprobe.offset)
			break;
		int result = links_add_uprobes(links, &request, &uprobe, 1, error);
		if (result == 0 || result == -ESRCH || result == -EACCES || result == -EPERM || result == -EMFILE)
			return result;
	}
	demands_say_once(attacher->demands,
	                 "some probes of %s will not fire: it has no spare instruction left on which to raise their "
	                 "semaphore; name fewer probes, or give -p",
	                 object->path);
	return 0;
}

static int carry_all(struct attachment *attachment, struct attacher *attacher, pid_t pid, bool are_gates_only,
                     size_t *next_carrier, struct links *links, struct error *error)
{
	struct selection *selection = &attachment->selection;
	struct link_request request = {.is_multi = attacher->is_multi, .object = selection->object, .pid = pid};
	const uint64_t *semaphores = are_gates_only ? selection->gates.items : attachment->late_semaphores.items;
	size_t count = are_gates_only ? selection->gates.count : attachment->late_semaphores.count;

	for (size_t i = 0; i < count; i++)
		if (carry(attacher, request, selection->object, semaphores[i], next_carrier, links, error) < 0)
			return -error->code;
	return 0;
}

static void add_late_semaphore(struct attachment *attachment, uint64_t semaphore)
{
	vector_each (known, &attachment->late_semaphores)
		if (*known == semaphore)
			return;
	if (semaphore)
		vector_push(&attachment->late_semaphores, semaphore);
}

static void find_late_semaphores(struct attachment *attachment)
{
	struct selection *selection = &attachment->selection;

	if (!selection->object->has_shared_semaphore_page)
		return;
	vector_each (chosen, &selection->sites)
		add_late_semaphore(attachment, chosen->site->semaphore_offset);
	vector_each (gate, &selection->gates)
		add_late_semaphore(attachment, *gate);
	/* One carrier more than there are semaphores, since the hook that waits for settling takes one. */
	attachment->sites_are_late = attachment->late_semaphores.count && selection->pid &&
	                             !object_spare_instruction(selection->object, attachment->late_semaphores.count);
}

/* Gates come last, so that no firing that they allow is missed. */
static int link_all(struct attachment *attachment, struct attacher *attacher, struct error *error)
{
	size_t next_carrier = 0;
	int result = 0;

	if (!attachment->selection.sites.count)
		return 0;
	if (!attachment->sites_are_late)
		result = link_sites(attachment, attacher, attacher->program, &attachment->links, error);
	if (result == 0 && !attachment->late_semaphores.count)
		result = carry_all(attachment, attacher, bound_pid(attachment), true, &next_carrier, &attachment->links, error);
	return result == -ESRCH ? 0 : result;
}

int attachment_attach(struct attachment *attachment, struct attacher *attacher, struct error *error)
{
	struct selection *selection = &attachment->selection;

	selection_add_bookkeeping(selection, attacher->demands);
	find_late_semaphores(attachment);
	attachment->cookies = memory_new(selection->sites.count, sizeof(*attachment->cookies));
	for (size_t i = 0; i < selection->sites.count; i++) {
		int64_t cookie = add_engine_site(selection, &selection->sites.items[i], attacher, error);

		if (cookie < 0)
			return (int)cookie;
		attachment->cookies[i] = cookie;
	}
	return link_all(attachment, attacher, error);
}

int attachment_rebind(struct attachment *attachment, struct attacher *attacher, bool is_unbound, struct error *error)
{
	struct links old = {0};

	attachment->is_unbound = is_unbound;
	attachment_take_links(attachment, &old);
	attacher_unpatch(attacher, &old); /* or they would fire too, once the new ones have put the traps back */
	return link_all(attachment, attacher, error);
}

/* Whenever a uprobe loses a user, the kernel takes it out of each process that no remaining user wants. So this adds
 * one, only to close it. */
void attachment_unpatch_others(const struct attachment *attachment, struct attacher *attacher)
{
	struct links links = {0};
	struct error ignored;

	if (attachment->sites_are_late || attachment->is_unbound || idle_program(attacher, &ignored) < 0)
		return;
	link_sites(attachment, attacher, attacher->idle_program, &links, &ignored);
	closer_add(attacher->closer, &links);
}

/* Where the first mapping of code, or else the first writable one, has that byte of the file; or 0. */
static uint64_t find_address(const struct mappings *mappings, const struct object *object, uint64_t offset,
                             bool is_code)
{
	vector_each (mapping, &mappings->items)
		if ((is_code ? mapping->is_executable : mapping->is_writable) && attachment_is_mapping_of(mapping, object) &&
		    offset >= mapping->offset && offset - mapping->offset < mapping->end - mapping->start)
			return mapping->start + offset - mapping->offset;
	return 0;
}

/* Returns where the file's first site is in the process, or 0 if it is not mapped. The process has settled if, for each
 * semaphore, the copy that the kernel would raise is the one that the code reads. */
static uint64_t locate_file(const struct object *object, pid_t pid, bool *is_settled)
{
	struct mappings mappings;
	struct error ignored;

	process_read_mappings(pid, &mappings, &ignored);
	uint64_t address = find_address(&mappings, object, object->sites.items[0].offset, true);
	uint64_t bias = address - object->sites.items[0].address;
	*is_settled = address != 0;
	vector_each (site, &object->sites)
		if (*is_settled && site->semaphore_offset)
			*is_settled =
				find_address(&mappings, object, site->semaphore_offset, false) == bias + site->semaphore_address;
	mappings_free(&mappings);
	return address;
}

static int await_settling(const struct attachment *attachment, struct attacher *attacher, struct raising *raising,
                          pid_t pid, struct watch *watch)
{
	const struct object *object = attachment->selection.object;
	struct error ignored;

	if (watch && object->init_offset && !raising->hook.descriptors.count)
		watch_add_hook(watch, &raising->hook, object, pid, object->init_offset, 0, &ignored);
	if (++raising->looks < MAX_UNSETTLED_LOOKS)
		return SETTLING_WAITING;
	demands_say_once(attacher->demands,
	                 "the guarded probes of %s cannot fire while two writable mappings share its semaphores' page, as "
	                 "in pid %d; link it with -Wl,-z,separate-loadable-segments, or with bfd",
	                 object->path, pid);
	return SETTLING_NONE;
}

int attachment_settle(struct attachment *attachment, struct attacher *attacher, pid_t pid, struct watch *watch,
                      struct error *error)
{
	bool is_settled;

	if (!attachment->late_semaphores.count)
		return SETTLING_NONE;
	uint64_t address = locate_file(attachment->selection.object, pid, &is_settled);
	struct raising *raising = table_get(&attachment->raisings, &pid, sizeof(pid));
	if (raising && raising->address && (!is_settled || address != raising->address)) {
		/* The file was unmapped or mapped anew. This must not wait until the process has settled once more. */
		attacher_unpatch(attacher, &raising->links);
		raising->address = raising->looks = 0;
		if (!is_settled)
			raising->next_carrier = 0;
	}
	if (!address || (raising && raising->address))
		return SETTLING_NONE;
	if (!raising) {
		raising = memory_new(1, sizeof(*raising));
		table_put(&attachment->raisings, &pid, sizeof(pid))->value = raising;
	}
	if (!is_settled)
		return await_settling(attachment, attacher, raising, pid, watch);
	raising->address = address;
	int result =
		attachment->sites_are_late ? link_sites(attachment, attacher, attacher->program, &raising->links, error) : 0;
	if (result == 0)
		result = carry_all(attachment, attacher, attachment->is_unbound ? 0 : pid, attachment->sites_are_late,
		                   &raising->next_carrier, &raising->links, error);
	return result < 0 && result != -ESRCH ? result : SETTLING_DONE;
}

static void remove_raising(struct attachment *attachment, struct table_entry *entry, struct links *links)
{
	struct raising *raising = entry->value;

	links_move(links, &raising->links);
	links_move(links, &raising->hook);
	free(raising);
	table_remove(&attachment->raisings, entry);
}

void attachment_forget_dead(struct attachment *attachment, struct attacher *attacher)
{
	struct links links = {0};

	table_each (entry, &attachment->raisings)
		if (!lineage_is_alive(*(const pid_t *)entry->key))
			remove_raising(attachment, entry, &links);
	closer_add(attacher->closer, &links);
}

void attachment_collect(const struct attachment *attachment, const struct engine *engine)
{
	for (size_t i = 0; attachment->cookies && i < attachment->selection.sites.count; i++) {
		if (!attachment->cookies[i] || !engine_site_fired(engine, attachment->cookies[i]))
			continue;
		vector_each (demand, &attachment->selection.sites.items[i].demands.items)
			(*demand)->has_fired = true;
	}
}

void attachment_take_links(struct attachment *attachment, struct links *links)
{
	links_move(links, &attachment->links);
	table_each (entry, &attachment->raisings)
		remove_raising(attachment, entry, links);
}

void attachment_free(struct attachment *attachment, struct engine *engine)
{
	attachment_collect(attachment, engine);
	for (size_t i = 0; attachment->cookies && i < attachment->selection.sites.count; i++)
		if (attachment->cookies[i])
			engine_remove_site(engine, attachment->cookies[i]);
	free(attachment->cookies);
	selection_free(&attachment->selection);
	vector_free(&attachment->late_semaphores);
	table_free(&attachment->raisings, NULL);
	free(attachment);
}
