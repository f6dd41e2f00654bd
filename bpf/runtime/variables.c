/* The variables that come and go: those of threads and entities, and the elements of associative arrays.
 *
 * A `place` is enum abi_place below the variable's index. Reading never allocates, and gives zeros for what is not
 * there. A store that finds no room is a counted drop. */
#include "runtime.h"

u64 entity_create(u64 frame);
u64 entity_release_if_empty(u64 frame);

enum {
	IS_ELEMENT = ABI_PLACE_WORD | ABI_PLACE_BLOCK,
	IS_OWNED = ABI_PLACE_THREAD | ABI_PLACE_SELF
};

INLINE bool is_entitys(const struct abi_frame *state, u64 place)
{
	return linked(ABI_HAS_ENTITIES) && (place & ABI_PLACE_SELF) && state->entity.space;
}

INLINE struct abi_owner *find_owner(u64 frame, u64 place, bool create)
{
	struct abi_frame *state = frame_at(frame);

	if (linked(ABI_HAS_ENTITIES) && (place & ABI_PLACE_SELF) && state->entity_fault) {
		fault(frame, state->entity_fault, state->entity.words[0]);
		return NULL;
	}
	if (is_entitys(state, place)) {
		struct abi_owner *owner = bpf_map_lookup_elem(linked_map(ABI_MAP_ENTITIES), &state->entity);

		if (owner || !create || !entity_create(frame))
			return owner;
		return bpf_map_lookup_elem(linked_map(ABI_MAP_ENTITIES), &state->entity);
	}

	struct abi_thread *thread = thread_find();

	if (!thread && create && thread_create())
		thread = thread_find();
	if (!thread)
		return NULL;
	barrier_var(thread); /* or the addition moves above the test, where the verifier forbids it */
	return &thread->owner;
}

/* The id under which the thread or entity keeps its elements; 0 if it has none and `added` is not positive. */
FUNCTION owner_count_elements(u64 frame, u64 place, s64 added)
{
	struct abi_owner *owner = find_owner(frame, place, added > 0);

	if (!owner)
		return 0;
	if (added > 0 && !owner->id) {
		const struct abi_frame *state = frame_at(frame);
		u64 id = __sync_fetch_and_add(&control()->owner_count, 1) + 1;

		if (!is_entitys(state, place))
			id |= ABI_OWNER_IS_THREAD | (u64)state->tid << ABI_OWNER_TID_SHIFT;
		__sync_val_compare_and_swap(&owner->id, 0, id);
	}
	if (added) {
		__sync_fetch_and_add(&owner->element_count, added);
		__sync_fetch_and_add(&control()->owned_count, added);
	}
	return owner->id;
}

/* Names the element that the next accesses mean, by the key that ends at `key_end`. */
FUNCTION element_select(u64 frame, u64 place, u64 key_end)
{
	struct abi_element_key *element = &frame_at(frame)->element;
	u64 key = frame + linked(ABI_FRAME_KEY);

	element->is_digest = key_shorten(frame + offsetof(struct abi_frame, element.words), key, key_end - key);
	element->variable = place >> ABI_PLACE_BITS;
	element->owner = 0;
	if (linked(ABI_OWNED_SIZE) && (place & IS_OWNED))
		element->owner = owner_count_elements(frame, place, 0);
	return 0;
}

INLINE void element_uncount(u64 frame, u64 place)
{
	if (!linked(ABI_OWNED_SIZE) || !(place & IS_OWNED))
		return;
	owner_count_elements(frame, place, -1);
	if (is_entitys(frame_at(frame), place))
		entity_release_if_empty(frame);
}

INLINE void *element_map(u64 place)
{
	return place & ABI_PLACE_WORD ? linked_map(ABI_MAP_WORDS) : linked_map(ABI_MAP_BLOCKS);
}

