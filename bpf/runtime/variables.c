/* The variables that come and go: those of threads and entities, and the elements of associative arrays.
 *
 * A `place` is enum abi_place below the variable's index. Reading never allocates, and gives zeros for what is not
 * there. A store that finds no room is a counted drop. */
#include "entities.h"

enum {
	IS_ELEMENT = ABI_PLACE_WORD | ABI_PLACE_BLOCK,
	IS_OWNED = ABI_PLACE_THREAD | ABI_PLACE_SELF
};

INLINE bool is_entitys(const struct abi_frame *state, u64 place)
{
	return linked(ABI_HAS_ENTITIES) && (place & ABI_PLACE_SELF) && state->entity.space;
}

INLINE bool has_unreadable_entity(const struct abi_frame *state, u64 place)
{
	return linked(ABI_HAS_ENTITIES) && (place & ABI_PLACE_SELF) && state->entity_fault;
}

/* A thread's variables are its own, so they need none of the care of cells.h. */
INLINE bool is_in_cell(const struct abi_frame *state, u64 place)
{
	return (place & IS_ELEMENT) || is_entitys(state, place);
}

INLINE u64 element_map(u64 place)
{
	return place & ABI_PLACE_WORD ? ABI_MAP_WORDS : ABI_MAP_BLOCKS;
}

INLINE struct abi_owner *find_owner(u64 frame, u64 place)
{
	struct abi_frame *state = frame_at(frame);

	if (has_unreadable_entity(state, place)) {
		fault(frame, state->entity_fault, state->entity.words[0]);
		return NULL;
	}
	if (is_entitys(state, place))
		return bpf_map_lookup_elem(linked_map(ABI_MAP_ENTITIES), &state->entity);

	struct abi_thread *thread = subject_find(frame);

	if (!thread)
		return NULL;
	barrier_var(thread); /* or the addition moves above the test, where the verifier forbids it */
	return &thread->owner;
}

/* What holds the variable, and in `room` its size, as a constant that the verifier knows on each path. */
INLINE struct cell *locate(u64 frame, u64 place, u64 *room)
{
	const struct abi_element_key *element = &frame_at(frame)->element;

	if (!(place & IS_ELEMENT)) {
		*room = linked(ABI_OWNED_SIZE);
		return *room ? (struct cell *)find_owner(frame, place) : NULL;
	}
	if (linked(ABI_WORDS_CAPACITY) && (place & ABI_PLACE_WORD)) {
		*room = sizeof(struct cell);
		return bpf_map_lookup_elem(linked_map(ABI_MAP_WORDS), element);
	}
	*room = linked(ABI_BLOCK_SIZE);
	return *room ? bpf_map_lookup_elem(linked_map(ABI_MAP_BLOCKS), element) : NULL;
}

/* To be asked after reading. */
INLINE bool has_read_own(const struct abi_frame *state, u64 place, const struct cell *cell)
{
	return !is_in_cell(state, place) || cell_is_still(cell, cell_tag(state, place & IS_ELEMENT));
}

INLINE bool try_pin(const struct abi_frame *state, u64 place, struct cell *cell)
{
	return !is_in_cell(state, place) || cell_try_pin(cell, cell_tag(state, place & IS_ELEMENT));
}

/* Makes sure that the thread or entity has storage, and pins an entity's. */
INLINE bool hold_owner(u64 frame, u64 place, bool expects_none)
{
	const struct abi_frame *state = frame_at(frame);

	if (has_unreadable_entity(state, place))
		return false;
	return is_entitys(state, place) ? entity_hold(frame, expects_none) : thread_create(subject_of(frame));
}

/* Counts an element of a thread or an entity, which is made next or has just gone. That keeps an entity's storage, and
 * with it the id under which its elements are kept. Returns that id, or 0 after a drop. */
FUNCTION owner_count_elements(u64 frame, u64 place, s64 added)
{
	const struct abi_frame *state = frame_at(frame);
	u64 own_place = place & IS_OWNED;
	struct abi_owner *owner = find_owner(frame, own_place);

	if (!owner && added < 0)
		return 0;
	if (!owner || !try_pin(state, own_place, (struct cell *)owner)) {
		if (!hold_owner(frame, own_place, !owner) || !(owner = find_owner(frame, own_place)))
			return 0;
	}
	if (added > 0 && !owner->id) {
		u64 id = __sync_fetch_and_add(&control()->owner_count, 1) + 1;

		if (!is_entitys(state, place))
			id |= ABI_OWNER_IS_THREAD | (u64)state->tid << ABI_OWNER_TID_SHIFT;
		__sync_val_compare_and_swap(&owner->id, 0, id);
	}

	u64 id = owner->id;

	/* The id is another if the entity has ended meanwhile. */
	if (added > 0 || id == state->element.owner)
		__sync_fetch_and_add(&owner->element_count, added);
	__sync_fetch_and_add(&control()->owned_count, added);
	if (is_entitys(state, place) && cell_unpin((struct cell *)owner, added < 0 && entity_goes_when_empty(state)))
		cell_free(frame, ABI_MAP_ENTITIES, (struct cell *)owner);
	return id;
}

