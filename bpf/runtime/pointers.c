/* Reading the traced process, and D's pointers, which point either there or into our own memory. */
#include "pages.h"

enum {
	SHORT_STRING_SIZE = 56, /* from 64 bytes on, the kernel copies by an instruction that is slow to start */
};

FUNCTION memory_move(u64 to, u64 from, u64 size)
{
	bpf_probe_read_kernel(at(to), span(size), at(from));
	return to;
}

FUNCTION memory_clear(u64 to, u64 size)
{
	return memory_move(to, linked(ABI_ZEROS), size);
}

FUNCTION user_read(u64 frame, u64 to, u64 from, u64 size)
{
	return user_read_inline(frame, to, from, size);
}

/* Brings pages in, and touches none that the string does not reach. Returns the length. */
INLINE u64 read_string_slowly(u64 frame, u64 to, u64 from, u64 limit)
{
	struct paged_read read = {frame, to, from, limit, 0};

	for (u64 left = linked(ABI_STRSIZE) / SMALLEST_PAGE + 3; left > 0 && !user_string_page(&read); left--)
		barrier_var(left);
	return read.done;
}

/* The kernel's cheapest way to read a process is a small copy to the stack, and most strings end within that. Returns
 * the size in whole words, which are padded with NULs, or 0 if the string has to be read in the usual way. */
FUNCTION user_short_string(u64 to, u64 from)
{
	u64 words[SHORT_STRING_SIZE / 8];

	if (from % SMALLEST_PAGE > SMALLEST_PAGE - sizeof(words) ||
	    bpf_probe_read_user(words, sizeof(words), (void *)untagged(from)))
		return 0;

	u64 *copy = at(to);

#pragma unroll
	for (u64 i = 0; i < SHORT_STRING_SIZE / 8; i++) {
		u64 mask = before_nul(words[i]);

		copy[i] = words[i] & mask;
		if (mask != ~0ULL)
			return (i + 1) * 8;
	}
	return 0;
}

FUNCTION user_string(u64 frame, u64 to, u64 from, u64 wanted)
{
	u64 limit = smaller(wanted, linked(ABI_STRSIZE));

	if (is_about_another(frame))
		return fault(frame, ABI_FAULT_NOT_RUNNING, 0);
	if (limit >= SHORT_STRING_SIZE && user_short_string(to, from))
		return to;

	long size = bpf_probe_read_user_str(at(to), span(limit + 2), (void *)untagged(from));

	/* One more character tells whether the string is cut. A length that the script gives may end at a page's end. */
	if (size < 0)
		size = (long)read_string_slowly(frame, to, from, limit + (wanted > limit)) + 1;
	if ((u64)size == limit + 2) {
		byte_at(to + limit) = 0;
		if (wanted > limit)
			count(ABI_COUNT_CUT_STRING);
	}
	return to;
}

INLINE bool is_ours(u64 pointer)
{
	return pointer >> 32 == ABI_POINTER_TAG >> 32;
}

/* The process chooses the values of its pointers, so the address alone must never be enough to read the kernel. */
INLINE bool is_kernels(u64 frame, u64 pointer)
{
	return (s64)pointer < 0 && frame_at(frame)->may_read_kernel;
}

INLINE u64 outside_read(u64 frame, u64 to, u64 from, u64 size)
{
	if (!is_kernels(frame, from))
		return user_read(frame, to, from, size);
	return bpf_probe_read_kernel(at(to), span(size), (void *)from) ? fault(frame, ABI_FAULT_BAD_ADDRESS, from) : to;
}

FUNCTION kernel_string(u64 frame, u64 to, u64 from, u64 wanted)
{
	u64 limit = smaller(wanted, linked(ABI_STRSIZE));
	long size = bpf_probe_read_kernel_str(at(to), span(limit + 2), (void *)from);

	if (size < 0)
		return fault(frame, ABI_FAULT_BAD_ADDRESS, from);
	byte_at(to + limit) = 0;
	if ((u64)size == limit + 2 && wanted > limit)
		count(ABI_COUNT_CUT_STRING);
	return to;
}

/* How many bytes from there on the script may use. */
FUNCTION pointer_room(u64 frame, u64 pointer, u64 is_write)
{
	u64 address = (u32)pointer, scratch = frame + linked(ABI_FRAME_SCRATCH);
	u64 scratch_end = scratch + frame_at(frame)->scratch_used, locals_end = frame + linked(ABI_FRAME_ENTITY_NAME);

	if (!is_ours(pointer))
		return 0;
	if (address >= scratch && address < scratch_end)
		return scratch_end - address;
	if (address >= frame + linked(ABI_FRAME_LOCALS) && address < locals_end)
		return locals_end - address;
	if (address >= (is_write ? linked(ABI_GLOBALS) : linked(ABI_CONSTANTS)) && address < linked(ABI_ZEROS))
		return linked(ABI_ZEROS) - address;
	return 0;
}

