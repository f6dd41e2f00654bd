/* The frames of an Erlang process under the x86-64 JIT.
 *
 * The process has a stack of its own, on which only a return address, or a frame pointer, has 0 in its two lowest
 * bits. An address is looked up afresh in each walk, as erts_lookup_function_info() does it, since the VM uses the
 * addresses of purged code again. */
#include "erlang.h"
#include "jstack.h"

enum {
	/* Beyond so many words or steps, the walk skips to the stack's outer end. */
	MAX_SCANNED_WORDS = 32768,
	MAX_SCANNING_STEPS = 8192,
	OUTER_WORDS = 512,
	SEARCH_BITS = 20,
	RANGES_SIZE = 32, /* beam_ranges.c: {Range *modules, n, ...} for each code index, and a Range is {start, end} */
	RANGE_SIZE = 16,
	LINE_BITS = 24, /* in a location, below the file's number */
	LONGEST_FILE = 255,
	CODE_SEARCHED = 64,      /* bytes */
	THREAD_START_FRAMES = 2, /* start_thread() and clone() */
};

/* The first three bytes of instructions */
enum {
	SUBTRACT_FROM_SP = 0xec8348, /* sub $imm8, %rsp */
	ADD_TO_SP = 0xc48348,
	SP_FROM_FP = 0xec8948,      /* mov %rbp, %rsp */
	SP_FROM_PROCESS = 0x658b49, /* mov disp8(%r13), %rsp */
};

enum phase {
	PHASE_NATIVES,
	PHASE_TOP,
	PHASE_STACK,
};

INLINE const struct abi_erlang *offsets_of(const struct jstack *walk)
{
	return &runtime_at(walk->runtime)->erlang;
}

/* The index of the last of `count` items whose first word is at most `wanted`; else 0. */
FUNCTION erlang_bisect(u64 first, u64 count, u64 item_size, u64 wanted)
{
	u64 index = 0;

#pragma clang loop unroll(disable)
	for (int i = 0; i < SEARCH_BITS && count > 1; i++) {
		u64 half = count / 2;

		index += half & mask_if_at_most(peek(first + (index + half) * item_size), wanted);
		count -= half;
	}
	return index;
}

/* Whether `wanted` lies between the first word of this item and that of the next, if there is a next. */
FUNCTION erlang_item_holds(u64 item, u64 item_size, u64 wanted, u64 is_last)
{
	u64 words[3];

	return peek_bytes(words, sizeof(words), item) && words[0] <= wanted &&
	       (is_last || (item_size == RANGE_SIZE ? words[2] : words[1]) > wanted);
}

/* The address of the item that erlang_bisect() would find. The last answer is a hint, which one read confirms. */
INLINE u64 erlang_search(u64 self, u64 first, u64 count, u64 item_size, u64 wanted)
{
	u64 hash = mix(first, wanted), index = (u64)hint_get(jstack_at(self), hash) - 1;

	if (index >= count || !erlang_item_holds(first + index * item_size, item_size, wanted, index + 1 == count)) {
		index = erlang_bisect(first, count, item_size, wanted);
		hint_set(jstack_at(self), hash, index + 1);
	}
	return first + index * item_size;
}

/* The two words at an address. */
INLINE struct word_pair peek_pair(u64 address)
{
	return peek_as(struct word_pair, address);
}

/* Copies a file's name, which is a list of characters, with two bytes for each. Returns the size. */
FUNCTION erlang_copy_file(u64 to, u64 list)
{
	u16 *characters = at(to);
	u64 count = 0;

#pragma clang loop unroll(disable)
	for (; count < LONGEST_FILE && (list & PRIMARY_MASK) == PRIMARY_LIST; count++) {
		struct word_pair cell = peek_pair(pointer_in(list));

		characters[count] = cell.words[0] >> IMMEDIATE_BITS;
		list = cell.words[1];
	}
	return count * sizeof(u16);
}

