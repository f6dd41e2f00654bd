/* Reading the traced process, and D's pointers, which point either there or into our own memory. */
#include "runtime.h"

enum {
	SMALLEST_PAGE = 4096,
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

/* In a program that may not sleep, the loader turns bpf_copy_from_user() into bpf_probe_read_user(). */
INLINE bool copy_sleeping(u64 frame, void *to, u64 from, u64 size)
{
	struct abi_frame *state = frame_at(frame);

	/* The page may take any time to come in. A drain need not wait for that: the epoch is read afterwards. */
	store_release(&state->is_sleeping, true);
	long failed = bpf_copy_from_user(to, size, (void *)untagged(from));
	__sync_lock_test_and_set(&state->is_sleeping, false);
	return !failed;
}

INLINE u64 read_sleeping(u64 frame, u64 to, u64 from, u64 size)
{
	return copy_sleeping(frame, at(to), from, span(size)) ? to : fault(frame, ABI_FAULT_BAD_ADDRESS, from);
}

FUNCTION user_read_slowly(u64 frame, u64 to, u64 from, u64 size)
{
	return read_sleeping(frame, to, from, size);
}

FUNCTION user_read(u64 frame, u64 to, u64 from, u64 size)
{
	return bpf_probe_read_user(at(to), span(size), (void *)untagged(from)) ? user_read_slowly(frame, to, from, size)
	                                                                       : to;
}

struct paged_read {
	u64 frame, to, from, limit, done;
};

INLINE bool read_page(struct paged_read *read)
{
	u64 size = smaller(read->limit - read->done, SMALLEST_PAGE - (read->from + read->done) % SMALLEST_PAGE);

	byte_at(read->to + read->done) = 0;
	if (!size || !read_sleeping(read->frame, read->to + read->done, read->from + read->done, size))
		return true;
	byte_at(read->to + read->done + size) = 0;

	/* A copy onto itself, for the length. */
	char *piece = at(read->to + read->done);
	u64 length = bpf_probe_read_kernel_str(piece, span(size + 1), piece) - 1;

	read->done += length;
	return length < size;
}
DEFINE_LOOP(read_page, struct paged_read, 1)

/* Brings pages in, and touches none that the string does not reach. Returns whether more characters follow. */
FUNCTION user_string_slowly(u64 frame, u64 to, u64 from, u64 limit)
{
	struct paged_read read = {frame, to, from, limit, 0};
	char next = 0;

	read_page_loop(&read, linked(ABI_STRSIZE) / SMALLEST_PAGE + 2);
	return read.done == limit && bpf_probe_read_user(&next, 1, (void *)untagged(from + limit)) == 0 && next;
}

/* The kernel's cheapest way to read a process is a small copy to the stack, and most strings end within that. Returns
 * the size in whole words, which are padded with NULs, or 0 if the string has to be read in the usual way. */
FUNCTION user_short_string(u64 frame, u64 to, u64 from)
{
	u64 words[SHORT_STRING_SIZE / 8];

	if (!linked(ABI_MAY_SLEEP) || from % SMALLEST_PAGE > SMALLEST_PAGE - sizeof(words) ||
	    !copy_sleeping(frame, words, from, sizeof(words)))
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

	if (limit >= SHORT_STRING_SIZE && user_short_string(frame, to, from))
		return to;

	long size = bpf_probe_read_user_str(at(to), span(limit + 2), (void *)untagged(from));
	bool goes_on = size < 0 ? user_string_slowly(frame, to, from, limit) : (u64)size == limit + 2;

	if (goes_on) {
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

FUNCTION pointer_add(u64 frame, u64 pointer, u64 size, u64 delta)
{
	u64 to = pointer_resolve(frame, pointer, size, true);

	return to ? add_sized(linked_map(ABI_MAP_MEMORY), at_most(to, linked(ABI_MEMORY_LIMIT)), size, delta) : 0;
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
	string_copy(to, (u32)pointer, smaller(smaller(limit, room), linked(ABI_STRSIZE)));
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
