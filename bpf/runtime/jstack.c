/* jstack(): the native frames with a language's among them, and with recursion collapsed. */
#include "jstack.h"

/* Two frames are alike if they are in one function of a language, or at one native address. */
INLINE u64 likeness(u64 word)
{
	u64 is_language = mask_if_at_most(word >> ABI_LANGUAGE_TAG_SHIFT ^ ABI_LANGUAGE_TAG, 0);

	return word >> (ABI_LINE_BITS & is_language);
}

/* It searches all slots. With a slot for each hash, two frames of a cycle could keep pushing each other out. */
FUNCTION memo_get(u64 self, u64 key)
{
	const struct jstack *walk = jstack_at(self);
	u64 count = walk->memo_count;

#pragma clang loop unroll(disable)
	for (u64 i = 0; i < MEMO_SLOTS && i < count; i++)
		if (walk->memo[i].key == key)
			return walk->memo[i].word;
	return MEMO_MISS;
}

/* When the frame completes a second turn of a cycle, that turn is taken back. So the innermost turn stays. */
FUNCTION jstack_add(u64 self, u64 word)
{
	struct jstack *walk = jstack_at(self);
	u64 depth = walk->depth, end = walk->to + depth * sizeof(u64), like = likeness(word);

	walk->own_count += like != word;
#pragma clang loop unroll(disable)
	for (u64 length = 1; length <= LONGEST_CYCLE; length++) {
		if (length > depth)
			break;

		u64 difference = likeness(word_at(end - length * sizeof(u64))) ^ like;
		u8 run = (walk->runs[length] + 1) & mask_if_at_most(difference >> 1 | (difference & 1), 0);

		if (run == length) {
			walk->depth = depth + 1 - length;
			__builtin_memset(walk->runs, 0, sizeof(walk->runs));
			return STEP_GOES_ON;
		}
		walk->runs[length] = run;
	}
	if (depth >= walk->limit)
		return STEP_IS_TOO_DEEP;
	word_at(end) = word;
	walk->depth++;
	return STEP_GOES_ON;
}

FUNCTION jstack_pass_native(u64 self)
{
	struct jstack *walk = jstack_at(self);
	u64 word = word_at(walk->natives + walk->native_next++ * sizeof(u64));

	return walk->wants_natives ? jstack_add(self, word) : STEP_GOES_ON;
}

