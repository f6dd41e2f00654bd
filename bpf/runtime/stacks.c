/* Unwinding the firing thread's stack, by the tables of abi/unwind.h, and by frame pointers in code that has none. */
#include "unwind.h"

enum {
	LARGEST_FRAME = 1 << 20, /* a frame pointer further off than this is something else */
	LONGEST_WALK = 1024,
	PLT_ENTRY_SIZE = 16,
	PLT_PUSHED_FROM = 11,
	MAX_CHAINED_RETURNS = 4,
	LONGEST_INSTRUCTION = 15,
};

enum outcome {
	WALK_GOES_ON,
	WALK_IS_WHOLE,
	WALK_IS_LOST,
};

struct walk {
	u64 pc, sp, fp, link;
	u64 to; /* where the addresses go, or 0 */
	u64 space;
	u64 trail;                /* the address of a struct trail to fill, or 0 */
	u64 trampoline, diverted; /* see undivert() */
	u32 depth, limit;
	u8 word_size;
	u8 outcome;
	bool has_moved;  /* the thread's registers are no longer those of the frame */
	bool is_at_call; /* the program counter is a return address, and so belongs to the instruction before */
};

INLINE u64 current_layout(void)
{
	const struct task_struct *task = readable_task();
	const struct mm_struct *memory = BPF_CORE_READ(task, mm);

	return abi_layout(BPF_CORE_READ(memory, start_code), BPF_CORE_READ(memory, end_code),
	                  BPF_CORE_READ(memory, start_stack));
}

/* Asks the tracer to read the process's mappings. A request that another displaces is made again by the next firing. */
FUNCTION space_request(u64 pid, u64 layout, u64 is_urgent)
{
	struct abi_unwind *unwind = unwind_at(0);
	u64 *slot = unwind_at(offsetof(struct abi_unwind, requests) + pid % ABI_UNWIND_REQUESTS * sizeof(u64));
	u64 request = layout << 32 | pid;

	if (*slot == request && unwind->has_requests)
		return 0;
	*slot = request;
	__sync_lock_test_and_set(&unwind->has_requests, true);
	return is_urgent ? ring_wake() : 0;
}

INLINE u64 directory_entry(u64 directory, u64 key)
{
	return *(u32 *)at(linked(ABI_UNWIND) + directory + key % ABI_UNWIND_SLOTS * sizeof(u32));
}

/* Returns the place of the process's space, or 0. */
FUNCTION space_find(u64 pid)
{
	u64 layout = current_layout(), place = directory_entry(offsetof(struct abi_unwind, by_pid), pid);
	const struct abi_space *space = unwind_at(place);

	if (!layout)
		return 0;
	if (place && space->pid == pid && space->layout == layout)
		return place;
	space_request(pid, layout, true);
	place = directory_entry(offsetof(struct abi_unwind, by_layout), layout);
	space = unwind_at(place);
	return space->layout == layout ? place : 0;
}

/* The last of `count` sorted items whose key is at most `wanted`; else the first. Items are rows or ranges. */
FUNCTION unwind_search(u64 first, u64 count, u64 wanted, u64 item_size)
{
	u64 key_mask = item_size == sizeof(struct abi_row) ? 0xffffffff : ~0ULL >> 1;

#pragma clang loop unroll(disable)
	for (int i = 0; i < ABI_UNWIND_ROW_BITS && count > 1; i++) {
		u64 half = count / 2, key = word_at(linked(ABI_UNWIND) + first + half * item_size) & key_mask;

		first += half * item_size & mask_if_at_most(key, wanted);
		count -= half;
	}
	return first;
}

/* Returns the place of the rule, or 0. */
INLINE u64 rule_find(u64 range_place, u64 address)
{
	const struct abi_range *range = unwind_at(range_place);
	u64 offset = address - range->base;

	if (!range->row_count)
		return 0;

	const struct abi_row *row = unwind_at(unwind_search(range->rows, range->row_count, offset, sizeof(*row)));

	return row->offset <= offset ? row->rule : 0;
}

/* Gives 0 if it cannot be read. */
INLINE u64 stack_word(u64 address, u64 size)
{
	u64 word = 0;

	peek_bytes(&word, size == 4 ? 4 : 8, address);
	return word;
}

/* A return probe puts the kernel's trampoline in the place of a return address, and keeps the real ones in a list,
 * innermost first. A tail call adds an entry that stands for no frame. */
FUNCTION undivert(struct walk *walk)
{
	if (!walk || !walk->trampoline || walk->pc != walk->trampoline)
		return 0;

	const struct return_instance *entry = (const struct return_instance *)walk->diverted;

	for (int i = 0; i < MAX_CHAINED_RETURNS && BPF_CORE_READ(entry, chained); i++)
		entry = BPF_CORE_READ(entry, next);
	walk->pc = unsigned_return(BPF_CORE_READ(entry, orig_ret_vaddr), walk->trampoline);
	walk->diverted = (u64)BPF_CORE_READ(entry, next);
	return 0;
}

