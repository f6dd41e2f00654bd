/* Deciding whether a site on a return or a jump instruction fires; see abi/jump.h. */
#include "goroutine.h"

#include <bpf/bpf_core_read.h>

enum {
	MAX_URETPROBE_DEPTH = 64 /* the kernel's */
};

u64 registers_load(u64 frame);

INLINE u64 word_size(const struct abi_jump *jump)
{
	return jump->flags & ABI_JUMP_NARROW_WORDS ? 4 : 8;
}

INLINE bool jump_leaves_function(u64 frame)
{
	struct abi_frame *state = frame_at(frame);
	const struct abi_jump *jump = &site_of(frame)->jump;
	u64 target = state->registers[at_most(jump->test.base, ABI_REGISTER_ZERO)] + jump->test.value +
	             (state->registers[at_most(jump->test.index, ABI_REGISTER_ZERO)] << (jump->test.scale & 3));

	if (jump->flags & ABI_JUMP_NARROW_WORDS)
		target = (u32)target;
	if (jump->test.kind == ABI_TEST_TARGET_IN_MEMORY) {
		state->word = state->fault = 0;
		user_read(frame, frame + offsetof(struct abi_frame, word), target, word_size(jump));
		target = state->word;
		if (state->fault) {
			state->fault = 0;
			count(ABI_DROP_RETURN);
			return false;
		}
	}
	target -= state->registers[ABI_PC];
	return target - jump->parts[0].start >= jump->parts[0].size && target - jump->parts[1].start >= jump->parts[1].size;
}

FUNCTION jump_is_taken(u64 frame)
{
	const struct abi_test *test = &site_of(frame)->jump.test;

	if (test->kind == ABI_TEST_FLAGS)
		return test->value >> condition_flags(user_registers()) & 1;
	registers_load(frame);
	if (test->kind >= ABI_TEST_TARGET)
		return jump_leaves_function(frame);
	return !(frame_at(frame)->registers[at_most(test->base, ABI_REGISTER_ZERO)] & test->value) ==
	       (test->kind == ABI_TEST_ZERO);
}

/* Leaves or takes the call's note, and returns whether the site fires. */
FUNCTION jump_use_note(u64 frame)
{
	struct abi_frame *state = frame_at(frame);
	const struct abi_site *site = site_of(frame);
	u64 flags = site->jump.flags;
	struct abi_note_key key = {state->pid, site->probe, site->jump.function, 0, user_registers()[ABI_SP]};
	struct abi_note note = {bare_return_address(user_registers(), word_size(&site->jump)), site->jump.offset};

	if (flags & ABI_JUMP_STACK_MOVES) {
		struct goroutine goroutine = goroutine_current();

		key.goroutine = goroutine.address;
		key.stack -= goroutine.stack_top;
	}
	if (flags & ABI_JUMP_LEAVES_NOTE) {
		if ((int)bpf_map_update_elem(linked_map(ABI_MAP_NOTES), &key, &note, BPF_ANY))
			count(ABI_DROP_RETURN);
		return false;
	}

	const struct abi_note *found = bpf_map_lookup_elem(linked_map(ABI_MAP_NOTES), &key);

	if (!found)
		return !(flags & ABI_JUMP_NEEDS_NOTE);

	/* A uretprobe on the callee has put the kernel's trampoline in the place of the return address. */
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	bool is_same_call = found->return_address == note.return_address ||
	                    BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr) == note.return_address;

	state->registers[ABI_REGISTER_EXTRA] = found->offset;
	bpf_map_delete_elem(linked_map(ABI_MAP_NOTES), &key);
	return !(flags & (is_same_call ? ABI_JUMP_NEEDS_NO_NOTE : ABI_JUMP_NEEDS_NOTE));
}

FUNCTION jump_decide(u64 frame)
{
	const struct abi_jump *jump = &site_of(frame)->jump;
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();

	if (jump->flags & ABI_JUMP_COUNTS_LOST) {
		if (BPF_CORE_READ(task, utask, depth) >= MAX_URETPROBE_DEPTH)
			count(ABI_DROP_RETURN);
		return false;
	}
	if (jump->test.kind != ABI_TEST_ALWAYS && !jump_is_taken(frame))
		return false;
	return !(jump->flags & (ABI_JUMP_LEAVES_NOTE | ABI_JUMP_TAKES_NOTE)) || jump_use_note(frame);
}

/* Returns whether the site's clauses are to run. */
FUNCTION jump_filter(u64 frame)
{
	return !site_of(frame)->jump.flags || jump_decide(frame);
}

/* ucallframe: where the call's return address lies. Go moves its stacks, so there it is measured from the top. */
FUNCTION call_frame(u64 frame)
{
	u64 flags = site_of(frame)->flags, place = user_registers()[ABI_SP];

	if (flags & ABI_SITE_HAS_RETURNED)
		place -= (flags & ABI_SITE_NARROW_WORDS ? 4 : 8) * (u64)ABI_CALL_PUSHES;
	return flags & ABI_SITE_IN_GO ? place - goroutine_current().stack_top : place;
}

EXPORTS(jumps, HOT(jump_filter) EXPORT(call_frame))
