/* Keeps an attachment for each file's matches. */
#include "uprobe/attachment_set.h"

#include <unistd.h>

#include "process/proc_status.h"
#include "uprobe/attachment.h"

const struct program_kind program_uprobe = {
	.name = "sdt_probe",
	.type = BPF_PROG_TYPE_KPROBE,
	.entry = {"firing_begin", .context = CONTEXT_USER_REGISTERS},
	.runs_in_targets = true,
	.is_hot = true,
};

struct attachment_set {
	struct engine *engine;
	const struct program *program;
	const struct probe_ids *ids;
	struct patcher patcher;
	struct table attachments; /* by the address of their matches, in order of arrival */
	bool *has_fired;          /* by request */
};

struct attachment_set *attachment_set_new(const struct attachment_set_options *options, struct error *error)
{
	int program = requests_want_files(options->requests) ? engine_program(options->engine, &program_uprobe, error) : 0;

	if (program < 0)
		return NULL;

	struct attachment_set *set = memory_new(1, sizeof(*set));

	*set = (struct attachment_set){
		.engine = options->engine,
		.program = options->requests->program,
		.ids = options->ids,
		.patcher = {options->features, program, -1, options->may_hold, async_close_new(options->diagnostics),
	                options->diagnostics},
		.has_fired = memory_new(options->requests->items.count, sizeof(bool)),
	};
	return set;
}

static void remove_entry(struct attachment_set *set, struct table_entry *entry, bool must_wait)
{
	struct attachment *attachment = entry->value;
	struct links links = {0};

	attachment_take_links(attachment, &links);
	if (must_wait)
		patcher_unpatch_surely(&set->patcher, &links);
	else if (attachment->attaches_all_pids)
		patcher_unpatch(&set->patcher, &links);
	else
		async_close_add(set->patcher.closer, &links);
	attachment_mark_fired(attachment, set->engine, set->has_fired);
	attachment_free(attachment, set->engine);
	table_remove(&set->attachments, entry);
}

void attachment_set_free(struct attachment_set *set)
{
	if (!set)
		return;
	table_each (entry, &set->attachments)
		remove_entry(set, entry, false);
	async_close_free(set->patcher.closer);
	if (set->patcher.idle_program >= 0)
		close(set->patcher.idle_program);
	table_free(&set->attachments, NULL);
	free(set->has_fired);
	free(set);
}

int attachment_set_add(struct attachment_set *set, const struct file_matches *matches, struct error *error)
{
	uintptr_t key = (uintptr_t)matches;

	if (!matches->sites.count)
		return 0;

	struct attachment *attachment = memory_new(1, sizeof(*attachment));

	table_put(&set->attachments, &key, sizeof(key))->value = attachment;
	attachment->matches = matches;
	attachment->attaches_all_pids = matches->subject.pid && process_has_lost_leader(matches->subject.pid);
	if (attachment_add_sites(attachment, set->engine, set->program, set->ids, &set->patcher, error) < 0 ||
	    attachment_link(attachment, &set->patcher, error) < 0)
		return -error->code;
	attachment_note_traps(attachment, &set->patcher);
	return 0;
}

void attachment_set_remove(struct attachment_set *set, const struct file_matches *matches, bool must_wait)
{
	uintptr_t key = (uintptr_t)matches;
	struct table_entry *entry = table_find(&set->attachments, &key, sizeof(key));

	if (entry)
		remove_entry(set, entry, must_wait);
}

int attachment_set_rebind(struct attachment_set *set, pid_t pid, bool has_lost_leader, struct error *error)
{
	/* Other processes are not patched for the sake of one that has gone by now. */
	bool is_needed = !has_lost_leader || process_has_lost_leader(pid);
	int count = 0;

	table_each (entry, &set->attachments) {
		struct attachment *attachment = entry->value;
		struct links old = {0};

		if (attachment->matches->subject.pid != pid || attachment->attaches_all_pids)
			continue;
		count++;
		if (!is_needed)
			continue;
		attachment->attaches_all_pids = has_lost_leader;
		attachment_take_links(attachment, &old);
		patcher_unpatch(&set->patcher, &old); /* or they would fire too, once the new ones have put the traps back */
		if (attachment_link(attachment, &set->patcher, error) < 0)
			return -error->code;
	}
	return count;
}

void attachment_set_list_traps(const struct attachment_set *set, pid_t pid, const struct mappings *mappings,
                               struct trap_list *list)
{
	table_each (entry, &set->attachments) {
		const struct attachment *attachment = entry->value;
		const struct match_subject *subject = &attachment->matches->subject;
		uint64_t bias;

		if ((subject->pid && subject->pid != pid) || !mappings_find_bias(mappings, subject->object, &bias))
			continue;
		vector_each (trap, &attachment->traps)
			vector_push(&list->items, (struct expected_trap){{trap->address + bias, trap->original}, subject->object});
	}
}

int attachment_set_raise_semaphores(struct attachment_set *set, pid_t pid, int hold_program, struct deferral *deferral,
                                    struct error *error)
{
	*deferral = (struct deferral){0};
	table_each (entry, &set->attachments) {
		struct attachment *attachment = entry->value;
		const struct match_subject *subject = &attachment->matches->subject;
		struct patch_place place = {subject->object, attachment->attaches_all_pids ? 0 : pid};

		if (!attachment->defers_semaphores || (subject->pid && subject->pid != pid))
			continue;
		int result = deferred_semaphores_raise(&attachment->deferred, &set->patcher, place, pid, hold_program, error);
		if (result < 0)
			return result;
		deferral->is_waiting |= result == RELRO_AWAITED;
		if (result == RELRO_RAISED)
			deferral->raised = subject->object;
	}
	return 0;
}

bool attachment_set_defers_semaphores(const struct attachment_set *set)
{
	table_each (entry, &set->attachments)
		if (((const struct attachment *)entry->value)->defers_semaphores)
			return true;
	return false;
}

void attachment_set_forget_dead(struct attachment_set *set)
{
	struct links links = {0};

	table_each (entry, &set->attachments)
		deferred_semaphores_take_links(&((struct attachment *)entry->value)->deferred, false, &links);
	async_close_add(set->patcher.closer, &links);
}

bool attachment_set_unpatch_children(struct attachment_set *set)
{
	/* With perf events the kernel does it, when the child first meets a trap. */
	if (!set->patcher.features.uprobe_multi)
		return true;
	if (!async_close_is_idle(set->patcher.closer))
		return false;
	table_each (entry, &set->attachments) {
		const struct attachment *attachment = entry->value;

		if (!attachment->deferred.sites && !attachment->attaches_all_pids)
			patcher_unpatch_others(&set->patcher, attachment_place(attachment), &attachment->uprobes);
	}
	return true;
}

const bool *attachment_set_fired(struct attachment_set *set)
{
	table_each (entry, &set->attachments)
		attachment_mark_fired(entry->value, set->engine, set->has_fired);
	return set->has_fired;
}

bool attachment_set_attaches_all_pids(const struct attachment_set *set)
{
	table_each (entry, &set->attachments)
		if (((const struct attachment *)entry->value)->attaches_all_pids)
			return true;
	return false;
}

void attachment_set_take_links(struct attachment_set *set, struct links *links)
{
	table_each (entry, &set->attachments)
		attachment_take_links(entry->value, links);
}

void attachment_set_close(struct attachment_set *set, struct links *links)
{
	async_close_add(set->patcher.closer, links);
	async_close_wait(set->patcher.closer);
}
