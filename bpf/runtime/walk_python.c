/* The frames of CPython.
 *
 * One call of the interpreter's loop runs several Python frames. It keeps a struct on the C stack, the "anchor": a
 * _PyCFrame in 3.11, and later an entry frame at the outer end of its Python frames. Those belong just inside the
 * native frame that holds the anchor, whatever the compiler has done to the loop. */
#include "jstack.h"

enum {
	MAX_THREADS = 4096,
	LARGEST_PTHREAD = 4096, /* a pthread_t is the thread pointer, or on arm64 a little below it */
	LONGEST_LINE_TABLE = 65536,
	REFERENCE_TAGS = 3, /* of a _PyStackRef */
	NO_LINE = 1 << ABI_LINE_BITS,
};

/* The first byte of an entry in co_linetable has the top bit set, and one of these in the next four. */
enum location_kind {
	LOCATION_ONE_LINE = 10, /* up to 12: that many lines further */
	LOCATION_NO_COLUMNS = 13,
	LOCATION_LONG = 14, /* these two: a signed varint follows with the distance */
	LOCATION_NONE = 15,
};

INLINE const struct abi_python *offsets_of(const struct jstack *walk)
{
	return &runtime_at(walk->runtime)->python;
}

/* Starts the walk from this PyThreadState, if it is the current thread's and is running any code. */
FUNCTION python_try_thread(u64 self, u64 thread)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_python *offsets = offsets_of(walk);

	if (thread_pointer() - peek(thread + offsets->thread_id) >= LARGEST_PTHREAD)
		return false;

	u64 frame = peek(thread + offsets->thread_frame);

	walk->python = (struct python_walk){.frame = frame, .cframe = frame};
	if (offsets->cframe_previous)
		walk->python.frame = peek(frame + offsets->cframe_frame);
	/* From 3.12 on an entry frame follows the Python frames, and 3.15 keeps one even when there are none. */
	return walk->python.frame && (offsets->frame_is_entry || peek(walk->python.frame + offsets->frame_previous));
}

struct thread_search {
	u64 self, interpreter, thread, found;
};

FUNCTION python_next_thread(struct thread_search *search)
{
	if (!search)
		return true;

	const struct abi_python *offsets = offsets_of(jstack_at(search->self));

	if (search->thread) {
		search->found = python_try_thread(search->self, search->thread);
		if (!search->found)
			search->thread = peek(search->thread + offsets->thread_next);
		return search->found;
	}
	if (!search->interpreter)
		return true;
	search->thread = peek(search->interpreter + offsets->interpreter_threads);
	search->interpreter = peek(search->interpreter + offsets->interpreter_next);
	return false;
}
DEFINE_LOOP(python_next_thread, struct thread_search, 64)

FUNCTION python_begin(u64 self)
{
	const struct jstack *walk = jstack_at(self);
	u64 low = mix(walk->life, thread_pointer()), high = mix(low, 1);
	u64 known = (u64)hint_get(walk, high) << 32 | hint_get(walk, low);

	if (known && python_try_thread(self, known))
		return true;

	struct thread_search search = {
		.self = self,
		.interpreter = peek(runtime_at(walk->runtime)->roots[ABI_PYTHON_RUNTIME] + offsets_of(walk)->interpreters),
	};

	python_next_thread_loop(&search, MAX_THREADS);
	if (search.found) {
		hint_set(walk, low, search.thread);
		hint_set(walk, high, search.thread >> 32);
	}
	return search.found;
}

struct anchor_search {
	u64 frame;
	u32 previous, owner, first_c_owner, count;
};

INLINE bool python_next_anchor(struct anchor_search *search)
{
	if (!search->frame || peek_as(u8, search->frame + search->owner) >= search->first_c_owner)
		return true;
	search->frame = peek(search->frame + search->previous);
	search->count++;
	return false;
}
DEFINE_LOOP(python_next_anchor, struct anchor_search, 64)

FUNCTION python_find_anchor(u64 self)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_python *offsets = offsets_of(walk);
	struct anchor_search search = {walk->python.frame, offsets->frame_previous, offsets->frame_owner,
	                               offsets->first_c_owner, 0};

	walk->python.has_anchor = true;
	if (offsets->frame_is_entry) {
		walk->python.anchor = walk->python.cframe;
		walk->python.cframe = peek(walk->python.cframe + offsets->cframe_previous);
	} else {
		python_next_anchor_loop(&search, MAX_STEPS);
		walk->python.anchor = search.count < MAX_STEPS ? search.frame : 0;
		walk->steps += search.count / 4;
	}
	return 0;
}

struct line_search {
	u64 chunk, table;
	u32 next, size;
	int units_left; /* before the instruction that is sought; negative once its entry has begun */
	u32 line, varint;
	u8 shift, kind;
	bool is_in_varint;
};

