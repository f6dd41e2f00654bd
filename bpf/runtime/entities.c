/* Which entity a firing belongs to, and the birth and death of its storage. */
#include "entities.h"

#include "goroutine.h"

/* Tells this life of the process from another with the same pid, and one provider's keys from another's. */
INLINE u32 space_of(u32 provider_space, bool lingers)
{
	const struct task_struct *leader = bpf_get_current_task_btf()->group_leader;
	u64 life = leader->start_time + leader->self_exec_id;

	if (linked(ABI_IS_SNAPSHOT)) {
		u64 other = field_of((u64)readable_task(), task_struct, group_leader);

		life = field_of(other, task_struct, start_time) + field_of(other, task_struct, self_exec_id);
	}
	life *= 0x9e3779b97f4a7c15;
	return ((life >> 32) ^ provider_space) << ABI_ENTITY_FLAG_BITS | (lingers ? ABI_ENTITY_LINGERS : 0);
}

/* Returns false outside Go code. */
FUNCTION entity_of_goroutine(u64 frame)
{
	struct abi_frame *state = frame_at(frame);
	u64 address = goroutine_current().address;

	if (address)
		state->entity =
			(struct abi_entity_key){state->pid, space_of(0, false) | ABI_ENTITY_NUMBER, {goroutine_id(address)}};
	return address != 0;
}

/* Returns the size in whole words, or 0 if it cannot be read. A name may be longer than strsize. */
FUNCTION entity_read_long_name(u64 frame, u64 name, u64 pointer)
{
	long size = bpf_probe_read_user_str(at(name), ABI_ENTITY_NAME_SIZE, (void *)untagged(pointer));

	if (size < 0 && user_read(frame, name, pointer, 1))
		size = bpf_probe_read_user_str(at(name), ABI_ENTITY_NAME_SIZE, (void *)untagged(pointer));
	if (size <= 0)
		return 0;
	word_at(name + size) = 0;
	return whole_words(size);
}

/* Returns the key's flag, or 0. */
FUNCTION entity_read_name(u64 frame, u64 pointer)
{
	u64 name = frame + linked(ABI_FRAME_ENTITY_NAME), size = user_short_string(name, pointer);

	if (!size)
		size = entity_read_long_name(frame, name, pointer);
	if (!size)
		return 0;
	return key_shorten(frame + offsetof(struct abi_frame, entity.words), name, size) ? ABI_ENTITY_DIGEST
	                                                                                 : ABI_ENTITY_TEXT;
}

FUNCTION entity_identify(u64 frame)
{
	struct abi_frame *state = frame_at(frame);
	const struct abi_site *site = at(state->site);
	u64 key = argument_read(frame, site->entity_argument), kind = ABI_ENTITY_NUMBER;

	state->entity = (struct abi_entity_key){.pid = state->pid, .words = {key}};
	if (!state->fault && (site->flags & ABI_SITE_ENTITY_TEXT)) {
		if (!key)
			return false;
		kind = entity_read_name(frame, key);
	}
	/* That is a fault only for a clause that uses self->. */
	if (state->fault || !kind) {
		state->entity_fault = state->fault ? state->fault : ABI_FAULT_BAD_ADDRESS;
		state->entity.words[0] = state->fault ? state->fault_value : key;
		state->fault = 0;
		return false;
	}
	state->entity.space = space_of(site->entity_space, site->flags & ABI_SITE_ENTITY_LINGERS) | kind;
	return true;
}

/* Gives the firing the entity whose name, of `size` bytes in whole words, a VM's reader has put in the frame. */
FUNCTION entity_adopt(u64 frame, u64 size, u64 provider_space)
{
	struct abi_frame *state = frame_at(frame);
	u64 words = frame + offsetof(struct abi_frame, entity.words);
	bool is_digest = key_shorten(words, frame + linked(ABI_FRAME_ENTITY_NAME), size);

	state->entity.pid = state->pid;
	state->entity.space = space_of(provider_space, true) | (is_digest ? ABI_ENTITY_DIGEST : ABI_ENTITY_TEXT);
	return 0;
}