/* The address behind a pointer into our own memory. */
FUNCTION pointer_resolve(u64 frame, u64 pointer, u64 size, u64 is_write)
{
	u64 room = pointer_room(frame, pointer, is_write);

	return room && size <= room ? (u32)pointer : fault(frame, ABI_FAULT_BAD_ADDRESS, pointer);
}

FUNCTION pointer_read(u64 frame, u64 to, u64 pointer, u64 size)
{
	if (!is_ours(pointer))
		return outside_read(frame, to, pointer, size);

	u64 from = pointer_resolve(frame, pointer, size, false);

	return from ? memory_move(to, from, size) : 0;
}

FUNCTION pointer_load(u64 frame, u64 pointer, u64 size)
{
	u64 from = is_ours(pointer) ? pointer_resolve(frame, pointer, size, false)
	                            : outside_read(frame, frame + offsetof(struct abi_frame, word), pointer, size);

	return load_sized(at(from), size);
}

FUNCTION pointer_store(u64 frame, u64 pointer, u64 size, u64 value)
{
	u64 to = pointer_resolve(frame, pointer, size, true);

	if (to)
		store_sized(at(to), size, value);
	return 0;
}

/* Returns the old value. `field` is of enum abi_field. */
FUNCTION pointer_add(u64 frame, u64 pointer, u64 field, u64 delta)
{
	u64 to = pointer_resolve(frame, pointer, (field_start(field) + (field & ABI_FIELD_WIDTH) + 7) / 8, true);

	return to ? field_add(linked_map(ABI_MAP_MEMORY), to, linked(ABI_MEMORY_LIMIT) + 16, field, delta) : 0;
}

FUNCTION pointer_write(u64 frame, u64 pointer, u64 size, u64 from)
{
	u64 to = pointer_resolve(frame, pointer, size, true);

	return to ? memory_move(to, from, size) : 0;
}

/* bcopy() and copyinto(). */
FUNCTION pointer_copy(u64 frame, u64 from, u64 pointer, u64 size)
{
	if (size > linked(ABI_LARGEST_SPAN))
		return fault(frame, ABI_FAULT_BAD_SIZE, size);

	u64 to = pointer_resolve(frame, pointer, size, true);

	return to && size ? pointer_read(frame, to, from, size) : 0;
}

FUNCTION own_string(u64 frame, u64 to, u64 pointer, u64 limit)
{
	u64 room = pointer_room(frame, pointer, false);

	if (!room)
		return fault(frame, ABI_FAULT_BAD_ADDRESS, pointer);
	if (smaller(limit, room) > linked(ABI_STRSIZE))
		copy_to_strsize(to, (u32)pointer);
	else
		string_copy(to, (u32)pointer, smaller(limit, room));
	return to;
}

FUNCTION pointer_string(u64 frame, u64 to, u64 pointer, u64 limit)
{
	if (is_ours(pointer))
		return own_string(frame, to, pointer, limit);
	return is_kernels(frame, pointer) ? kernel_string(frame, to, pointer, limit)
	                                  : user_string(frame, to, pointer, limit);
}

FUNCTION scratch_allocate(u64 frame, u64 size)
{
	struct abi_frame *state = frame_at(frame);
	u64 start = whole_words(state->scratch_used);

	if (size > linked(ABI_SCRATCH_SIZE) || start + size > linked(ABI_SCRATCH_SIZE))
		return fault(frame, ABI_FAULT_NO_SCRATCH, 0);
	state->scratch_used = start + size;
	return ABI_POINTER_TAG | memory_clear(frame + linked(ABI_FRAME_SCRATCH) + start, size);
}

FUNCTION scratch_copy_in(u64 frame, u64 from, u64 size)
{
	u64 pointer = scratch_allocate(frame, size);

	if (pointer && size)
		pointer_read(frame, (u32)pointer, from, size);
	return pointer;
}

EXPORTS(pointers, EXPORT(memory_clear) EXPORT(pointer_load) EXPORT(pointer_store) EXPORT(pointer_add)
                      EXPORT(pointer_write) EXPORT(pointer_copy) HOT(pointer_string) EXPORT(scratch_copy_in)
                          HOT(user_string) HOT(user_short_string) HOT(user_read))
