/* What the files of the in-kernel runtime share: access to memory, bounded loops, and each other's functions.
 *
 * Every function that is not inlined is global, so the verifier checks it once, knowing nothing of its arguments.
 * Calls nest eight deep at most, and generated code takes three of those, so a chain here may be five long. It may
 * take 416 bytes of stack, and older kernels round each function's up to a multiple of 32.
 * A function that takes a frame reports a fault there; its result then means nothing. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "abi/memory.h"
#include "abi/snapshot.h"
#include "vmlinux.h"

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#define INLINE static __always_inline
/* Older kernels allow a chain of eight calls, and an ERROR clause is the third. So what a clause calls may go five
 * deep. */
#define FUNCTION __noinline u64

/* A never-attached program that calls the file's functions, so that libbpf relocates them for the loader to take.
 * The loaded programs borrow the type of one of these, so kernel profiles show them under its name. */
#define EXPORTS(file, calls)                                                 \
	SEC("export") int sdttrace_##file(void *context __attribute__((unused))) \
	{                                                                        \
		asm volatile(calls ::: "r0", "r1", "r2", "r3", "r4", "r5");          \
		return 0;                                                            \
	}
#define EXPORT(function) "call " #function ";"
/* One that a usual firing runs, which the loader may put in place of its calls. It must hold no long loop,
 * and pass no callback to a helper. */
#define HOT(function) "r0 = 1;" EXPORT(function)

#define linked(symbol)                                                          \
	({                                                                          \
		u64 linked_value;                                                       \
		asm("%0 = %1 ll" : "=r"(linked_value) : "i"(ABI_LINK_MARK + (symbol))); \
		linked_value;                                                           \
	})
#define linked_map(symbol) ((void *)linked(symbol))

#define forget_memory() asm volatile("" ::: "memory")

#include "machine.h"

/* Shows the verifier a bound that always holds. The other branch leaves the function, so paths do not multiply. */
INLINE u64 at_most(u64 value, u64 limit)
{
	asm volatile("if %0 <= %1 goto +2; r0 = %2; exit" : "+r"(value) : "r"(limit), "i"(ABI_OUT_OF_BOUNDS));
	return value;
}

/* The same, rounded down to a multiple of `alignment`, for atomic operations, which the verifier wants to see aligned.
 * The rounding must follow at once. When the verifier of Linux 6.12 learns a bound of `value + N`, it forgets the
 * unsigned ones of `value`, and an AND has no others to go by. */
INLINE u64 at_most_aligned(u64 value, u64 limit, s64 alignment)
{
	asm volatile("if %0 <= %1 goto +2; r0 = %2; exit; %0 &= %3"
	             : "+r"(value)
	             : "r"(limit), "i"(ABI_OUT_OF_BOUNDS), "i"(-alignment));
	return value;
}

INLINE void *at(u64 address)
{
	return (char *)linked_map(ABI_MAP_MEMORY) + at_most(address, linked(ABI_MEMORY_LIMIT));
}

INLINE void *at_aligned(u64 address)
{
	return (char *)linked_map(ABI_MAP_MEMORY) + at_most_aligned(address, linked(ABI_MEMORY_LIMIT), sizeof(u64));
}

INLINE u32 *at_aligned32(u64 address)
{
	return (u32 *)((char *)linked_map(ABI_MAP_MEMORY) +
	               at_most_aligned(address, linked(ABI_MEMORY_LIMIT), sizeof(u32)));
}

INLINE u64 span(u64 size)
{
	return at_most(size, linked(ABI_LARGEST_SPAN));
}

#define byte_at(address) (*(u8 *)at(address))
#define word_at(address) (*(u64 *)at(address))

INLINE struct abi_frame *frame_at(u64 frame)
{
	return at_aligned(frame);
}

INLINE struct abi_site *site_of(u64 frame)
{
	return at(frame_at(frame)->site);
}

INLINE struct abi_control *control(void)
{
	return (struct abi_control *)((char *)linked_map(ABI_MAP_MEMORY) + ABI_CONTROL_ADDRESS);
}

INLINE void count(enum abi_counter counter)
{
	__sync_fetch_and_add(&control()->counters[counter], 1);
}

INLINE u64 fault(u64 frame, enum abi_fault_kind kind, u64 value)
{
	struct abi_frame *state = frame_at(frame);

	state->fault = kind;
	state->fault_value = value;
	return 0;
}

INLINE u64 smaller(u64 left, u64 right)
{
	return left < right ? left : right;
}

INLINE u64 whole_words(u64 size)
{
	return (size + 7) & ~7ULL;
}