/* Returns the place of the function with the ErtsCodeMFA at that address. Atoms never change, so they can be a key. */
FUNCTION erlang_function(u64 self, u64 address, u64 file, u64 first_line)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_runtime *runtime = runtime_at(walk->runtime);
	struct mfa mfa;

	peek_bytes(&mfa, sizeof(mfa), address);

	u64 hash = mix(mix(mix(mix(walk->life, mfa.module), mfa.function), mfa.arity << 32 | first_line), file);
	u64 place = hint_get(walk, hash);

	if (place)
		return place;
	draft_begin(walk, ABI_FUNCTION_ERLANG);
	walk->draft.arity = mfa.arity;
	walk->draft.first_line = first_line;

	u64 text = atom_text(runtime, mfa.module);

	if (!text || !draft_add(self, ABI_PART_SCOPE, text_address(text), text_length(text)))
		return ABI_MARKER_UNKNOWN;
	text = atom_text(runtime, mfa.function);
	if (!text || !draft_add(self, ABI_PART_NAME, text_address(text), text_length(text)))
		return ABI_MARKER_UNKNOWN;
	walk->draft.widths[ABI_PART_FILE] = sizeof(u16);
	walk->draft.sizes[ABI_PART_FILE] = erlang_copy_file(member_address(self, draft_parts) + walk->draft_size, file);
	walk->draft_size += walk->draft.sizes[ABI_PART_FILE];
	place = function_keep(self);
	hint_set(walk, hash, place);
	return place;
}

FUNCTION erlang_location(u64 self, u64 item)
{
	const struct erlang_module *module = &jstack_at(self)->erlang.module;
	u64 index = (item - module->first_item) / 8;
	u32 location = 0;

	peek_bytes(&location, module->location_size == 2 ? 2 : 4, module->locations + index * module->location_size);
	return location;
}

/* Makes the module that has this address the walk's current one, if there is any. The JIT writes code through a second
 * mapping, and tables are read through that: no page of theirs need have been touched in the executable one. */
FUNCTION erlang_find_module(u64 self, u64 address)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_erlang *offsets = offsets_of(walk);
	struct erlang_module *module = &walk->erlang.module;
	u64 mapping = range_find(walk->space, address);

	if (!mapping)
		return false;

	struct word_pair range =
		peek_pair(erlang_search(self, walk->erlang.ranges, walk->erlang.range_count, RANGE_SIZE, address));

	if (address < range.words[0] || address >= range.words[1])
		return false;

	u64 alias = ((const struct abi_range *)unwind_at(mapping))->alias, header = range.words[0] + alias;
	u64 lines = peek(header + offsets->module_lines);

	*module = (struct erlang_module){range.words[0], range.words[1], alias, .function_count = peek(header)};
	if (!lines)
		return true;
	module->lines = lines += alias;
	module->first_item = peek(lines + offsets->lines_functions);
	module->locations = peek(lines + offsets->lines_locations) + alias;
	module->location_size = peek_as(u32, lines + offsets->lines_width);
	module->files = peek(lines + offsets->lines_files) + alias;
	return true;
}

/* Notes the start of the function that has this address in the current module. Returns its index plus one, or 0. */
FUNCTION erlang_find_function(u64 self, u64 address)
{
	struct jstack *walk = jstack_at(self);
	const struct erlang_module *module = &walk->erlang.module;
	u64 functions = module->start + module->alias + offsets_of(walk)->module_functions;
	u64 entry = erlang_search(self, functions, module->function_count, 8, address);
	struct word_pair bounds = peek_pair(entry);

	if (bounds.words[0] && (address < bounds.words[0] || address >= bounds.words[1]))
		return 0;
	walk->erlang.function_start = bounds.words[0];
	return (entry - functions) / 8 + 1;
}

/* The location of an address in the index'th function of the current module, below that function's first line; or 0. */
FUNCTION erlang_find_location(u64 self, u64 index, u64 address)
{
	const struct jstack *walk = jstack_at(self);
	const struct erlang_module *module = &walk->erlang.module;
	struct word_pair items = peek_pair(module->lines + offsets_of(walk)->lines_functions + index * 8);
	u64 first = items.words[0], count = (items.words[1] - first) / 8;

	if (!module->lines || !first || !count)
		return 0;

	u64 item = erlang_search(self, first + module->alias, count, 8, address) - module->alias;

	return low_bits(erlang_location(self, first), LINE_BITS) << 32 | erlang_location(self, item);
}

