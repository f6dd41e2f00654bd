/* Building records and keys, and sending records and faults through the ring. The put functions append a value as
 * abi/record.h says, and return the new cursor; the code generator has left room for the largest. */
#include "runtime.h"

u64 probe_statement(u64 frame, u64 clause);

FUNCTION put_word(u64 cursor, u64 value)
{
	word_at(cursor) = value;
	return cursor + 8;
}

INLINE u64 append_string(u64 cursor, u64 string)
{
	return cursor + whole_words(string_copy(cursor, string, linked(ABI_STRSIZE)) + 1);
}

FUNCTION put_string(u64 cursor, u64 string)
{
	return append_string(cursor, string);
}

FUNCTION put_bytes(u64 cursor, u64 pointer, u64 size, u64 frame)
{
	word_at(cursor + whole_words(size)) = 0;
	word_at(cursor) = size;
	if (size)
		pointer_read(frame, cursor + 8, pointer, size);
	return cursor + 8 + whole_words(size);
}

FUNCTION clause_timestamp(u64 frame)
{
	struct abi_frame *state = frame_at(frame);

	if (!state->timestamp)
		state->timestamp = state->backdated ? state->backdated : bpf_ktime_get_ns();
	return state->timestamp;
}

INLINE void copy_names(const struct abi_frame *state, u64 *words)
{
	if (linked(ABI_HAS_SUBJECT)) {
		task_copy_name(words, field_of(state->subject, task_struct, group_leader));
		task_copy_name(words + 2, state->subject);
		return;
	}

	const struct task_struct *task = bpf_get_current_task_btf();
	const u64 *process = (const u64 *)task->group_leader->comm, *thread = (const u64 *)task->comm;

	words[0] = process[0];
	words[1] = process[1];
	words[2] = thread[0];
	words[3] = thread[1];
}

INLINE u64 append_names(struct abi_frame *state, struct abi_record *record, u64 cursor)
{
	const u64 odd = 0x9e3779b97f4a7c15;
	u64 *words = at(cursor), digest = record->timestamp >> 30 << 32 | record->tid;

	copy_names(state, words);
	digest = (((digest * odd + words[0]) * odd + words[1]) * odd + words[2]) * odd + words[3];
	state->record_names = digest;
	if (digest == state->sent_names)
		return cursor;
	record->flags |= ABI_RECORD_NAMES;
	return cursor + sizeof(struct abi_names);
}

FUNCTION record_begin(u64 frame, u64 clause)
{
	struct abi_frame *state = frame_at(frame);
	u64 start = frame + linked(ABI_FRAME_RECORD), cursor = start + sizeof(struct abi_record);
	struct abi_record *record = at(start);

	*record = (struct abi_record){
		.kind = ABI_RECORD_DATA,
		.flags = state->has_recorded ? ABI_RECORD_FOLLOWS : 0,
		.cpu = bpf_get_smp_processor_id(),
		.clause = clause,
		.probe = site_of(frame)->probe,
		.pid = state->pid,
		.tid = state->tid,
	};
	if (!linked(ABI_RECORD_CONTEXT))
		return cursor;
	record->timestamp = clause_timestamp(frame);
	cursor = append_names(state, record, cursor);
	if (state->entity.space & ABI_ENTITY_NUMBER) {
		record->flags |= ABI_RECORD_ENTITY_NUMBER;
		return put_word(cursor, state->entity.words[0]);
	}
	if (state->entity.space) {
		record->flags |= ABI_RECORD_ENTITY_TEXT;
		return append_string(cursor, frame + linked(ABI_FRAME_ENTITY_NAME));
	}
	return cursor;
}

/* Returns whether the ring was full. */
FUNCTION record_send(u64 frame, u64 cursor)
{
	struct abi_frame *state = frame_at(frame);
	u64 start = frame + linked(ABI_FRAME_RECORD);

	if (!ring_write(start, cursor - start))
		return true;
	state->has_recorded = true;
	/* A speculative record may never be read. */
	if (linked(ABI_RECORD_CONTEXT) && !state->speculation)
		state->sent_names = state->record_names;
	return false;
}

FUNCTION record_submit(u64 frame, u64 cursor, u64 holds_command)
{
	struct abi_record *record = at(frame + linked(ABI_FRAME_RECORD));

	record->speculation = frame_at(frame)->speculation;
	if (record_send(frame, cursor)) {
		count(ABI_DROP_RECORD);
		if (holds_command)
			count(ABI_DROP_COMMAND);
	}
	return 0;
}

FUNCTION fault_report(u64 frame, u64 line, u64 clause)
{
	struct abi_frame *state = frame_at(frame);
	u64 cursor = record_begin(frame, clause);

	((struct abi_record *)at(frame + linked(ABI_FRAME_RECORD)))->kind = ABI_RECORD_FAULT;
	*(struct abi_fault *)at(cursor) = (struct abi_fault){state->fault, line, state->fault_value};
	state->fault = 0;
	count(ABI_COUNT_FAULT);
	return record_send(frame, cursor + sizeof(struct abi_fault));
}

INLINE void switch_site(struct abi_frame *state, u64 site)
{
	state->site = site;
	state->clauses = ((const struct abi_site *)at(site))->clauses;
}

/* Reports the fault, and makes the frame ERROR's until error_leave(). */
FUNCTION error_enter(u64 frame, u64 line, u64 clause)
{
	struct abi_frame *state = frame_at(frame);
	u64 *extras = &state->registers[ABI_REGISTER_EXTRA];

	__builtin_memcpy(state->interrupted_extras, extras, sizeof(state->interrupted_extras));
	extras[0] = 0;
	extras[1] = site_of(frame)->probe;
	extras[2] = probe_statement(frame, clause);
	extras[3] = line;
	extras[4] = state->fault;
	extras[5] = state->fault_value;
	fault_report(frame, line, clause);
	state->interrupted_site = state->site;
	switch_site(state, control()->error_site);
	return 0;
}

FUNCTION error_leave(u64 frame)
{
	struct abi_frame *state = frame_at(frame);

	__builtin_memcpy(&state->registers[ABI_REGISTER_EXTRA], state->interrupted_extras,
	                 sizeof(state->interrupted_extras));
	switch_site(state, state->interrupted_site);
	return 0;
}

EXPORTS(records, EXPORT(put_bytes) HOT(record_submit) EXPORT(error_enter) EXPORT(error_leave) HOT(put_word)
                     HOT(put_string) HOT(clause_timestamp) HOT(record_begin) HOT(record_send))