INLINE s64 *element_total(u64 place)
{
	return &control()->word_count + (place & ABI_PLACE_BLOCK) / ABI_PLACE_BLOCK;
}

FUNCTION element_create(u64 frame, u64 place)
{
	const int already_there = -17;
	struct abi_element_key *element = &frame_at(frame)->element;

	if (linked(ABI_OWNED_SIZE) && (place & IS_OWNED)) {
		element->owner = owner_count_elements(frame, place, 1);
		if (!element->owner)
			return false;
	}

	int result = (int)bpf_map_update_elem(element_map(place), element, at(linked(ABI_ZEROS)), BPF_NOEXIST);

	if (result == 0) {
		__sync_fetch_and_add(element_total(place), 1);
		return true;
	}
	element_uncount(frame, place);
	if (result != already_there)
		count(ABI_DROP_VARIABLE);
	return result == already_there;
}

FUNCTION element_delete(u64 frame, u64 place)
{
	const int not_there = -2;
	int result = (int)bpf_map_delete_elem(element_map(place), &frame_at(frame)->element);

	if (result == 0) {
		__sync_fetch_and_add(element_total(place), -1);
		element_uncount(frame, place);
	} else if (result != not_there) {
		count(ABI_DROP_VARIABLE); /* the kernel gave up on the bucket's lock */
	}
	return 0;
}

INLINE char *find_element(void *map, u64 frame, u64 place, bool create)
{
	const struct abi_element_key *element = &frame_at(frame)->element;
	char *bytes = bpf_map_lookup_elem(map, element);

	return !bytes && create && element_create(frame, place) ? bpf_map_lookup_elem(map, element) : bytes;
}

/* The variable's bytes, and in `room` how many there are, as a constant that the verifier knows on each path. */
INLINE char *locate(u64 frame, u64 place, bool create, u64 *room)
{
	if (!(place & IS_ELEMENT)) {
		*room = linked(ABI_OWNED_SIZE);
		return *room ? (char *)find_owner(frame, place, create) : NULL;
	}

	if (linked(ABI_WORDS_CAPACITY) && (place & ABI_PLACE_WORD)) {
		*room = 8;
		return find_element(linked_map(ABI_MAP_WORDS), frame, place, create);
	}
	*room = linked(ABI_BLOCK_SIZE);
	return *room ? find_element(linked_map(ABI_MAP_BLOCKS), frame, place, create) : NULL;
}

/* A scalar variable fills a word, and what holds a wider one ends in ABI_WRITE_PIECE spare bytes. */
INLINE u64 scalar_offset(u64 offset, u64 room)
{
	return at_most(offset, room - 8);
}

INLINE char *locate_to_write(u64 frame, u64 place, bool create, u64 *room)
{
	frame_at(frame)->last_loaded = 0;
	return locate(frame, place, create, room);
}

/* A clause mostly reads the self-> variable that its predicate has just tested, and need not find its owner again. */
FUNCTION variable_load(u64 frame, u64 place, u64 offset, u64 size)
{
	struct abi_frame *state = frame_at(frame);
	u64 room, which = (offset << 4 | size) << ABI_PLACE_BITS | (place & (IS_OWNED | IS_ELEMENT));

	if (state->last_loaded == which)
		return state->last_value;

	const char *bytes = locate(frame, place, false, &room);

	if (!bytes)
		return 0;
	state->last_loaded = place & IS_ELEMENT ? 0 : which;
	return state->last_value = load_sized(bytes + scalar_offset(offset, room), size);
}

/* After a variable has become zero: frees what held it, if nothing else is in there. */
FUNCTION variable_release(u64 frame, u64 place)
{
	if (place & ABI_PLACE_WORD)
		return element_delete(frame, place);
	if (!(place & IS_ELEMENT) && is_entitys(frame_at(frame), place))
		entity_release_if_empty(frame);
	return 0;
}