/* Returns the frame's word, or 0 if the address is in no function of a module. */
INLINE u64 erlang_name_frame(u64 self, u64 address)
{
	const struct jstack *walk = jstack_at(self);
	const struct erlang_module *module = &walk->erlang.module;

	if ((address < module->start || address >= module->end) && !erlang_find_module(self, address))
		return 0;

	u64 number = erlang_find_function(self, address);

	if (!number)
		return 0;

	u64 location = erlang_find_location(self, number - 1, address);
	u64 file = location ? peek(module->files + ((u32)location >> LINE_BITS) * 8ULL) : 0;
	u64 mfa = walk->erlang.function_start + module->alias + offsets_of(walk)->function_mfa;

	return language_frame(erlang_function(self, mfa, file, location >> 32), low_bits(location, LINE_BITS));
}

FUNCTION erlang_begin(u64 self)
{
	struct jstack *walk = jstack_at(self);

	if (!walk->trail.stops_at_jit)
		return false;

	const u64 *roots = runtime_at(walk->runtime)->roots;
	struct word_pair ranges =
		peek_pair(roots[ABI_ERLANG_RANGES] + peek_as(u32, roots[ABI_ERLANG_CODE_INDEX]) * (u64)RANGES_SIZE);

	walk->erlang = (struct erlang_walk){.ranges = ranges.words[0], .range_count = ranges.words[1]};
	walk->erlang.process = erlang_current_process(walk->runtime);
	walk->native_count -= walk->trail.is_at_jit;
	return walk->erlang.process != 0;
}

/* The JIT keeps the Erlang stack's pointer in the process during some calls to C, and in rbp during the others. The
 * code after the call tells which. */
FUNCTION erlang_saves_in_fp(u64 self, u64 address)
{
	u8 *code = (u8 *)jstack_at(self)->chunk;

	peek_bytes(code, CODE_SEARCHED, address);
#pragma clang loop unroll(disable)
	for (int i = 0; i < CODE_SEARCHED - 3; i++) {
		u32 start = *(u32 *)(code + i) & 0xffffff;

		if (start == SP_FROM_FP)
			return true;
		if (start == SP_FROM_PROCESS)
			break;
	}
	return false;
}

/* A function does not clear its new frame until its first call, so old return addresses may lie there. Returns the size
 * of the frame, if the latest change of rsp before the address has made one. */
FUNCTION erlang_new_frame_size(u64 self, u64 address)
{
	struct jstack *walk = jstack_at(self);
	u64 size = smaller(address - walk->erlang.function_start, CHUNK_SIZE);
	u8 *code = (u8 *)walk->chunk;

	peek_bytes(code, CHUNK_SIZE, address - CHUNK_SIZE);
#pragma clang loop unroll(disable)
	for (u64 back = 4; back <= CHUNK_SIZE; back++) {
		u32 bytes = *(u32 *)(code + CHUNK_SIZE - back);
		u64 limit = size;

		barrier_var(limit);
		if (back > limit || (bytes & 0xffffff) == ADD_TO_SP)
			break;
		if ((bytes & 0x87ffffff) == SUBTRACT_FROM_SP)
			return bytes >> 24;
	}
	return 0;
}

/* Finds the stack, and returns the address of the code that runs on top of it, or 0. */
FUNCTION erlang_find_stack(u64 self)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_erlang *offsets = offsets_of(walk);
	struct erlang_walk *erlang = &walk->erlang;
	u64 end = peek(erlang->process + offsets->process_stack_end);
	u64 room = peek(erlang->process + offsets->process_heap_size) * 8;
	u64 address = walk->trail.is_at_jit ? native_address(walk) : 0;

	erlang->end = end;
	erlang->next = peek(erlang->process + offsets->process_stack);
	if (erlang->landmarks & 1 << ABI_ERLANG_SCHEDULE)
		address = peek(erlang->process + offsets->process_next_instruction);
	else if (address && end - walk->trail.sp <= room)
		erlang->next = walk->trail.sp;
	else if (address && end - walk->trail.fp <= room && erlang_saves_in_fp(self, address + 1))
		erlang->next = walk->trail.fp;
	if (end - erlang->next > room)
		erlang->end = 0;
	return address;
}

