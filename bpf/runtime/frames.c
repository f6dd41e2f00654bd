/* The start and end of a firing: whether it counts, and the frame it works in. */
#include "runtime.h"

char LICENSE[] SEC("license") = "GPL";

u64 subject_has_just_left(u64 task, u64 pid);

struct claim {
	u64 index, frame;
};

/* A program can be preempted or sleep, so a frame belongs to a firing, not to a CPU. The CPU only says where to look.
 */
INLINE u64 try_frame(u64 index)
{
	u64 frame = linked(ABI_FRAMES) + index * linked(ABI_FRAME_SIZE);

	return __sync_lock_test_and_set(&frame_at(frame)->is_busy, 1) ? 0 : frame;
}

INLINE bool claim_next(struct claim *claim)
{
	if (claim->index == 0)
		return true;
	claim->frame = try_frame(--claim->index);
	return claim->frame != 0;
}
DEFINE_LOOP(claim_next, struct claim, 8)

FUNCTION frame_search(void)
{
	struct claim claim = {.index = linked(ABI_FRAME_COUNT)};

	claim_next_loop(&claim, linked(ABI_FRAME_COUNT));
	if (!claim.frame)
		count(ABI_DROP_FIRING);
	return claim.frame;
}

FUNCTION frame_claim(u64 site_address, u64 ids)
{
	u64 frame = try_frame(bpf_get_smp_processor_id() & (linked(ABI_FRAME_COUNT) - 1));

	if (!frame)
		frame = frame_search();
	if (!frame)
		return 0;

	struct abi_frame *state = frame_at(frame);
	struct abi_site *site = at(site_address);

	state->turn++;
	state->site = site_address;
	state->clauses = site->clauses;
	state->pid = ids >> 32;
	state->tid = ids;
	state->backdated = state->last_loaded = 0;
	state->must_stop = state->error_number = state->entity.space = 0;
	state->has_recorded = state->is_end = state->entity_has_ended = state->entity_fault = 0;
	if (linked(ABI_HAS_SUBJECT)) {
		state->subject = bpf_get_current_task();
		state->is_accepted = false;
	} else if (!site->has_fired) {
		site->has_fired = true;
	}
	return frame;
}

FUNCTION firing_end(u64 frame)
{
	store_release(&frame_at(frame)->is_busy, 0);
	return 0;
}

/* Newer kernels inline the helper that gives the task, but not the one that gives its ids. */
INLINE u64 current_ids(void)
{
	if (linked(ABI_NAMESPACE_LEVEL))
		return task_ids_in_namespace(bpf_get_current_task());

	const struct task_struct *task = bpf_get_current_task_btf();

	return (u64)task->tgid << 32 | (u32)task->pid;
}

INLINE bool is_in_scope(u32 pid)
{
	if (linked(ABI_ALL_PROCESSES))
		return pid != 0 || !linked(ABI_NAMESPACE_LEVEL);
	if (linked(ABI_CGROUP_ID) &&
	    bpf_get_current_ancestor_cgroup_id((int)linked(ABI_CGROUP_LEVEL)) == linked(ABI_CGROUP_ID))
		return true;
	return bpf_map_lookup_elem(linked_map(ABI_MAP_SCOPE), &pid) ||
	       (linked(ABI_HAS_SUBJECT) && subject_has_just_left(bpf_get_current_task(), pid));
}

FUNCTION firing_is_in_scope(void)
{
	return control()->is_running && is_in_scope(current_ids() >> 32);
}

/* The tracer may be stopped, or be waiting for its reader, when the time is up. */
INLINE bool is_past_deadline(void)
{
	u64 deadline = control()->deadline;

	return deadline && bpf_ktime_get_ns() >= deadline;
}

INLINE bool is_meant_for(const struct abi_site *site, u32 pid)
{
	return site->pid ? site->pid == pid : is_in_scope(pid);
}

/* All other code finds a site by its address, so this copies it into the frame. */
FUNCTION frame_claim_spilled(u64 number, u64 ids)
{
	u32 chunk_index = (u32)number / ABI_SITES_PER_CHUNK, index = (u32)number % ABI_SITES_PER_CHUNK;
	void *chunk = bpf_map_lookup_elem(linked_map(ABI_MAP_SITE_CHUNKS), &chunk_index);
	struct abi_site *spilled = chunk ? bpf_map_lookup_elem(chunk, &index) : NULL;

	if (!spilled || !is_meant_for(spilled, ids >> 32))
		return 0;

	u64 frame = frame_claim(linked(ABI_BLANK_SITE), ids);

	if (!frame)
		return 0;

	u32 address = frame + linked(ABI_FRAME_SITE);
	struct abi_frame *state = frame_at(frame);
	struct abi_site *site = at(address);

	spilled->has_fired = true;
	bpf_probe_read_kernel(site, linked(ABI_SPILLED_SITE_SIZE), spilled);
	site->names[ABI_NAME_FUNCTION] += address;
	site->names[ABI_NAME_NAME] += address;
	state->site = address;
	state->clauses = site->clauses;
	return frame;
}

/* The tracer stops, then waits for busy frames. This one may have been claimed after it looked. */
INLINE u64 unless_stopped(u64 frame)
{
	if (frame && !*(volatile u64 *)&control()->is_running) {
		firing_end(frame);
		return 0;
	}
	return frame;
}

/* Returns the frame, or 0 if the firing does not count. */
FUNCTION firing_begin(u64 cookie)
{
	if (!control()->is_running || !cookie || is_past_deadline())
		return 0;

	u64 ids = current_ids(), frame = 0;

	if (cookie >= ABI_SITE_SPILLED)
		frame = frame_claim_spilled(cookie, ids);
	else if (is_meant_for(at(cookie), ids >> 32))
		frame = frame_claim(cookie, ids);
	return unless_stopped(frame);
}

/* For an event whose subject is yet to be found: see subjects.c. */
FUNCTION firing_begin_anywhere(u64 site_address)
{
	return control()->is_running && !is_past_deadline() ? unless_stopped(frame_claim(site_address, 0)) : 0;
}

FUNCTION firing_begin_direct(u64 site_address, u64 is_end)
{
	u64 frame = frame_claim(site_address, current_ids());

	if (frame)
		frame_at(frame)->is_end = is_end;
	return frame;
}

FUNCTION firing_exit(u64 frame, u64 status)
{
	struct abi_frame *state = frame_at(frame);

	control()->is_running = false;
	control()->exit_status = status;
	__sync_lock_test_and_set(&control()->has_exited, true);
	state->must_stop = !state->is_end;
	return ring_wake();
}

FUNCTION firing_repeat(u64 clause)
{
	control()->wants_repeat = true;
	control()->repeated_clause = clause;
	return 0;
}

/* Whether that clause of END has had its turn, or must wait for one that repeats. */
FUNCTION firing_skips(u64 frame, u64 clause)
{
	return frame_at(frame)->is_end && (control()->wants_repeat || clause < control()->repeated_clause);
}

/* Generated functions borrow this one's type. */
FUNCTION generated_function(u64 frame, u64 second, u64 third)
{
	return frame + second + third;
}

EXPORTS(frames, HOT(firing_begin) EXPORT(firing_begin_direct) HOT(firing_end) EXPORT(firing_exit) EXPORT(firing_repeat)
                    EXPORT(firing_skips) EXPORT(firing_begin_anywhere) EXPORT(generated_function) HOT(frame_claim))