/* Takes one byte of the table. */
FUNCTION python_next_location(struct line_search *search)
{
	if (!search || search->next >= search->size)
		return true;
	if (search->next % CHUNK_SIZE == 0 &&
	    !peek_bytes(at(search->chunk), at_most(smaller(search->size - search->next, CHUNK_SIZE), CHUNK_SIZE),
	                search->table + search->next))
		return true;

	u8 byte = byte_at(search->chunk + search->next++ % CHUNK_SIZE);

	if (byte & 0x80) {
		search->kind = byte >> 3 & 15;
		search->units_left -= (byte & 7) + 1;
		search->is_in_varint = search->kind == LOCATION_NO_COLUMNS || search->kind == LOCATION_LONG;
		search->varint = search->shift = 0;
		if (search->kind >= LOCATION_ONE_LINE && search->kind < LOCATION_NO_COLUMNS)
			search->line += search->kind - LOCATION_ONE_LINE;
	} else if (search->is_in_varint) {
		search->varint |= (u32)(byte & 63) << (search->shift & 31);
		search->shift += 6;
		search->is_in_varint = byte & 64;
		if (!search->is_in_varint)
			search->line += search->varint & 1 ? -(search->varint >> 1) : search->varint >> 1;
	}
	return search->units_left < 0 && !search->is_in_varint;
}
DEFINE_LOOP(python_next_location, struct line_search, 256)

/* A hint's hash has the table's first bytes too, since exec() puts new code where the last one was. */
INLINE u64 python_line(u64 self, u64 code, s64 offset)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_python *offsets = offsets_of(walk);
	u64 table = peek(code + offsets->code_lines), size = peek(table + offsets->object_size);

	if (offset < 0)
		return walk->draft.first_line;
	walk->chunk[0] = walk->chunk[1] = walk->chunk[2] = walk->chunk[3] = 0;
	peek_bytes(walk->chunk, at_most(smaller(size, 32), 32), table + offsets->bytes_data);

	u64 hash = mix(mix(mix(walk->draft.hash, table), size), offset);

#pragma unroll
	for (int i = 0; i < 4; i++)
		hash = mix(hash, walk->chunk[i]);

	u32 line = hint_get(walk, hash);

	if (line)
		return line;

	struct line_search search = {
		.chunk = member_address(self, chunk),
		.table = table + offsets->bytes_data,
		.size = smaller(size, LONGEST_LINE_TABLE),
		.units_left = smaller(offset / 2U, 1 << 30),
		.line = walk->draft.first_line,
	};

	python_next_location_loop(&search, LONGEST_LINE_TABLE);
	walk->steps += search.next / 32;
	if (search.units_left >= 0 || search.is_in_varint)
		return NO_LINE;
	line = search.kind == LOCATION_NONE ? NO_LINE : search.line;
	hint_set(walk, hash, line);
	return line;
}

/* Adds a str to the draft. Its state has the bytes in a character, then whether it is compact, then whether ASCII. */
FUNCTION python_add_text(u64 self, u64 part, u64 text)
{
	const struct abi_python *offsets = offsets_of(jstack_at(self));
	u64 state = peek_as(u8, text + offsets->text_state), width = state >> 2 & 7;
	u64 data = text + (state & 64 ? offsets->text_ascii_data : offsets->text_compact_data);

	byte_at(member_address(self, draft.widths) + part) = width;
	return draft_add(self, part, state & 32 ? data : peek(data), (u32)peek(text + offsets->text_length) * width);
}

/* Returns the frame's word; 0 if it is to be left out; or 1 if it is no frame. */
INLINE u64 python_name_frame(u64 self, u64 frame, u64 instruction)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_python *offsets = offsets_of(walk);
	u64 code = peek(frame + offsets->frame_code) & ~(u64)REFERENCE_TAGS;

	if (peek(code + offsets->object_type) != runtime_at(walk->runtime)->roots[ABI_PYTHON_CODE_TYPE])
		return 1;

	u64 name = peek(code + offsets->code_name), file = peek(code + offsets->code_file);

	/* Only the shim that 3.13 puts under a call of __init__ is named like its file. */
	if (name == file)
		return 0;
	draft_begin(walk, ABI_FUNCTION_PYTHON);
	walk->draft.first_line = peek_as(u32, code + offsets->code_first_line);
	if (!python_add_text(self, ABI_PART_NAME, name) || !python_add_text(self, ABI_PART_FILE, file))
		return language_frame(ABI_MARKER_UNKNOWN, 0);

	u64 function = function_keep(self);

	return language_frame(function, python_line(self, code, (s64)(instruction - code - offsets->code_instructions)));
}

FUNCTION python_step(u64 self)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_python *offsets = offsets_of(walk);
	u64 frame = walk->python.frame;

	if (!frame)
		return STEP_IS_LAST;
	if (!walk->python.has_anchor)
		python_find_anchor(self);

	/* A frame ends where its caller's starts. After the last one, the native walk may have been lost anywhere. */
	u64 caller = smaller(walk->native_next + 1, walk->native_count - 1);

	if (walk->native_next < walk->native_count &&
	    word_at(member_address(self, trail.frame_starts) + caller * sizeof(u64)) <= walk->python.anchor)
		return jstack_pass_native(self);
	if (!peek_bytes(&walk->python.frame, sizeof(u64), frame + offsets->frame_previous))
		return STEP_IS_LOST;
	if (offsets->frame_is_entry) {
		walk->python.has_anchor = !peek_as(u8, frame + offsets->frame_is_entry);
	} else if (frame == walk->python.anchor) {
		walk->python.has_anchor = false;
		return STEP_GOES_ON;
	}

	u64 instruction = peek(frame + offsets->frame_instruction);
	u64 word = instruction ? memo_get(self, instruction) : MEMO_MISS;

	if (word == MEMO_MISS) {
		word = python_name_frame(self, frame, instruction);
		walk->steps += LOOKUP_STEPS;
		if (word <= 1)
			return word ? STEP_IS_LOST : STEP_GOES_ON;
		memo_add(self, instruction, word);
	}
	return jstack_add(self, word);
}