#define EACH_BYTE 0x0101010101010101ULL

/* Ones in the bytes of a word that come before its first NUL. Both supported machines are little-endian. */
INLINE u64 before_nul(u64 word)
{
	u64 nuls = (word - EACH_BYTE) & ~word & EACH_BYTE << 7;

	return ((nuls & -nuls) >> 7) - 1;
}

INLINE u64 load_sized(const void *from, u64 size)
{
	return size == 8   ? *(const u64 *)from
	       : size == 4 ? *(const u32 *)from
	       : size == 2 ? *(const u16 *)from
	                   : *(const u8 *)from;
}

INLINE void store_sized(void *to, u64 size, u64 value)
{
	if (size == 8)
		*(u64 *)to = value;
	else if (size == 4)
		*(u32 *)to = value;
	else if (size == 2)
		*(u16 *)to = value;
	else
		*(u8 *)to = value;
}

struct word_pair {
	u64 words[2];
};

/* fields.c */
u64 field_change(struct word_pair *pair, u64 shift, u64 field, u64 value);

INLINE u64 field_start(u64 field)
{
	return (u8)(field >> ABI_FIELD_START_SHIFT);
}

/* Adds atomically to the integer at `offset` that `field`, of enum abi_field, describes, and returns its old value.
 * `base` is aligned and has `room` bytes. Only a whole word can lie in the last eight of those. */
INLINE u64 field_add(char *base, u64 offset, u64 room, u64 field, u64 delta)
{
	if (field == 64 && offset % 8 == 0)
		return __sync_fetch_and_add((u64 *)(base + at_most_aligned(offset, room - 8, sizeof(u64))), delta);
	if (field == 32 && offset % 4 == 0)
		return __sync_fetch_and_add((u32 *)(base + at_most_aligned(offset, room - 8, sizeof(u32))), (u32)delta);

	u64 bit = offset * 8 + field_start(field);

	return field_change((struct word_pair *)(base + at_most(bit / 64 * 8, room - 16)), bit % 64, field, delta);
}

/* Defines STEP_loop(state, steps), which calls `bool STEP(state)` until that returns true, and at least `steps` times
 * otherwise; `steps` must be known at load time. The verifier walks every turn of a loop, and bpf_loop() is newer than
 * the oldest kernel supported, so the turns go in batches through a global function that it checks only once. */
