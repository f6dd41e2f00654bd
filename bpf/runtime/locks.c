/* Deciding which plockstat probes a call of a lock function fires, and with what arguments. */
#include "runtime.h"

/* Where each libc keeps a lock's state, in ints. Statically initialised locks make this part of its ABI. */
enum {
	GLIBC_LOCK = 0,
	GLIBC_COUNT = 1,
	GLIBC_OWNER = 2,
	GLIBC_WRITE_PHASE = 1, /* bits of a read-write lock's first int; readers are counted from bit 3 on */
	GLIBC_WRITE_LOCKED = 2,
	GLIBC_READER = 8,
	MUSL_TYPE = 0,
	MUSL_LOCK = 1,
	MUSL_COUNT = 5,
	MUSL_OWNER_MASK = 0x3fffffff,
	MUSL_WRITER = 0x7fffffff,
	LOCK_INTS = 6,
};

enum {
	OWNER_DIED = 130,   /* EOWNERDEAD: the caller has the lock all the same */
	NESTED_FRAME = 256, /* how much deeper the stack is when one lock function calls another */
};

struct peek {
	u32 ints[LOCK_INTS];
};

INLINE bool is_write_locked(const struct peek *peek, u32 flags)
{
	const u32 both = GLIBC_WRITE_PHASE | GLIBC_WRITE_LOCKED;

	return flags & ABI_LOCK_MUSL ? (peek->ints[0] & MUSL_WRITER) == MUSL_WRITER : (peek->ints[0] & both) == both;
}

INLINE bool is_own_mutex(const struct peek *peek, u32 flags)
{
	if (!(flags & ABI_LOCK_MUSL))
		return peek->ints[GLIBC_OWNER] == task_own_id() && peek->ints[GLIBC_COUNT];
	return peek->ints[MUSL_TYPE] && (peek->ints[MUSL_LOCK] & MUSL_OWNER_MASK) == task_own_id();
}

INLINE bool is_taken(const struct peek *peek, u32 flags)
{
	u32 musl_lock = peek->ints[MUSL_LOCK];

	/* Or clang 19 picks the word by an OR on the stack pointer, which the verifier refuses. */
	barrier_var(musl_lock);
	if (flags & ABI_LOCK_READS)
		return is_write_locked(peek, flags);
	if (flags & ABI_LOCK_WRITES)
		return flags & ABI_LOCK_MUSL ? peek->ints[0]
		                             : (peek->ints[0] & GLIBC_WRITE_LOCKED) || peek->ints[0] >= GLIBC_READER;
	return flags & ABI_LOCK_MUSL ? musl_lock : peek->ints[GLIBC_LOCK];
}

INLINE u64 peek_at_argument(struct peek *peek, u32 flags)
{
	const volatile u64 *registers = user_registers();
	u64 lock = registers[ABI_FIRST_ARGUMENT];

	if (flags & ABI_LOCK_32_BIT) {
		lock = 0;
		bpf_probe_read_user(&lock, sizeof(u32), (void *)(registers[ABI_SP] + sizeof(u32)));
	}
	/* A page that has never been touched cannot be read, and holds a free lock. */
	bpf_probe_read_user(peek, sizeof(*peek), (void *)untagged(lock));
	return lock;
}

INLINE u64 fire(u64 frame, u64 lock, u64 second, u64 third)
{
	u64 *arguments = &frame_at(frame)->registers[ABI_REGISTER_EXTRA];

	arguments[0] = lock;
	arguments[1] = second;
	arguments[2] = third;
	return true;
}

FUNCTION lock_released(u64 frame, u64 flags)
{
	struct peek peek = {0};
	u64 lock = peek_at_argument(&peek, flags);

	if (flags & ABI_LOCK_IS_RW)
		return fire(frame, lock, is_write_locked(&peek, flags), 0);
	return fire(frame, lock, flags & ABI_LOCK_MUSL ? peek.ints[MUSL_COUNT] > 0 : peek.ints[GLIBC_COUNT] > 1, 0);
}

FUNCTION lock_called(u64 frame, u64 flags)
{
	struct abi_thread *thread = thread_find_or_create();
	struct peek peek = {0};
	u64 lock = peek_at_argument(&peek, flags), stack_pointer = user_registers()[ABI_SP];

	if (!thread)
		return false;

	struct abi_lock_call *call = &thread->lock_call;
	u32 function = flags >> ABI_LOCK_FUNCTION_SHIFT;

	/* musl's lock functions call each other. */
	if (call->lock == lock && call->function != function && call->stack_pointer - stack_pointer < NESTED_FRAME)
		return false;
	thread->interrupted_lock_call = *call;
	*call = (struct abi_lock_call){
		.lock = lock,
		.stack_pointer = stack_pointer,
		.time = bpf_ktime_get_ns(),
		.sleeps = bpf_get_current_task_btf()->nvcsw,
		.function = function,
		.is_recursive = !(flags & ABI_LOCK_IS_RW) && is_own_mutex(&peek, flags),
	};
	if ((flags & ABI_LOCK_TRIES) || call->is_recursive) {
		call->wait = ABI_WAIT_NONE;
		return false;
	}
	if (!is_taken(&peek, flags))
		return false;
	call->wait = ABI_WAIT_FORESEEN;
	return fire(frame, lock, (flags & ABI_LOCK_WRITES) != 0, 0);
}

INLINE void end_call(struct abi_thread *thread)
{
	thread->lock_call = thread->interrupted_lock_call;
	thread->interrupted_lock_call.lock = 0;
}

FUNCTION lock_returned(u64 frame, u64 flags)
{
	struct abi_thread *thread = thread_find();

	if (!thread || !thread->lock_call.lock || thread->lock_call.function != flags >> ABI_LOCK_FUNCTION_SHIFT)
		return false;

	struct abi_lock_call *call = &thread->lock_call;
	u64 lock = call->lock, role = flags & ABI_LOCK_ROLE, is_writer = (flags & ABI_LOCK_WRITES) != 0;
	u32 result = user_registers()[ABI_RESULT];
	bool has_lock = result == 0 || result == OWNER_DIED;

	if (site_of(frame)->jump.flags & ABI_JUMP_IS_EARLY) {
		if (role == ABI_LOCK_RETURNED) {
			count(ABI_DROP_RETURN);
			end_call(thread);
		}
		return false;
	}
	if (call->wait == ABI_WAIT_UNKNOWN)
		call->wait = call->sleeps == bpf_get_current_task_btf()->nvcsw ? ABI_WAIT_NONE : ABI_WAIT_UNFORESEEN;
	if (role == ABI_LOCK_SLEPT) {
		frame_at(frame)->backdated = call->time;
		return call->wait == ABI_WAIT_UNFORESEEN && fire(frame, lock, is_writer, 0);
	}
	if (role == ABI_LOCK_WAITED)
		return call->wait != ABI_WAIT_NONE &&
		       fire(frame, lock, flags & ABI_LOCK_IS_RW ? is_writer : has_lock, has_lock);

	u64 is_recursive = call->is_recursive;

	end_call(thread);
	return has_lock && fire(frame, lock, is_writer | is_recursive, 0);
}

/* Returns whether the site's clauses are to run. */
FUNCTION lock_filter(u64 frame)
{
	u32 flags = site_of(frame)->flags, role = flags & ABI_LOCK_ROLE;

	if (!role)
		return true;
	if (role == ABI_LOCK_RELEASED)
		return lock_released(frame, flags);
	return role == ABI_LOCK_CALLED ? lock_called(frame, flags) : lock_returned(frame, flags);
}

EXPORTS(locks, EXPORT(lock_filter))