/* A JIT's code may keep its frames on a stack of its own, as Erlang's does. */
FUNCTION follow_frame_pointer(struct walk *walk, u64 may_change_stack)
{
	if (!walk)
		return WALK_IS_LOST;

	u64 fp = walk->fp, size = walk->word_size;

	if (!fp && walk->depth > 1)
		return WALK_IS_WHOLE;
	if (!may_change_stack && fp - walk->sp > LARGEST_FRAME)
		return WALK_IS_LOST;
	walk->pc = stack_word(fp + size, size);
	walk->fp = stack_word(fp, size);
	walk->sp = fp + 2 * size;
	walk->is_at_call = true;
	return WALK_GOES_ON;
}

FUNCTION follow_rule(struct walk *walk, u64 rule_place)
{
	const struct abi_rule *rule = unwind_at(rule_place);

	if (!walk || rule->kind == ABI_RULE_UNKNOWN)
		return WALK_IS_LOST;
	if (rule->kind == ABI_RULE_END)
		return WALK_IS_WHOLE;

	u64 size = walk->word_size, cfa = (rule->kind == ABI_RULE_FP ? walk->fp : walk->sp) + rule->cfa_offset;

	if (rule->kind == ABI_RULE_PLT && walk->pc % PLT_ENTRY_SIZE >= PLT_PUSHED_FROM)
		cfa += size;
	if (rule->flags & ABI_RULE_INDIRECT)
		cfa = stack_word(cfa, size) + rule->cfa_addend;

	u64 saved = rule->kind == ABI_RULE_SIGNAL ? walk->sp : cfa;

	walk->pc = rule->flags & ABI_RULE_RETURN_IN_LINK ? walk->link : stack_word(saved + rule->return_offset, size);
	if (rule->flags & ABI_RULE_RETURN_IN_REGISTER) {
		if (walk->has_moved)
			return WALK_IS_LOST;
		walk->pc = 0;
		bpf_probe_read_kernel(&walk->pc, size == 4 ? 4 : 8,
		                      (const char *)user_registers() + (rule->return_offset & 0xf8));
	}
	if (rule->kind == ABI_RULE_SIGNAL || (rule->flags & ABI_RULE_SAVES_FP))
		walk->fp = stack_word((rule->flags & ABI_RULE_FP_FROM_FP ? walk->fp : saved) + rule->fp_offset, size);
	walk->sp = cfa;
	walk->is_at_call = rule->kind != ABI_RULE_SIGNAL;
	return WALK_GOES_ON;
}

/* Notes where the latest frame starts. Returns whether the walk is to end with it. */
FUNCTION leave_trail(struct walk *walk, u64 is_generated)
{
	if (!walk)
		return false;

	struct trail *trail = at_aligned(walk->trail);

	word_at(walk->trail + sizeof(*trail) + (walk->depth - 1) * sizeof(u64)) = walk->sp;
	trail->is_at_jit = is_generated && trail->stops_at_jit;
	trail->sp = walk->sp;
	trail->fp = walk->fp;
	return trail->is_at_jit;
}

/* Records one frame, and moves to its caller. An address outside all code is taken for a wrong turn, and left out. */
FUNCTION walk_frame(struct walk *walk)
{
	if (!walk)
		return WALK_IS_LOST;

	u64 address = walk->pc - walk->is_at_call, range = range_find(walk->space, address);

	if (walk->depth == walk->limit || (walk->depth && !range))
		return WALK_IS_LOST;
	if (walk->to)
		word_at(walk->to + walk->depth * sizeof(u64)) =
			walk->pc | walk->is_at_call * (ABI_RETURN_TAG << ABI_RETURN_TAG_SHIFT);
	walk->depth++;

	u64 is_generated = range && !((const struct abi_range *)unwind_at(range))->rows;

	if (walk->trail && leave_trail(walk, is_generated))
		return WALK_IS_WHOLE;
	if (!range)
		return WALK_IS_LOST;

	u64 rule = rule_find(range, address);
	u64 outcome = rule ? follow_rule(walk, rule) : follow_frame_pointer(walk, is_generated);

	walk->pc = unsigned_return(walk->pc, walk->trampoline);
	walk->link = 0;
	walk->has_moved = true;
	undivert(walk);
	return outcome;
}

INLINE bool walk_step(struct walk *walk)
{
	walk->outcome = walk_frame(walk);
	return walk->outcome != WALK_GOES_ON;
}
DEFINE_LOOP(walk_step, struct walk, 32)

