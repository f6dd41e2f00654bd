/* The processes of an Erlang VM: which one a thread is running, and what each is called. It needs no probe. */
#include "erlang.h"

u64 entity_adopt(u64 frame, u64 size, u64 provider_space);
u64 entity_name(u64 frame, u64 to);

enum {
	SEARCHED_STACK_WORDS = 96,
	MAX_DICTIONARY_STEPS = 512,
	ELIXIR_PREFIX_SIZE = 7,
};

#define ELIXIR_PREFIX 0x2e726978696c45ULL        /* "Elixir." */
#define INITIAL_CALL_START 0x6c616974696e6924ULL /* "$initial" */
#define INITIAL_CALL_END 0x6c6c61635f6c6169ULL   /* "ial_call" */

/* Returns the place of the process's struct abi_runtime if it is an Erlang VM, or 0. */
INLINE u64 erlang_runtime(u64 frame)
{
	u64 place =
		is_about_another(frame) && !linked(ABI_IS_SNAPSHOT) ? 0 : runtime_find(space_find(frame_at(frame)->pid));

	return place && runtime_at(place)->language == ABI_LANGUAGE_ERLANG ? place : 0;
}

/* While a match specification runs, the scheduler names a stand-in. The real process is an argument of the BIF, and so
 * lies on the C stack, which starts below the scheduler's registers. No other has this scheduler. */
FUNCTION erlang_process_behind_match(u64 runtime, u64 scheduler, u64 stand_in)
{
	const struct abi_erlang *offsets = &runtime_at(runtime)->erlang;
	u64 stack = peek(scheduler + offsets->scheduler_registers);

#pragma clang loop unroll(disable)
	for (int i = 1; i <= SEARCHED_STACK_WORDS; i++) {
		u64 process = peek(stack - i * 8);
		u64 differs = (peek(process + offsets->process_scheduler) ^ scheduler) |
		              (low_bits(peek(process), IMMEDIATE_BITS) ^ TAG_PID) | mask_if_at_most(process ^ stand_in, 0);

		barrier_var(differs);
		if (!differs)
			return process;
	}
	return 0;
}

/* A scheduler keeps its ErtsSchedulerData under a pthread key that has no symbol, but the struct names its thread. */
FUNCTION erlang_current_scheduler(u64 place)
{
	const struct abi_runtime *runtime = runtime_at(place);
	u64 block = thread_key_block(runtime, 0), thread = thread_pointer();

#pragma clang loop unroll(disable)
	for (int key = 0; block && key < KEYS_PER_BLOCK; key++) {
		u64 value = thread_key_value(block, key);

		if (value && peek(value + runtime->erlang.scheduler_thread) == thread)
			return value;
	}
	return 0;
}

FUNCTION erlang_current_process(u64 runtime)
{
	const struct abi_erlang *offsets = &runtime_at(runtime)->erlang;
	u64 scheduler = erlang_current_scheduler(runtime);
	u64 process = scheduler ? peek(scheduler + offsets->scheduler_process) : 0;

	if (process && process == peek(scheduler + offsets->scheduler_match_process))
		return erlang_process_behind_match(runtime, scheduler, process);
	return process && low_bits(peek(process), IMMEDIATE_BITS) == TAG_PID ? process : 0;
}

