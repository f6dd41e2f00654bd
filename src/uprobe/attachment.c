/* Hands matched sites to the engine and the kernel. */
#include "uprobe/attachment.h"

#include <errno.h>

#include "util/file.h"

enum {
	SMALLEST_PAGE = 4096
};

static uint8_t display_of(const struct probe_declaration *declaration, uint32_t index)
{
	if (!declaration || index >= declaration->parameter_count || !declaration->parameters[index].is_text)
		return ABI_DISPLAY_NUMBER;
	int length_index = declaration->parameters[index].length_index;
	return length_index < 0 ? ABI_DISPLAY_TEXT : ABI_DISPLAY_COUNTED_TEXT + length_index;
}

static int64_t add_engine_site(const struct file_matches *matches, const struct matched_site *matched,
                               struct engine *engine, const struct program *program, const struct probe_ids *ids,
                               struct error *error)
{
	struct probe_name name = matched_site_name(matches, matched);
	const struct named_probe *probe = probe_ids_find(ids, &name);
	const struct description **clauses = request_list_by_clause(&matched->requests, program);
	struct abi_operand operands[ABI_MAX_ARGUMENTS];
	struct engine_site site = {
		.probe_id = probe->id,
		.provider = name.provider,
		.module = name.module,
		.function = name.function,
		.name = name.name,
		.pid = name.pid,
		.flags = ABI_SITE_PROVIDER_HAS_PID | matched->site.flags | matched->entity_flags,
		.entity_argument = matched->entity_argument,
		.jump = matched->site.jump,
		.operands = operands,
		.operand_count = matched->site.argument_count,
		.clauses = clauses,
	};

	for (uint32_t i = 0; i < site.operand_count; i++) {
		operands[i] = matched->site.arguments[i].operand;
		operands[i].display = display_of(probe->declaration, i);
	}
	int64_t cookie = engine_add_site(engine, &site, error);
	free(clauses);
	return cookie;
}

static void defer(struct deferred_semaphores *deferred, uint64_t semaphore)
{
	vector_each (known, &deferred->offsets)
		if (*known == semaphore)
			return;
	if (semaphore)
		vector_push(&deferred->offsets, semaphore);
}

static void plan_deferral(struct attachment *attachment)
{
	const struct file_matches *matches = attachment->matches;
	struct deferred_semaphores *deferred = &attachment->deferred;

	if (!matches->subject.object->has_shared_semaphore_page)
		return;
	vector_each (matched, &matches->sites)
		defer(deferred, matched->site.semaphore_offset);
	vector_each (gate, &matches->gates)
		defer(deferred, *gate);
	deferred->keys = &attachment->keys;
	attachment->defers_semaphores = deferred->offsets.count > 0 || matches->key_semaphores.count > 0;
	/* One spare instruction more than there are semaphores, since the hook on .init takes one. */
	if (!attachment->defers_semaphores || !matches->subject.pid ||
	    object_spare_instruction(matches->subject.object, deferred->offsets.count))
		return;
	deferred->sites = &attachment->uprobes;
	deferred->offsets.count = 0;
	vector_each (gate, &matches->gates)
		defer(deferred, *gate);
}

static void note_trap(struct attachment *attachment, const struct site *site, uint64_t offset, struct table *pages)
{
	struct abi_trap trap = {.address = site->address + offset - site->offset};
	uint64_t page = offset / SMALLEST_PAGE;

	if (table_find(pages, &page, sizeof(page)) ||
	    !file_read_at(attachment->matches->subject.object->descriptor, offset, &trap.original, sizeof(trap.original)))
		return;
	table_put(pages, &page, sizeof(page));
	vector_push(&attachment->traps, trap);
}

static uint64_t uprobe_offset(const struct patcher *patcher, const struct site *site)
{
	return patcher->features.wide_nop && site->wide_nop_offset ? site->wide_nop_offset : site->offset;
}

void attachment_note_traps(struct attachment *attachment, const struct patcher *patcher)
{
	struct table pages = {0};

	vector_each (matched, &attachment->matches->sites)
		if (!attachment->deferred.sites)
			note_trap(attachment, &matched->site, uprobe_offset(patcher, &matched->site), &pages);
	table_free(&pages, NULL);
}