/* Returns 0 for one that has no elements. */
FUNCTION owner_id(u64 frame, u64 place)
{
	const struct abi_owner *owner = find_owner(frame, place);

	if (!owner)
		return 0;

	u64 id = owner->id;

	return has_read_own(frame_at(frame), place & IS_OWNED, (const struct cell *)owner) ? id : 0;
}

INLINE bool is_owned(u64 place)
{
	return linked(ABI_OWNED_SIZE) && (place & IS_OWNED);
}

/* Names the element that the next accesses mean, by the key that ends at `key_end`. */
FUNCTION element_select(u64 frame, u64 place, u64 key_end)
{
	struct abi_element_key *element = &frame_at(frame)->element;
	u64 key = frame + linked(ABI_FRAME_KEY);

	element->is_digest = key_shorten(frame + offsetof(struct abi_frame, element.words), key, key_end - key);
	element->variable = place >> ABI_PLACE_BITS;
	element->owner = is_owned(place) ? owner_id(frame, place) : 0;
	return 0;
}

/* Returns whether the variable has storage now, which is pinned if it is a cell. */
FUNCTION variable_hold(u64 frame, u64 place, u64 expects_none)
{
	if (!(place & IS_ELEMENT))
		return hold_owner(frame, place, expects_none);
	if (is_owned(place) && !(frame_at(frame)->element.owner = owner_count_elements(frame, place, 1)))
		return false;

	enum cell_outcome outcome = cell_hold(frame, element_map(place), expects_none);

	if (is_owned(place) && outcome != CELL_CREATED)
		owner_count_elements(frame, place, -1);
	return outcome != CELL_DROPPED;
}

/* As locate(), for writing. Unless the result is NULL, release() must follow. */
INLINE struct cell *hold(u64 frame, u64 place, bool creates, u64 *room)
{
	struct abi_frame *state = frame_at(frame);
	struct cell *cell = locate(frame, place, room);

	state->last_loaded = 0;
	if (cell ? !try_pin(state, place, cell) : creates)
		cell = variable_hold(frame, place, !cell) ? locate(frame, place, room) : NULL;
	if (cell && (place & ABI_PLACE_BLOCK))
		cell->content = true;
	return cell;
}

FUNCTION variable_free(u64 frame, u64 place, struct cell *cell)
{
	if (cell_free(frame, place & IS_ELEMENT ? element_map(place) : ABI_MAP_ENTITIES, cell) && (place & IS_ELEMENT) &&
	    is_owned(place))
		owner_count_elements(frame, place, -1);
	return 0;
}

INLINE void release(u64 frame, u64 place, struct cell *cell, bool has_emptied)
{
	const struct abi_frame *state = frame_at(frame);

	if (is_in_cell(state, place) &&
	    cell_unpin(cell, has_emptied && ((place & IS_ELEMENT) || entity_goes_when_empty(state))))
		variable_free(frame, place, cell);
}

/* A scalar variable fills a word, and what holds a wider one ends in ABI_WRITE_PIECE spare bytes. */
INLINE char *scalar_in(const struct cell *cell, u64 offset, u64 room)
{
	return (char *)cell + at_most(offset, room - 8);
}

/* A clause mostly reads the self-> variable that its predicate has just tested, and need not find its owner again. */
FUNCTION variable_load(u64 frame, u64 place, u64 offset, u64 size)
{
	struct abi_frame *state = frame_at(frame);
	u64 room, which = (offset << 4 | size) << ABI_PLACE_BITS | (place & (IS_OWNED | IS_ELEMENT));

	if (state->last_loaded == which)
		return state->last_value;

	const struct cell *cell = locate(frame, place, &room);

	if (!cell)
		return 0;

	u64 value = load_sized(scalar_in(cell, offset, room), size);

	if (!has_read_own(state, place, cell))
		return 0;
	state->last_loaded = place & IS_ELEMENT ? 0 : which;
	return state->last_value = value;
}

FUNCTION variable_store(u64 frame, u64 place, u64 offset, u64 size, u64 value)
{
	u64 room;
	struct cell *cell = hold(frame, place, value != 0, &room);

	if (!cell)
		return 0;
	store_sized(scalar_in(cell, offset, room), size, value);
	release(frame, place, cell, !value && !(place & ABI_PLACE_BLOCK));
	return 0;
}

