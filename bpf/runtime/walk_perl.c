/* The frames of Perl, from its stacks of contexts, as caller() finds them.
 *
 * C code that calls Perl starts a new runops loop, and the context that it pushes has no op to return to. So the
 * frames up to such a context belong just inside the next native frame of a loop. */
#include "jstack.h"

/* From cop.h, cv.h, hv.h and sv.h. tests/tools/offsets/perl.c checks them for each version. */
enum {
	CONTEXT_TYPE_MASK = 15,
	CONTEXT_SORT = 0,
	CONTEXT_SUB = 9,
	CONTEXT_FORMAT = 10,
	CONTEXT_EVAL = 11,
	CONTEXT_IS_BLOCK = 0xc0, /* of an eval: it is eval {} or try {} */
	CONTEXT_IS_FAKE = 0x80,  /* of a sub: it stands for the code block of a regular expression */
	VALUE_FLAGS = 12,
	TYPE_CODE = 13,
	TYPE_FORMAT = 14,
	SUB_IS_ANONYMOUS = 0x80,
	SUB_HAS_NO_GLOB = 0x8000,
	SUB_IS_LEXICAL = 0x10000,
	KEY_LENGTH = 4,
	KEY_TEXT = 8,
	OP_TYPE_MASK = 511,
};

INLINE const struct abi_perl *offsets_of(const struct jstack *walk)
{
	return &runtime_at(walk->runtime)->perl;
}

/* Without the C library's table of keys, only the main thread's is known. */
INLINE u64 perl_interpreter(const struct abi_runtime *runtime, bool is_main_thread)
{
	u64 first = peek(runtime->roots[ABI_PERL_INTERPRETER]);
	u32 key = peek_as(u32, runtime->roots[ABI_PERL_THREAD_KEY]);

	if (!first || !runtime->thread_keys)
		return is_main_thread ? first : 0;
	return thread_key_value(thread_key_block(runtime, key), key);
}

FUNCTION perl_begin(u64 self)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_runtime *runtime = runtime_at(walk->runtime);
	u64 cop = runtime->roots[ABI_PERL_COP], stack = runtime->roots[ABI_PERL_STACK];

	if (runtime->perl.is_threaded) {
		u64 interpreter = perl_interpreter(runtime, walk->is_main_thread);

		cop = interpreter + runtime->perl.current_cop;
		stack = interpreter + runtime->perl.current_stack;
	}
	walk->perl = (struct perl_walk){.stack = peek(stack), .cop = peek(cop)};
	walk->perl.context = peek_as(int, walk->perl.stack + runtime->perl.stack_top);
	return walk->perl.stack != 0;
}

/* Adds a HEK but for its first bytes. The byte after its NUL says whether it is UTF-8, or Latin-1. */
INLINE bool perl_add_key(u64 self, u64 part, u64 key, u64 skipped)
{
	u64 length = peek_as(u32, key + KEY_LENGTH);

	byte_at(member_address(self, draft.widths) + part) = !skipped && !(peek_as(u8, key + KEY_TEXT + length + 1) & 1);
	return length >= skipped && draft_add(self, part, key + KEY_TEXT + skipped, length - skipped);
}

/* Adds the package and name of the CV with this body. */
FUNCTION perl_add_sub(u64 self, u64 body)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_perl *offsets = offsets_of(walk);
	u64 flags = peek_as(u32, body + offsets->sub_flags), name = peek(body + offsets->sub_glob), stash;

	if (flags & SUB_HAS_NO_GLOB) {
		stash = flags & SUB_IS_LEXICAL ? 0 : peek(body + offsets->sub_stash);
	} else {
		u64 glob = peek(name);

		name = peek(glob + offsets->glob_name);
		stash = peek(glob + offsets->glob_stash);
	}
	if (flags & SUB_IS_ANONYMOUS) {
		u64 start = peek(body + offsets->sub_start), type = peek_as(u16, start + offsets->op_type) & OP_TYPE_MASK;

		if (type - offsets->nextstate <= 1)
			walk->draft.first_line = peek_as(u32, start + offsets->cop_line);
	}

	u64 hash = peek(stash), package = stash ? peek(hash + offsets->stash_name) : 0;

	if (package && peek_as(int, hash + offsets->stash_name_count))
		package = peek(package);
	return (!package || perl_add_key(self, ABI_PART_SCOPE, package, 0)) && perl_add_key(self, ABI_PART_NAME, name, 0);
}

/* Without threads, a statement's file is a glob whose name starts with `_<`. */
FUNCTION perl_add_file(u64 self, u64 cop)
{
	const struct abi_perl *offsets = offsets_of(jstack_at(self));
	u64 file = peek(cop + offsets->cop_file);

	if (offsets->is_threaded)
		return draft_add(self, ABI_PART_FILE, file, UP_TO_NUL);
	return perl_add_key(self, ABI_PART_FILE, peek(peek(file) + offsets->glob_name), 2);
}