/* The kernel runs the uprobes of one address from the latest to the earliest. */
static void list_uprobes(struct attachment *attachment, const struct patcher *patcher)
{
	bool with_semaphores = !attachment->defers_semaphores || attachment->deferred.sites;
	const struct file_matches *matches = attachment->matches;
	int last_turn = 0;

	vector_each (matched, &matches->sites)
		last_turn = matched->site.turn > last_turn ? matched->site.turn : last_turn;
	for (int turn = last_turn; turn >= 0; turn--) {
		for (size_t i = 0; i < matches->sites.count; i++) {
			const struct site *site = &matches->sites.items[i].site;
			struct uprobe uprobe = {uprobe_offset(patcher, site), with_semaphores ? site->semaphore_offset : 0,
			                        attachment->cookies.items[i]};

			if (site->turn == turn && site->kind == SITE_URETPROBE)
				vector_push(&attachment->uprobes.returns, uprobe);
			else if (site->turn == turn)
				vector_push(&attachment->uprobes.entries, uprobe);
		}
	}

	struct site_uprobes *keys = attachment->defers_semaphores ? &attachment->keys : &attachment->uprobes;

	vector_each (key, &matches->key_semaphores)
		vector_push(&keys->entries, (struct uprobe){key->nop_offset, key->semaphore_offset, 0});
}

int attachment_add_sites(struct attachment *attachment, struct engine *engine, const struct program *program,
                         const struct probe_ids *ids, const struct patcher *patcher, struct error *error)
{
	plan_deferral(attachment);
	vector_each (matched, &attachment->matches->sites) {
		int64_t cookie = add_engine_site(attachment->matches, matched, engine, program, ids, error);

		if (cookie < 0)
			return (int)cookie;
		vector_push(&attachment->cookies, (uint64_t)cookie);
	}
	list_uprobes(attachment, patcher);
	return 0;
}

struct patch_place attachment_place(const struct attachment *attachment)
{
	const struct match_subject *subject = &attachment->matches->subject;

	return (struct patch_place){subject->object, attachment->attaches_all_pids ? 0 : subject->pid};
}

/* Gates come last, so that no firing that they allow is missed. */
int attachment_link(struct attachment *attachment, struct patcher *patcher, struct error *error)
{
	struct patch_place place = attachment_place(attachment);
	size_t next_spare = 0;
	int result = 0;

	if (!attachment->deferred.sites)
		result = patcher_add_sites(patcher, place, &attachment->uprobes, &attachment->links, error);
	vector_each (gate, &attachment->matches->gates)
		if (result == 0 && !attachment->defers_semaphores)
			result = patcher_raise_semaphore(patcher, place, *gate, &next_spare, &attachment->links, error);
	return result == -ESRCH ? 0 : result;
}

void attachment_mark_fired(const struct attachment *attachment, const struct engine *engine, bool *has_fired)
{
	for (size_t i = 0; i < attachment->cookies.count; i++) {
		const struct matched_site *matched = &attachment->matches->sites.items[i];

		/* Other callers pass a site in a callee too, so the one that leaves the note stands for it. */
		if (!engine_site_fired(engine, attachment->cookies.items[i]) ||
		    (matched->site.jump.flags & ABI_JUMP_NEEDS_NOTE))
			continue;
		vector_each (request, &matched->requests.items)
			has_fired[(*request)->index] = true;
	}
}

void attachment_take_links(struct attachment *attachment, struct links *links)
{
	links_move(links, &attachment->links);
	deferred_semaphores_take_links(&attachment->deferred, true, links);
}

void attachment_free(struct attachment *attachment, struct engine *engine)
{
	vector_each (cookie, &attachment->cookies)
		engine_remove_site(engine, *cookie);
	vector_free(&attachment->cookies);
	vector_free(&attachment->traps);
	vector_free(&attachment->uprobes.entries);
	vector_free(&attachment->uprobes.returns);
	vector_free(&attachment->keys.entries);
	vector_free(&attachment->deferred.offsets);
	table_free(&attachment->deferred.processes, NULL);
	free(attachment);
}