/* Returns the old value. `field` is of enum abi_field. */
FUNCTION variable_add(u64 frame, u64 place, u64 offset, u64 field, u64 delta)
{
	u64 room;
	struct cell *cell = hold(frame, place, delta != 0, &room);

	if (!cell)
		return 0;

	u64 old = field_add((char *)cell, offset, room, field, delta);
	bool is_zero = ((field & ABI_FIELD_ASSIGNS ? 0 : old) + delta) << (-field & 63) == 0;

	/* A global counter that comes back to zero mostly leaves it again, so it keeps its cell until room is short. */
	release(frame, place, cell,
	        is_zero && !(place & ABI_PLACE_BLOCK) &&
	            ((place & IS_OWNED) || (u64)control()->word_count > linked(ABI_WORDS_CAPACITY) / 2));
	return old;
}

FUNCTION variable_read(u64 frame, u64 place, u64 offset, u64 size, u64 to)
{
	u64 room;
	const struct cell *cell = locate(frame, place, &room);

	if (cell) {
		bpf_probe_read_kernel(at(to), span(size), (const char *)cell + at_most(offset, room));
		if (has_read_own(frame_at(frame), place, cell))
			return to;
	}
	return memory_move(to, linked(ABI_ZEROS), size);
}

FUNCTION variable_read_string(u64 frame, u64 place, u64 offset, u64 to)
{
	u64 room;
	const struct cell *cell = locate(frame, place, &room);

	if (!cell)
		return ABI_STRING_NULL;

	const char *bytes = scalar_in(cell, offset, room);

	if (*(const u64 *)bytes != ABI_STRING_IS_SET)
		return ABI_STRING_NULL;
	bpf_probe_read_kernel_str(at(to), linked(ABI_STRSIZE) + 1, bytes + 8);
	return has_read_own(frame_at(frame), place, cell) ? to : ABI_STRING_NULL;
}

/* The verifier cannot see that a variable offset and a variable size add up, so the bytes go in fixed pieces. */
struct piecewise {
	u64 frame, place, offset, left, from;
};

INLINE bool write_piece(struct piecewise *write)
{
	u64 room, size = smaller(write->left, ABI_WRITE_PIECE);
	char *bytes = (char *)locate(write->frame, write->place, &room);

	if (!bytes || room < ABI_WRITE_PIECE)
		return true;
	bpf_probe_read_kernel(bytes + at_most(write->offset, room - ABI_WRITE_PIECE), at_most(size, ABI_WRITE_PIECE),
	                      at(write->from));
	write->offset += size;
	write->from += size;
	write->left -= size;
	return write->left == 0;
}
DEFINE_LOOP(write_piece, struct piecewise, 1)

INLINE u64 write_bytes(u64 frame, u64 place, u64 offset, u64 size, u64 from)
{
	struct piecewise write = {frame, place, offset, size, from};
	bool clears = from == linked(ABI_ZEROS);
	u64 room;
	struct cell *cell = hold(frame, place, !clears, &room);

	if (!cell)
		return 0;
	write_piece_loop(&write, (linked(ABI_OWNED_SIZE) + linked(ABI_BLOCK_SIZE)) / ABI_WRITE_PIECE);
	release(frame, place, cell, clears && !(place & IS_ELEMENT));
	return 0;
}

/* A writer on another thread may keep the cell alive, so it has to read as cleared. */
INLINE u64 clear_element(u64 frame, u64 place, u64 size)
{
	u64 room;
	struct cell *cell = hold(frame, place, false, &room);

	if (!cell)
		return 0;
	bpf_probe_read_kernel(&cell->content, at_most(sizeof(cell->content) + size, room - sizeof(cell->state)),
	                      at(linked(ABI_ZEROS)));
	release(frame, place, cell, true);
	return 0;
}

FUNCTION variable_write(u64 frame, u64 place, u64 offset, u64 size, u64 from)
{
	return write_bytes(frame, place, offset, size, from);
}

/* The assignment of 0 or NULL to a whole string, struct or array. */
FUNCTION variable_clear(u64 frame, u64 place, u64 offset, u64 size)
{
	return place & IS_ELEMENT ? clear_element(frame, place, size)
	                          : write_bytes(frame, place, offset, size, linked(ABI_ZEROS));
}

FUNCTION variable_write_string(u64 frame, u64 place, u64 offset, u64 string, u64 room)
{
	bool clears = string == ABI_STRING_NULL || string == ABI_STRING_UNSET;

	if (clears && (place & IS_ELEMENT))
		return clear_element(frame, place, sizeof(u64));
	return write_bytes(frame, place, offset,
	                   clears ? 8 + whole_words(linked(ABI_STRSIZE) + 1) : string_assign(room, string),
	                   clears ? linked(ABI_ZEROS) : room);
}

EXPORTS(variables,
        HOT(element_select) HOT(owner_id) HOT(variable_load) HOT(variable_store) HOT(variable_add) EXPORT(variable_read)
            EXPORT(variable_read_string) EXPORT(variable_write) EXPORT(variable_clear) EXPORT(variable_write_string))