FUNCTION entity_begin(u64 frame)
{
	struct abi_frame *state = frame_at(frame);
	u32 flags = site_of(frame)->flags;
	u64 *name = at(frame + linked(ABI_FRAME_ENTITY_NAME));
	struct abi_thread *thread;

	/* The goroutine of a thread that is off CPU cannot be read, and on-cpu must have the same self-> as off-cpu. */
	if (!linked(ABI_HAS_SUBJECT) && control()->follows_goroutines && !(flags & ABI_SITE_ENTITY) &&
	    entity_of_goroutine(frame))
		return 0;
	if (!(flags & ABI_SITE_ENTITY)) {
		thread = subject_find(frame);
		if (thread && thread->entity.space) {
			state->entity = thread->entity;
			__builtin_memcpy(name, thread->entity_name, sizeof(thread->entity_name));
			((char *)name)[sizeof(thread->entity_name) - 1] = 0;
		}
	} else if (entity_identify(frame) && (flags & ABI_SITE_ENTITY_RUNS) && control()->some_site_inherits_entity) {
		thread = thread_find_or_create();
		if (thread) {
			thread->entity = state->entity;
			__builtin_memcpy(thread->entity_name, name, sizeof(thread->entity_name));
		}
	}
	return 0;
}

FUNCTION entity_hold(u64 frame, u64 expects_none)
{
	struct abi_frame *state = frame_at(frame);

	if (cell_hold(frame, ABI_MAP_ENTITIES, expects_none) == CELL_DROPPED)
		return false;
	if ((state->entity.space & ABI_ENTITY_LINGERS) && bpf_map_lookup_elem(linked_map(ABI_MAP_ENDED), &state->entity))
		state->entity_has_ended = true;
	return true;
}

/* Zeroes all of its variables, and the id of its elements. The last thread to leave the cell then frees it. */
FUNCTION entity_delete(u64 frame)
{
	const struct abi_frame *state = frame_at(frame);
	u64 size = linked(ABI_OWNED_SIZE);
	struct cell *cell = size ? bpf_map_lookup_elem(linked_map(ABI_MAP_ENTITIES), &state->entity) : NULL;

	if (cell && !cell_try_pin(cell, cell_tag(state, false)))
		cell = entity_hold(frame, false) ? bpf_map_lookup_elem(linked_map(ABI_MAP_ENTITIES), &state->entity) : NULL;
	if (!cell)
		return 0;
	bpf_probe_read_kernel(&cell->content, size - sizeof(cell->state), at(linked(ABI_ZEROS)));
	return cell_unpin(cell, true) ? cell_free(frame, ABI_MAP_ENTITIES, cell) : 0;
}

INLINE bool is_same(const struct abi_entity_key *left, const struct abi_entity_key *right)
{
	return !((left->space ^ right->space) | (left->words[0] ^ right->words[0]) | (left->words[1] ^ right->words[1]) |
	         (left->words[2] ^ right->words[2]));
}

/* An end is noted before the storage goes, and entity_hold() looks for the note after making storage. So of a
 * probe that lingers on another thread and the end itself, one always frees it. */
FUNCTION entity_end(u64 frame)
{
	const struct abi_frame *state = frame_at(frame);
	u32 flags = site_of(frame)->flags;
	bool ends = (flags & ABI_SITE_ENTITY_ENDS) && state->entity.space;

	if (ends && (state->entity.space & ABI_ENTITY_LINGERS))
		bpf_map_update_elem(linked_map(ABI_MAP_ENDED), &state->entity, &flags, BPF_ANY);
	if (ends || state->entity_has_ended)
		entity_delete(frame);
	if ((flags & (ABI_SITE_ENTITY_ENDS | ABI_SITE_ENTITY_LEAVES)) && control()->some_site_inherits_entity) {
		struct abi_thread *thread = thread_find();

		if (thread && ((flags & ABI_SITE_ENTITY_LEAVES) || is_same(&thread->entity, &state->entity)))
			thread->entity.space = 0;
	}
	return 0;
}

FUNCTION entity_name(u64 frame, u64 to)
{
	const struct abi_frame *state = frame_at(frame);

	byte_at(to) = 0;
	if (state->entity.space & ABI_ENTITY_NUMBER)
		number_append(to, state->entity.words[0], 10);
	else if (state->entity.space)
		copy_to_strsize(to, frame + linked(ABI_FRAME_ENTITY_NAME));
	byte_at(to + linked(ABI_STRSIZE)) = 0;
	return to;
}

EXPORTS(entities, HOT(entity_begin) HOT(entity_end) EXPORT(entity_hold) EXPORT(entity_name) HOT(entity_identify)
                      HOT(entity_read_name))