#define DEFINE_LOOP(step, state_type, batch)                                           \
	FUNCTION step##_batch(state_type *state)                                           \
	{                                                                                  \
		if (!state)                                                                    \
			return true;                                                               \
		_Pragma("clang loop unroll(disable)") for (int i = 0; i < (batch); i++)        \
		{                                                                              \
			if (step(state))                                                           \
				return true;                                                           \
			forget_memory();                                                           \
		}                                                                              \
		return false;                                                                  \
	}                                                                                  \
	INLINE void step##_loop(state_type *state, u64 steps)                              \
	{                                                                                  \
		for (u64 left = steps / (batch) + 1; left > 0 && !step##_batch(state); left--) \
			barrier_var(left);                                                         \
	}

/* Defines STEP_run(state), a loop for what is hot and nearly always short: its first three turns need no call. */
#define DEFINE_SHORT_LOOP(step, state_type, batch, steps) \
	DEFINE_LOOP(step, state_type, batch)                  \
	FUNCTION step##_rest(state_type *state)               \
	{                                                     \
		step##_loop(state, steps);                        \
		return 0;                                         \
	}                                                     \
	INLINE void step##_run(state_type *state)             \
	{                                                     \
		_Pragma("unroll") for (int i = 0; i < 3; i++)     \
		{                                                 \
			if (step(state))                              \
				return;                                   \
		}                                                 \
		state_type in_memory = *state;                    \
		step##_rest(&in_memory);                          \
		*state = in_memory;                               \
	}

/* The bytes of the stack at this address. */
INLINE u64 stack_size(u64 stack)
{
	return sizeof(struct abi_stack) + ((const struct abi_stack *)at(stack))->depth * sizeof(u64);
}

/* pointers.c */
u64 memory_move(u64 to, u64 from, u64 size);
u64 user_read(u64 frame, u64 to, u64 from, u64 size);
u64 user_short_string(u64 to, u64 from);
u64 user_string(u64 frame, u64 to, u64 from, u64 wanted);
u64 pointer_read(u64 frame, u64 to, u64 pointer, u64 size);
/* strings.c */
u64 string_copy(u64 to, u64 from, u64 limit);
u64 string_length(u64 string);
u64 string_assign(u64 variable, u64 string);
u64 string_starts_with(u64 string, u64 prefix, u64 length);
/* numbers.c */
u64 number_append(u64 to, u64 value, u64 base);
/* arguments.c */
u64 argument_read(u64 frame, u64 index);
/* keys.c */
u64 key_shorten(u64 to, u64 key, u64 size);
/* ring.c */
u64 ring_wake(void);
u64 ring_write(u64 record, u64 size);
/* threads.c */
u64 task_own_id(void);
u64 task_ids_in_namespace(u64 task);
u64 process_id(u64 task);
/* thread_storage.c */
u64 thread_create(u64 task);

/* Copies a string that may be longer than strsize, and counts it if so. Returns the copy's length. */
INLINE u64 copy_to_strsize(u64 to, u64 from)
{
	u64 length = string_copy(to, from, linked(ABI_STRSIZE));

	if (byte_at(from + length))
		count(ABI_COUNT_CUT_STRING);
	return length;
}

/* Other tasks, and an array at an index that varies, can be reached only by a helper, from plain addresses. */
INLINE u64 kernel_read(u64 address, u32 size)
{
	u64 value = 0;

	bpf_probe_read_kernel(&value, size, (const void *)address);
	return value;
}

#define field_of(address, type, field) \
	kernel_read((address) + bpf_core_field_offset(struct type, field), sizeof(((struct type *)0)->field))
/* The same for a member of abi/kernel.h. */
#define member_of(address, type, member, size) kernel_read((address) + control()->kernel.type##_##member, size)

/* The task_struct of the thread that the firing is about; or 0, for an event of the kernel that is nobody's. */
INLINE u64 subject_of(u64 frame)
{
	return linked(ABI_HAS_SUBJECT) ? frame_at(frame)->subject : bpf_get_current_task();
}

/* If so, the process whose memory can be read here, and which would get a signal, is not the firing's. */
INLINE bool is_about_another(u64 frame)
{
	return linked(ABI_HAS_SUBJECT) && frame_at(frame)->subject != bpf_get_current_task();
}

/* Copies a task's name to two words. */
INLINE void task_copy_name(u64 *words, u64 task)
{
	bpf_probe_read_kernel(words, 2 * sizeof(u64), (void *)(task + bpf_core_field_offset(struct task_struct, comm)));
}

/* What is kept for a task, or NULL. */
INLINE struct abi_thread *thread_of(struct task_struct *task)
{
	if (linked(ABI_THREADS_IN_HASH))
		return bpf_map_lookup_elem(linked_map(ABI_MAP_THREADS), &task);
	return bpf_task_storage_get(linked_map(ABI_MAP_THREADS), task, NULL, 0);
}

INLINE struct abi_thread *thread_find(void)
{
	return thread_of(bpf_get_current_task_btf());
}

/* NULL is then a counted drop. */
INLINE struct abi_thread *thread_find_or_create(void)
{
	struct abi_thread *thread = thread_find();

	return !thread && thread_create(bpf_get_current_task()) ? thread_find() : thread;
}

/* Those two for the firing's subject. A run that has subjects keeps its threads in a hash. */
INLINE struct abi_thread *subject_find(u64 frame)
{
	if (!linked(ABI_HAS_SUBJECT))
		return thread_find();

	u64 task = frame_at(frame)->subject;

	return bpf_map_lookup_elem(linked_map(ABI_MAP_THREADS), &task);
}

INLINE struct abi_thread *subject_find_or_create(u64 frame)
{
	struct abi_thread *thread = subject_find(frame);

	return !thread && thread_create(subject_of(frame)) ? subject_find(frame) : thread;
}

INLINE struct abi_snapshot *snapshot(void)
{
	return at_aligned(linked(ABI_SNAPSHOT));
}

/* The thread whose registers and memory the firing can read. Only BPF_CORE_READ() can follow the result. */
INLINE const struct task_struct *readable_task(void)
{
	return (const struct task_struct *)(linked(ABI_IS_SNAPSHOT) ? snapshot()->thread.task : bpf_get_current_task());
}

INLINE u64 thread_pointer(void)
{
	return linked(ABI_IS_SNAPSHOT) ? snapshot()->thread.thread_pointer : thread_pointer_of(bpf_get_current_task_btf());
}

/* The registers with which the thread entered the kernel, as words. */
INLINE const volatile u64 *user_registers(void)
{
	if (linked(ABI_IS_SNAPSHOT))
		return snapshot()->thread.registers;
	return (const volatile u64 *)bpf_task_pt_regs(bpf_get_current_task_btf());
}