FUNCTION variable_store(u64 frame, u64 place, u64 offset, u64 size, u64 value)
{
	u64 room;
	char *bytes = locate_to_write(frame, place, value != 0, &room);

	if (!bytes)
		return 0;
	store_sized(bytes + scalar_offset(offset, room), size, value);
	return value ? 0 : variable_release(frame, place);
}

/* Returns the old value. */
FUNCTION variable_add(u64 frame, u64 place, u64 offset, u64 size, u64 delta)
{
	u64 room;
	char *bytes = locate_to_write(frame, place, delta != 0, &room);

	if (!bytes)
		return 0;

	u64 old = add_sized(bytes, scalar_offset(offset, room), size, delta);

	/* Freeing a shared counter could lose another thread's addition, so that is risked only when room is short. */
	if ((old + delta) << ((64 - size * 8) & 63) == 0 &&
	    ((place & IS_OWNED) || (u64)control()->word_count > linked(ABI_WORDS_CAPACITY) / 2))
		variable_release(frame, place);
	return old;
}

FUNCTION variable_read(u64 frame, u64 place, u64 offset, u64 size, u64 to)
{
	u64 room;
	const char *bytes = locate(frame, place, false, &room);

	if (!bytes)
		return memory_move(to, linked(ABI_ZEROS), size);
	bpf_probe_read_kernel(at(to), span(size), bytes + at_most(offset, room));
	return to;
}

FUNCTION variable_read_string(u64 frame, u64 place, u64 offset, u64 to)
{
	u64 room;
	const char *bytes = locate(frame, place, false, &room);

	if (!bytes)
		return ABI_STRING_NULL;
	bytes += scalar_offset(offset, room);
	if (*(const u64 *)bytes != ABI_STRING_IS_SET)
		return ABI_STRING_NULL;
	bpf_probe_read_kernel_str(at(to), linked(ABI_STRSIZE) + 1, bytes + 8);
	return to;
}

/* The verifier cannot see that a variable offset and a variable size add up, so the bytes go in fixed pieces. */
struct piecewise {
	u64 frame, place, offset, left, from;
};

INLINE bool write_piece(struct piecewise *write)
{
	u64 room, size = smaller(write->left, ABI_WRITE_PIECE);
	char *bytes = locate(write->frame, write->place, false, &room);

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
	u64 room;

	if (locate_to_write(frame, place, from != linked(ABI_ZEROS), &room))
		write_piece_loop(&write, (linked(ABI_OWNED_SIZE) + linked(ABI_BLOCK_SIZE)) / ABI_WRITE_PIECE);
	return 0;
}

FUNCTION variable_write(u64 frame, u64 place, u64 offset, u64 size, u64 from)
{
	return write_bytes(frame, place, offset, size, from);
}

INLINE u64 clear(u64 frame, u64 place, u64 offset, u64 size)
{
	if (place & IS_ELEMENT)
		return element_delete(frame, place);
	write_bytes(frame, place, offset, size, linked(ABI_ZEROS));
	return is_entitys(frame_at(frame), place) ? entity_release_if_empty(frame) : 0;
}

/* The assignment of 0 or NULL to a whole string, struct or array. */
FUNCTION variable_clear(u64 frame, u64 place, u64 offset, u64 size)
{
	return clear(frame, place, offset, size);
}

FUNCTION variable_write_string(u64 frame, u64 place, u64 offset, u64 string, u64 room)
{
	if (string == ABI_STRING_NULL || string == ABI_STRING_UNSET)
		return clear(frame, place, offset, 8 + whole_words(linked(ABI_STRSIZE) + 1));
	return write_bytes(frame, place, offset, string_assign(room, string), room);
}

EXPORTS(variables, HOT(element_select) HOT(variable_load) HOT(variable_store) HOT(variable_add) EXPORT(variable_read)
                       EXPORT(variable_read_string) EXPORT(variable_write) EXPORT(variable_clear)
                           EXPORT(variable_write_string) HOT(variable_release))