/* Returns the next return address that is not the last one again, or 0 at the end of the chunk. */
FUNCTION erlang_next_return(u64 self)
{
	struct erlang_walk *erlang = &jstack_at(self)->erlang;
	const u64 *words = at_aligned(member_address(self, chunk) + erlang->chunk_next * 8);
	u64 left = erlang->chunk_end - erlang->chunk_next, last = erlang->last_return;

#pragma clang loop unroll(disable)
	for (u64 i = 0; i < CHUNK_SIZE / 8; i++) {
		u64 word = words[i], limit = left;
		u64 skip = (word & PRIMARY_MASK) | mask_if_at_most((word ^ last) >> 1, 0) | mask_if_at_most(word >> 1, 0);

		barrier_var(limit);
		barrier_var(skip);
		if (i >= limit)
			break;
		if (!skip) {
			erlang->chunk_next += i + 1;
			return erlang->last_return = word;
		}
	}
	erlang->chunk_next = erlang->chunk_end;
	return 0;
}

/* Returns an enum step. */
FUNCTION erlang_read_chunk(u64 self)
{
	struct jstack *walk = jstack_at(self);
	struct erlang_walk *erlang = &walk->erlang;

	if (erlang->next >= erlang->end)
		return erlang->end ? STEP_IS_LAST : STEP_IS_LOST;

	u64 left = erlang->end - erlang->next, size = smaller(left, CHUNK_SIZE);

	if ((erlang->scanned > MAX_SCANNED_WORDS || walk->steps > MAX_SCANNING_STEPS) && left > OUTER_WORDS * 8) {
		erlang->next = erlang->end - OUTER_WORDS * 8;
		erlang->last_return = 0;
		return jstack_add(self, language_frame(ABI_MARKER_SKIPPED, 0));
	}
	if (!peek_bytes(walk->chunk, at_most(size, CHUNK_SIZE), erlang->next))
		return STEP_IS_LOST;
	erlang->next += size;
	erlang->scanned += size / 8;
	erlang->chunk_next = 0;
	erlang->chunk_end = size / 8;
	return STEP_GOES_ON;
}

INLINE u64 erlang_pass_natives(u64 self)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_erlang *offsets = offsets_of(walk);
	struct erlang_walk *erlang = &walk->erlang;

	if (walk->native_next < walk->native_count) {
		/* With no symbol to tell it, a dirty scheduler is a thread that has come here without generated code. */
		if (!walk->trail.is_at_jit && walk->has_all_natives &&
		    walk->native_count - walk->native_next <= THREAD_START_FRAMES)
			erlang->landmarks |= 1 << ABI_ERLANG_DIRTY_MAIN;
		erlang->landmarks |= native_landmark(walk);
		if (!(erlang->landmarks & 1 << ABI_ERLANG_DIRTY_MAIN))
			return jstack_pass_native(self);
	} else if (!walk->trail.is_at_jit) {
		return STEP_IS_LOST;
	}
	erlang->phase = PHASE_TOP;
	if (peek_as(u32, erlang->process + offsets->process_state) & offsets->state_gc)
		return jstack_add(self, language_frame(ABI_MARKER_GC, 0));
	/* A NIF has no return address of its own. */
	if (erlang->landmarks & (1 << ABI_ERLANG_DIRTY_MAIN | 1 << ABI_ERLANG_CALL_NIF))
		return jstack_add(
			self, language_frame(erlang_function(self, peek(erlang->process + offsets->process_current), 0, 0), 0));
	return STEP_GOES_ON;
}

FUNCTION erlang_step(u64 self)
{
	struct jstack *walk = jstack_at(self);
	struct erlang_walk *erlang = &walk->erlang;
	bool is_top = erlang->phase == PHASE_TOP;
	u64 address;

	if (erlang->phase == PHASE_NATIVES)
		return erlang_pass_natives(self);
	if (is_top) {
		erlang->phase = PHASE_STACK;
		address = erlang_find_stack(self);
	} else if (erlang->chunk_next >= erlang->chunk_end) {
		return erlang_read_chunk(self);
	} else {
		address = erlang_next_return(self) - 1;
	}
	if ((s64)address <= 0)
		return STEP_GOES_ON;

	u64 word = memo_get(self, address);

	if (word == MEMO_MISS) {
		word = erlang_name_frame(self, address);
		memo_add(self, address, word);
		walk->steps += LOOKUP_STEPS;
	}
	if (is_top && word && erlang->function_start && !(erlang->landmarks & 1 << ABI_ERLANG_SCHEDULE)) {
		u64 size = erlang_new_frame_size(self, address);

		if (!(peek(erlang->next + size) & PRIMARY_MASK))
			erlang->next += size;
	}
	return word ? jstack_add(self, word) : STEP_GOES_ON;
}