/* Adds the frame in which the current statement runs. `sub` is its CV, or 0. */
INLINE u64 perl_add_frame(u64 self, enum abi_function_kind kind, u64 sub)
{
	struct jstack *walk = jstack_at(self);
	u64 cop = walk->perl.cop, key = mix(mix(cop, sub), kind);
	u64 word = memo_get(self, key);

	if (word == MEMO_MISS) {
		u64 function = ABI_MARKER_UNKNOWN;

		walk->steps += LOOKUP_STEPS;
		draft_begin(walk, kind);
		if (kind == ABI_FUNCTION_PERL && (u8)(peek_as(u8, sub + VALUE_FLAGS) - TYPE_CODE) > TYPE_FORMAT - TYPE_CODE)
			return STEP_IS_LOST;
		if (kind != ABI_FUNCTION_PERL || perl_add_sub(self, peek(sub))) {
			perl_add_file(self, cop);
			function = function_keep(self);
		}
		word = language_frame(function, peek_as(u32, cop + offsets_of(walk)->cop_line));
		memo_add(self, key, word);
	}
	return jstack_add(self, word);
}

/* Whether the next native frame is the loop that runs the next Perl frames. An eval under a call from C starts a loop
 * of its own, and the one that it has left then runs nothing. Between them lie only docatch(), which has no symbol, and
 * perhaps the op's function. */
FUNCTION perl_is_at_loop(u64 self)
{
	const u64 loops = 1 << ABI_PERL_RUNOPS | 1 << ABI_PERL_RUNOPS_DEBUG;
	const u64 outermost = 1 << ABI_PERL_RUN | 1 << ABI_PERL_PARSE | 1 << ABI_PERL_DESTRUCT;
	struct jstack *walk = jstack_at(self);
	struct perl_walk *perl = &walk->perl;
	u64 landmarks = native_landmark(walk), after_loop = perl->after_loop;

	if (after_loop && walk->native_next == after_loop)
		perl->may_catch = landmarks == 1 << ABI_PERL_FILE;
	if (!(landmarks & (loops | outermost)) || walk->native_next + 1 == after_loop)
		return false;
	perl->after_loop = walk->native_next + 1;
	return (landmarks & outermost) || !perl->may_catch || walk->native_next > after_loop + 2;
}

FUNCTION perl_step(u64 self)
{
	struct jstack *walk = jstack_at(self);
	const struct abi_perl *offsets = offsets_of(walk);
	struct perl_walk *perl = &walk->perl;
	enum abi_function_kind kind = ABI_FUNCTION_PERL_MAIN;
	u64 context = 0, sub = 0;

	if (!perl->is_placed && walk->native_next < walk->native_count && !perl_is_at_loop(self))
		return jstack_pass_native(self);
	perl->is_placed = true;
	if (perl->context >= 0) {
		u8 type;

		context = peek(perl->stack + offsets->stack_contexts) + perl->context-- * offsets->context_size;
		if (!peek_bytes(&type, 1, context))
			return STEP_IS_LOST;

		u8 base = type & CONTEXT_TYPE_MASK;

		if (base == CONTEXT_FORMAT || (base == CONTEXT_SUB && !(type & CONTEXT_IS_FAKE))) {
			kind = ABI_FUNCTION_PERL;
			sub = peek(context + offsets->context_sub);
		} else if (base == CONTEXT_EVAL && !(type & CONTEXT_IS_BLOCK)) {
			kind = peek(context + offsets->context_required) ? ABI_FUNCTION_PERL_REQUIRE : ABI_FUNCTION_PERL_EVAL;
		} else if (base == CONTEXT_SORT) {
			kind = ABI_FUNCTION_PERL_SORT;
		} else {
			return STEP_GOES_ON;
		}
	} else if (!peek_bytes(&perl->stack, sizeof(u64), perl->stack + offsets->stack_previous)) {
		return STEP_IS_LOST;
	} else if (perl->stack) {
		perl->context = peek_as(int, perl->stack + offsets->stack_top);
		return STEP_GOES_ON;
	} else if (!peek_as(u32, perl->cop + offsets->cop_line) ||
	           (walk->has_all_natives && walk->native_next == walk->native_count)) {
		return STEP_IS_LAST; /* an END block, or a new thread: no statement has called it */
	}

	u64 outcome = perl_add_frame(self, kind, sub);

	if (outcome != STEP_GOES_ON || !context)
		return outcome != STEP_GOES_ON ? outcome : STEP_IS_LAST;
	perl->cop = peek(context + offsets->context_cop);
	perl->is_placed = kind != ABI_FUNCTION_PERL_SORT && peek(context + offsets->context_return);
	return STEP_GOES_ON;
}