/* While a return probe fires, its own entry is still in the list, and the program counter is already the real one. */
FUNCTION walk_find_diversions(struct walk *walk)
{
	const struct task_struct *task = readable_task();
	const struct return_instance *entry = BPF_CORE_READ(task, utask, return_instances);

	if (!walk || !entry)
		return 0;
	for (int i = 0; i < MAX_CHAINED_RETURNS && BPF_CORE_READ(entry, orig_ret_vaddr) == walk->pc &&
	                BPF_CORE_READ(entry, stack) + walk->word_size * ABI_CALL_PUSHES == walk->sp;
	     i++)
		entry = BPF_CORE_READ(entry, next);
	walk->trampoline = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
	walk->diverted = (u64)entry;
	return 0;
}

/* A sample can find a thread in the page where the kernel steps a copy of a probed instruction. */
INLINE u64 original_address(u64 pc)
{
	const struct task_struct *task = readable_task();
	u64 copy = BPF_CORE_READ(task, utask, xol_vaddr);

	return copy && pc - copy <= LONGEST_INSTRUCTION ? pc - copy + BPF_CORE_READ(task, utask, vaddr) : pc;
}

/* Stores up to `limit` addresses at `to`, unless that is 0. Returns their number, and whether the stack is cut in the
 * bit above. A kernel thread has none. */
FUNCTION stack_walk(u64 frame, u64 to, u64 limit, u64 trail)
{
	const volatile u64 *registers = user_registers();
	u64 pid = frame_at(frame)->pid, layout = current_layout();
	struct walk walk = {
		.pc = registers[ABI_PC], .sp = registers[ABI_SP], .fp = registers[ABI_FP], .to = to, .limit = limit};

	if (!layout)
		return 0;
	if (linked(ABI_IS_SNAPSHOT) && !walk.sp)
		return 1ULL << 32;
	walk.pc = original_address(walk.pc);
	walk.trail = trail;
	walk.link = registers[ABI_LINK_REGISTER];
	walk.space = space_find(pid);
	walk.word_size = ((const struct abi_space *)unwind_at(walk.space))->word_size;

	bool has_left = site_of(frame)->jump.flags & ABI_JUMP_ENDS_FRAME;

	if (has_left) {
		walk.pc = bare_return_address(registers, walk.word_size);
		walk.sp += walk.word_size * (u64)ABI_CALL_PUSHES;
	}
	walk.is_at_call = has_left || (site_of(frame)->flags & ABI_SITE_HAS_RETURNED);
	walk_find_diversions(&walk);
	if (has_left) {
		walk.pc = unsigned_return(walk.pc, walk.trampoline);
		undivert(&walk);
	}
	walk_step_loop(&walk, LONGEST_WALK);
	/* The process may have loaded code since it was read. */
	if (walk.outcome == WALK_IS_LOST && walk.depth < limit)
		space_request(pid, layout, false);
	return walk.depth | (u64)(walk.outcome != WALK_IS_WHOLE) << 32;
}

FUNCTION stack_record(u64 frame, u64 to, u64 limit)
{
	u64 result = stack_walk(frame, to + sizeof(struct abi_stack), limit, 0);

	*(struct abi_stack *)at(to) = (struct abi_stack){frame_at(frame)->pid, result, result >> 32};
	return to;
}

FUNCTION stack_depth(u64 frame)
{
	return (u32)stack_walk(frame, 0, LONGEST_WALK, 0);
}

FUNCTION stack_caller(u64 frame, u64 room)
{
	return (u32)stack_walk(frame, room, 2, 0) == 2
	           ? word_at(room + sizeof(u64)) & ~(ABI_RETURN_TAG << ABI_RETURN_TAG_SHIFT)
	           : 0;
}

/* A variable that is not set gives address 0, which reads as a stack with no frames. */
FUNCTION put_stack(u64 cursor, u64 stack)
{
	u64 size = stack_size(stack);

	return memory_move(cursor, stack, size) + size;
}

/* The address is named later, so the tracer must learn the process while it lives. */
FUNCTION put_address(u64 cursor, u64 address, u64 frame)
{
	u64 pid = (s64)address < 0 ? 0 : frame_at(frame)->pid; /* the kernel's is the same in every process */

	if (pid && !is_about_another(frame))
		space_find(pid);
	word_at(cursor) = pid;
	word_at(cursor + sizeof(u64)) = address;
	return cursor + 2 * sizeof(u64);
}

/* A program's variable has its address only in the processes in which the tracer has looked it up, and their forks. */
FUNCTION layout_of_process(void)
{
	return current_layout();
}

FUNCTION fault_other_process(u64 frame)
{
	return fault(frame, ABI_FAULT_OTHER_PROCESS, 0);
}

EXPORTS(stacks, EXPORT(layout_of_process) EXPORT(fault_other_process) EXPORT(stack_record) EXPORT(stack_depth)
                    EXPORT(stack_caller) EXPORT(put_stack) EXPORT(put_address))