/* Each of these takes up to 32 steps, and returns the enum step of the last. */
#define DEFINE_STEPS(language)                                                                                  \
	FUNCTION language##_steps(u64 self)                                                                         \
	{                                                                                                           \
		struct jstack *walk = jstack_at(self);                                                                  \
		u64 outcome = STEP_GOES_ON;                                                                             \
		_Pragma("clang loop unroll(disable)") for (int i = 0; i < 32 && outcome == STEP_GOES_ON; i++) outcome = \
			++walk->steps > MAX_STEPS ? STEP_IS_LOST : language##_step(self);                                   \
		return walk->outcome = outcome;                                                                         \
	}                                                                                                           \
	INLINE void language##_walk(u64 self)                                                                       \
	{                                                                                                           \
		for (u64 left = MAX_STEPS / 32; left > 0 && !language##_steps(self); left--)                            \
			barrier_var(left);                                                                                  \
	}

INLINE u64 rest_step(u64 self)
{
	const struct jstack *walk = jstack_at(self);

	return walk->native_next < walk->native_count ? jstack_pass_native(self) : STEP_IS_LAST;
}

DEFINE_STEPS(erlang)
DEFINE_STEPS(perl)
DEFINE_STEPS(python)
DEFINE_STEPS(rest)

/* Returns whether there is a walk to make. */
FUNCTION jstack_prepare(u64 frame, u64 self, u64 to, u64 limit, u64 flags)
{
	struct jstack *walk = jstack_at(self);
	const struct task_struct *task = readable_task(), *leader = BPF_CORE_READ(task, group_leader);

	walk->space = space_find(frame_at(frame)->pid);
	walk->runtime = runtime_find(walk->space);
	walk->functions = ((const struct abi_unwind *)unwind_at(0))->functions;
	if (!walk->runtime || !walk->functions)
		return false;
	walk->to = to + sizeof(struct abi_stack);
	walk->limit = limit;
	walk->life = mix(mix(BPF_CORE_READ(leader, start_time), BPF_CORE_READ(leader, self_exec_id)), frame_at(frame)->pid);
	walk->is_main_thread = task == leader;
	walk->depth = walk->native_next = walk->steps = walk->own_count = walk->memo_count = 0;
	walk->wants_natives = flags & ABI_JSTACK_NATIVE;
	walk->outcome = STEP_IS_LAST;
	walk->trail.stops_at_jit = runtime_at(walk->runtime)->roots[ABI_ERLANG_RANGES];
	walk->trail.is_at_jit = false;
	__builtin_memset(walk->runs, 0, sizeof(walk->runs));
	return true;
}

FUNCTION jstack_finish(u64 frame, u64 to, u64 depth, u64 outcome, u64 flags)
{
	u64 place = ((const struct abi_unwind *)unwind_at(0))->functions;
	struct abi_functions *functions = unwind_at(place);

	*(struct abi_stack *)at(to) = (struct abi_stack){frame_at(frame)->pid, depth, outcome != STEP_IS_LAST};
	if (!place || !(flags & ABI_JSTACK_COUNTED))
		return to;
	__sync_fetch_and_add(&functions->stack_count, 1);
	if (outcome == STEP_IS_TOO_DEEP)
		__sync_fetch_and_add(&functions->too_deep_count, 1);
	else if (outcome != STEP_IS_LAST)
		__sync_fetch_and_add(&functions->lost_count, 1);
	return to;
}

INLINE u64 native_outcome(u64 result, u64 limit)
{
	return !(result >> 32) ? STEP_IS_LAST : (u32)result == limit ? STEP_IS_TOO_DEEP : STEP_IS_LOST;
}

/* `limits` has the most frames to record in its lower half, and the room for native frames in its upper. */
FUNCTION jstack_record(u64 frame, u64 to, u64 limits, u64 self, u64 flags)
{
	if (!jstack_prepare(frame, self, to, (u32)limits, flags)) {
		u64 result = stack_walk(frame, to + sizeof(struct abi_stack), (u32)limits, 0);

		return jstack_finish(frame, to, (u32)result, native_outcome(result, (u32)limits), flags);
	}

	struct jstack *walk = jstack_at(self);
	u64 room = limits >> 32, natives = self + ABI_JSTACK_STATE_SIZE + room * sizeof(u64);
	u64 result = stack_walk(frame, natives, room, member_address(self, trail));
	u64 language = runtime_at(walk->runtime)->language;

	walk->natives = natives;
	walk->native_count = (u32)result;
	walk->has_all_natives = !(result >> 32);
	if (language == ABI_LANGUAGE_ERLANG && erlang_begin(self))
		erlang_walk(self);
	else if (language == ABI_LANGUAGE_PERL && perl_begin(self))
		perl_walk(self);
	else if (language == ABI_LANGUAGE_PYTHON && python_begin(self))
		python_walk(self);

	/* A thread that is outside the language's code has only native frames to show. */
	if (!walk->own_count && !walk->wants_natives) {
		walk->wants_natives = true;
		walk->native_next = 0;
	}

	u64 outcome = walk->outcome;

	if (outcome != STEP_IS_TOO_DEEP && walk->wants_natives) {
		walk->steps = 0;
		rest_walk(self);
		if (outcome == STEP_IS_LAST)
			outcome = walk->outcome == STEP_IS_LAST ? native_outcome(result, room) : walk->outcome;
	}
	return jstack_finish(frame, to, walk->depth, outcome, flags);
}

EXPORTS(jstack, EXPORT(jstack_record))