#define table_field(runtime, name) \
	((u64)peek_as(u32, (runtime)->roots[ABI_ERLANG_PROCESSES] + (runtime)->erlang.table_##name))

/* The serial and number of a pid, as one integer: erts_ptab_id2data(). */
FUNCTION erlang_pid_data(u64 place, u64 pid)
{
	const struct abi_runtime *runtime = runtime_at(place);
	u64 bits = pid >> IMMEDIATE_BITS;

	if (runtime->erlang.pid_has_index)
		return (u32)pid >> IMMEDIATE_BITS;
	return (bits & ~table_field(runtime, mask)) |
	       (bits >> table_field(runtime, line_shift) & table_field(runtime, line_mask)) |
	       (bits & table_field(runtime, index_mask)) << table_field(runtime, index_shift);
}

/* Makes the thread's process the firing's entity, under the text that the VM's own probes give it. */
FUNCTION erlang_entity_begin(u64 frame)
{
	u64 runtime = erlang_runtime(frame);
	u64 process = runtime ? erlang_current_process(runtime) : 0, name = frame + linked(ABI_FRAME_ENTITY_NAME);

	if (!process)
		return 0;

	u64 data = erlang_pid_data(runtime, peek(process)), number_bits = runtime_at(runtime)->erlang.pid_number_bits;

	word_at(name) = '<' | '0' << 8 | '.' << 16;

	u64 end = number_append(name + 3, low_bits(data, number_bits), 10);

	byte_at(end) = '.';
	end = number_append(end + 1, data >> number_bits, 10);
	byte_at(end) = '>';
	word_at(end + 1) = 0;
	return entity_adopt(frame, whole_words(end + 2 - name), runtime_at(runtime)->entity_space);
}

/* Reads the digits at an address. Returns their value, below their count in the top byte. */
FUNCTION erlang_read_number(u64 address)
{
	const u8 *digits = at(address);
	u64 value = 0, count = 0;

#pragma clang loop unroll(disable)
	for (; count < 11 && (u8)(digits[count] - '0') <= 9; count++)
		value = value * 10 + digits[count] - '0';
	return count << 56 | value;
}

/* The living Process whose pid has this text, or 0. */
FUNCTION erlang_process_of(u64 place, u64 text)
{
	const struct abi_runtime *runtime = runtime_at(place);

	if (!place || low_bits(word_at(text), 24) != ('<' | '0' << 8 | '.' << 16))
		return 0;

	u64 number = erlang_read_number(text + 3), serial = erlang_read_number(text + 4 + (number >> 56));
	u64 data = low_bits(serial, 56) << runtime->erlang.pid_number_bits | low_bits(number, 56);
	u64 index = ((data & table_field(runtime, line_mask)) << table_field(runtime, line_shift)) +
	            (data >> table_field(runtime, index_shift) & table_field(runtime, index_mask));
	u64 process = peek(peek(runtime->roots[ABI_ERLANG_PROCESSES] + runtime->erlang.table_slots) + index * 8);
	u64 pid = peek(process);

	return low_bits(pid, IMMEDIATE_BITS) == TAG_PID && erlang_pid_data(place, pid) == data ? process : 0;
}

struct dictionary_search {
	u64 runtime, slot, end;
	u64 list; /* the rest of the last slot's entries */
	u64 value;
};

/* Looks at one entry. A slot holds nothing, a tuple {Key, Value}, or a list of those. */
FUNCTION erlang_next_entry(struct dictionary_search *search)
{
	if (!search)
		return true;

	u64 entry = search->list;

	if ((entry & PRIMARY_MASK) != PRIMARY_LIST) {
		if (search->slot >= search->end)
			return true;
		entry = peek(search->slot);
		search->slot += 8;
	}
	if ((entry & PRIMARY_MASK) == PRIMARY_LIST) {
		search->list = peek(pointer_in(entry) + 8);
		entry = peek(pointer_in(entry));
	}
	if ((entry & PRIMARY_MASK) != PRIMARY_BOXED)
		return false;

	u64 key = atom_text(runtime_at(search->runtime), peek(pointer_in(entry) + 8));

	if (text_length(key) != 13 || peek(text_address(key)) != INITIAL_CALL_START ||
	    peek(text_address(key) + 5) != INITIAL_CALL_END)
		return false;
	search->value = peek(pointer_in(entry) + 16);
	return true;
}
DEFINE_LOOP(erlang_next_entry, struct dictionary_search, 32)

/* The address of the elements of the {M, F, A} that proc_lib keeps under '$initial_call', or 0. */
FUNCTION erlang_initial_call(u64 runtime, u64 process)
{
	const struct abi_erlang *offsets = &runtime_at(runtime)->erlang;
	u64 dictionary = peek(process + offsets->process_dictionary), slots = dictionary + offsets->dictionary_slots;
	struct dictionary_search search = {
		.runtime = runtime,
		.slot = slots,
		.end = slots + peek_as(u32, dictionary + offsets->dictionary_used) * 8ULL,
	};

	erlang_next_entry_loop(&search, MAX_DICTIONARY_STEPS);
	if ((search.value & PRIMARY_MASK) != PRIMARY_BOXED || peek(pointer_in(search.value)) != 3 << HEADER_BITS)
		return 0;
	return pointer_in(search.value) + 8;
}

/* Appends an atom's text to the string that starts at `start`, as far as strsize allows, and leaves out Elixir's
 * prefix. Returns the new end, with the top bit set if there was that prefix; or 0. */
FUNCTION erlang_append_atom(u64 runtime, u64 start, u64 end, u64 atom)
{
	u64 text = atom_text(runtime_at(runtime), atom), address = text_address(text), length = text_length(text);
	u64 is_elixir = length > ELIXIR_PREFIX_SIZE && low_bits(peek(address), 56) == ELIXIR_PREFIX;
	u64 limit = start + linked(ABI_STRSIZE), size;

	end = smaller(end, limit);
	size = smaller(length - is_elixir * ELIXIR_PREFIX_SIZE, limit - end);
	if (!text || !peek_bytes(at(end), span(size), address + is_elixir * ELIXIR_PREFIX_SIZE))
		return 0;
	byte_at(end + size) = 0;
	return is_elixir << 63 | (end + size);
}

/* Returns whether the process has been named. */
FUNCTION erlang_name_process(u64 runtime, u64 process, u64 to)
{
	const struct abi_erlang *offsets = &runtime_at(runtime)->erlang;
	u64 registration = peek(process + offsets->process_registration);

	if (registration && erlang_append_atom(runtime, to, to, peek(registration + offsets->registration_name)))
		return true;

	u64 recorded = erlang_initial_call(runtime, process);
	struct mfa call;

	peek_bytes(&call, sizeof(call), recorded ? recorded : process + offsets->process_initial);

	u64 end = erlang_append_atom(runtime, to, to, call.module);

	if (!end)
		return false;
	byte_at((u32)end) = end >> 63 ? '.' : ':';
	end = (u32)erlang_append_atom(runtime, to, (u32)end + 1, call.function);
	if (!end)
		return false;
	byte_at(end) = '/';
	number_append(end + 1, (u8)(recorded ? call.arity >> IMMEDIATE_BITS : call.arity), 10);
	byte_at(to + linked(ABI_STRSIZE)) = 0;
	return true;
}

/* entitynameof(): an entity that has no better name goes by its key. */
FUNCTION entity_given_name_of(u64 frame, u64 to, u64 key)
{
	u64 runtime = erlang_runtime(frame), process = erlang_process_of(runtime, key);

	return process && erlang_name_process(runtime, process, to) ? to : key;
}

/* entityname. The key is read from the frame, where strsize has not cut it. */
FUNCTION entity_given_name(u64 frame, u64 to)
{
	u64 space = frame_at(frame)->entity.space, runtime = space & ABI_ENTITY_TEXT ? erlang_runtime(frame) : 0;
	u64 process = erlang_process_of(runtime, frame + linked(ABI_FRAME_ENTITY_NAME));

	return process && erlang_name_process(runtime, process, to) ? to : entity_name(frame, to);
}

/* mailboxlen if `wants_mailbox`, else ingc. Both are faults unless the entity is a living Erlang process. */
FUNCTION erlang_entity_state(u64 frame, u64 wants_mailbox)
{
	u64 runtime = frame_at(frame)->entity.space & ABI_ENTITY_TEXT ? erlang_runtime(frame) : 0;
	u64 process = erlang_process_of(runtime, frame + linked(ABI_FRAME_ENTITY_NAME)), length = 0;
	const struct abi_erlang *offsets = &runtime_at(runtime)->erlang;

	if (!process)
		return fault(frame, ABI_FAULT_ILLEGAL_OPERATION, 0);
	if (!wants_mailbox)
		return (peek_as(u32, process + offsets->process_state) & offsets->state_gc) != 0;
#pragma unroll
	for (int i = 0; i < 3; i++)
		length += offsets->process_queues[i] ? peek(process + offsets->process_queues[i]) : 0;
	return length;
}

EXPORTS(erlang_processes,
        EXPORT(erlang_entity_begin) EXPORT(entity_given_name) EXPORT(entity_given_name_of) EXPORT(erlang_entity_state))
