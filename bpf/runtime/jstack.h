/* What jstack() shares with the walker of each language.
 *
 * The native frames are found first. A walker then takes steps from the innermost frame outwards, and in each adds a
 * frame of its own or lets the next native one pass. It trusts nothing that it reads: jstack() bounds the steps. */
#pragma once

#include "unwind.h"

enum {
	LONGEST_CYCLE = 12, /* frames in one turn of a recursion that is collapsed */
	MEMO_SLOTS = 32,
	CHUNK_SIZE = 512,
	MAX_STEPS = 16384, /* in a walk. A step that does much work counts as several. */
	LOOKUP_STEPS = 16, /* to name a frame */
};

enum step {
	STEP_GOES_ON,
	STEP_IS_LAST,
	STEP_IS_LOST,
	STEP_IS_TOO_DEEP,
};

struct python_walk {
	u64 frame, cframe;
	u64 anchor; /* an address in the native frame that runs the next Python frames */
	bool has_anchor;
};

struct perl_walk {
	u64 stack, cop;
	s64 context;
	u32 after_loop; /* the index of the native frame after the last runops loop; 0 if there was none */
	bool may_catch; /* that frame may be docatch()'s */
	bool is_placed; /* the native frames inside the next Perl frames have passed */
};

/* The module of the latest frame. `lines`, `locations` and `files` are addresses in the JIT's writable mapping. */
struct erlang_module {
	u64 start, end, alias, function_count;
	u64 lines, first_item, locations, location_size, files; /* 0 if it has no lines */
};

struct erlang_walk {
	u64 process;
	u64 ranges, range_count; /* of all modules */
	struct erlang_module module;
	u64 next, end;      /* what is left of the process's stack */
	u64 last_return;    /* the latest return address found there */
	u64 function_start; /* of the latest function that was looked up */
	u32 scanned, chunk_next, chunk_end;
	u32 landmarks; /* a bit for each that has passed */
	u8 phase;
};

struct memo {
	u64 key, word;
};

/* It lies in the firing's frame, and its address is the `self` of the functions below. */
struct jstack {
	u64 to, limit, depth;
	u64 space, runtime, functions; /* places */
	u64 life;                      /* tells this process from every other */
	u64 natives;                   /* their address */
	u32 native_count, native_next;
	u32 steps, own_count, memo_count;
	u8 is_main_thread, wants_natives, has_all_natives, outcome;
	u8 runs[LONGEST_CYCLE + 2]; /* for each length of cycle, how many frames have repeated it */
	union {
		struct python_walk python;
		struct perl_walk perl;
		struct erlang_walk erlang;
	};
	struct memo memo[MEMO_SLOTS];
	u64 chunk[CHUNK_SIZE / 8 + 1];
	u64 draft_size;
	struct abi_function draft;
	char draft_parts[ABI_PART_COUNT * ABI_LONGEST_PART + 16];
	struct trail trail;
};
_Static_assert(sizeof(struct jstack) <= ABI_JSTACK_STATE_SIZE, "the code generator reserves too little");

#define member_address(self, member) ((self) + offsetof(struct jstack, member))

INLINE struct jstack *jstack_at(u64 self)
{
	return at_aligned(self);
}

INLINE u64 language_frame(u64 function, u64 line)
{
	return ABI_LANGUAGE_TAG << ABI_LANGUAGE_TAG_SHIFT | function << ABI_LINE_BITS | (line >> ABI_LINE_BITS ? 0 : line);
}

INLINE u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

/* The next native frame's instruction: for a return address, the call before it. */
INLINE u64 native_address(const struct jstack *walk)
{
	u64 word = word_at(walk->natives + walk->native_next * sizeof(u64));

	return word >> ABI_RETURN_TAG_SHIFT ? (word ^ ABI_RETURN_TAG << ABI_RETURN_TAG_SHIFT) - 1 : word;
}

/* A bit for each landmark that the next native frame is in. */
INLINE u64 native_landmark(const struct jstack *walk)
{
	const struct abi_runtime *runtime = runtime_at(walk->runtime);
	u64 address = native_address(walk), bits = 0;

#pragma unroll
	for (int i = 0; i < ABI_LANDMARK_COUNT; i++)
		bits |= 1 << i & mask_if_at_most(runtime->landmarks[i].start, address) &
		        ~mask_if_at_most(runtime->landmarks[i].start + runtime->landmarks[i].size, address);
	return bits;
}

/* A hint is a number that took long to find, kept from one firing to the next under a hash. It shares one word with
 * the hash's upper half, so no race can tear it. Gives 0 for none. */
INLINE u64 *hint_slot(const struct jstack *walk, u64 hash)
{
	return unwind_at(walk->functions + offsetof(struct abi_functions, hints) + hash % ABI_HINT_SLOTS * sizeof(u64));
}

INLINE u32 hint_get(const struct jstack *walk, u64 hash)
{
	u64 word = *(volatile u64 *)hint_slot(walk, hash);

	return (word ^ hash) >> 32 ? 0 : word;
}

INLINE void hint_set(const struct jstack *walk, u64 hash, u32 value)
{
	/* A rehearsal finds wrong ones where it misses a page. */
	if (!linked(ABI_IS_SNAPSHOT))
		*(volatile u64 *)hint_slot(walk, hash) = hash >> 32 << 32 | value;
}

/* jstack.c. Both return an enum step. */
u64 jstack_add(u64 self, u64 word);
u64 jstack_pass_native(u64 self);
/* The words of the last frames that this walk has named, so that a recursion costs few steps. */
#define MEMO_MISS (~0ULL)
u64 memo_get(u64 self, u64 key);

INLINE void memo_add(u64 self, u64 key, u64 word)
{
	u64 slot = member_address(self, memo) + jstack_at(self)->memo_count++ % MEMO_SLOTS * sizeof(struct memo);

	*(struct memo *)at(slot) = (struct memo){key, word};
}

/* functions.c. A draft gets its parts in order, and function_keep() then returns the function's place, or
 * ABI_MARKER_UNKNOWN. */
#define UP_TO_NUL (~0ULL)
u64 draft_add(u64 self, u64 part, u64 address, u64 size);
u64 function_keep(u64 self);

INLINE void draft_begin(struct jstack *walk, enum abi_function_kind kind)
{
	walk->draft = (struct abi_function){.kind = kind};
	walk->draft_size = 0;
}

/* The walkers. NAME_begin() returns whether the thread has any frames of the language, and NAME_step() an enum step. */
u64 erlang_begin(u64 self);
u64 erlang_step(u64 self);
u64 perl_begin(u64 self);
u64 perl_step(u64 self);
u64 python_begin(u64 self);
u64 python_step(u64 self);
