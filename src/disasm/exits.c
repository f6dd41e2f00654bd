/* Tells a function's returns and tail calls from its other jumps, and follows the tail calls within the file. */
#include "disasm/exits.h"

#include "elf/instructions.h"

enum {
	MAX_CALLEES = 16,
	MAX_CALLEE_DEPTH = 4,
	MAX_EPILOGUE = 32, /* instructions */
};

struct search {
	struct code_reader *reader;
	const struct body *function;
	struct exit_list *exits;
	uint64_t callees[MAX_CALLEES]; /* the targets whose exits are in the list, or are being added */
	uint32_t callee_count;
	uint8_t depth;
	bool follows_partly;
};

static const char *add_exits(struct search *search, const struct body *body);

/* Some compilers' unwind tables leave out epilogues, and so claim a frame where a function returns. */
static bool has_exact_frames(struct code_reader *reader, const struct body *body)
{
	bool has_return = false;

	vector_each (at, &body->instructions.items) {
		if (at->flow == FLOW_RETURN && code_frame_at(reader, at->address) != FRAME_EMPTY)
			return false;
		has_return |= at->flow == FLOW_RETURN;
	}
	return has_return;
}

static bool follows_epilogue(struct code_reader *reader, const struct body *body, const struct instruction *jump)
{
	if (code_frame_at(reader, jump->address) != FRAME_EMPTY)
		return false;
	for (const struct instruction *at = jump; at > body->instructions.items.items && jump - at < MAX_EPILOGUE; at--) {
		if (at[-1].flow > FLOW_PADDING)
			return false;
		if (code_frame_at(reader, at[-1].address) == FRAME_IN_USE)
			return true;
	}
	return false;
}

static const char *add_exit(struct search *search, const struct instruction *at, enum exit_kind kind,
                            struct abi_jump jump)
{
	struct object *object = search->reader->object;
	struct function_exit found = {kind, at->address, elf_file_code_offset(object->file, at->address, at->size),
	                              search->depth, jump};

	if (instruction_problem(object, found.offset) || (kind == EXIT_FOREIGN && jump.test.kind == ABI_TEST_UNKNOWN))
		return "it leaves by an instruction that cannot be probed";
	if (kind == EXIT_FOREIGN && search->depth && !search->follows_partly)
		return "its callee makes a tail call";
	/* Several tail calls can lead into one callee. */
	for (size_t i = 0; found.depth && i < search->exits->items.count; i++)
		if (search->exits->items.items[i].address == at->address)
			return NULL;
	vector_push(&search->exits->items, found);
	return NULL;
}

/* Returns whether the callee's exits are now in the list. */
static bool follow(struct search *search, struct code_region region, uint64_t target)
{
	size_t exits_before = search->exits->items.count;
	uint32_t callees_before = search->callee_count;
	struct body callee;

	for (uint32_t i = 0; i < search->callee_count; i++)
		if (search->callees[i] == target)
			return true;
	if (!region.end || search->callee_count == MAX_CALLEES || search->depth == MAX_CALLEE_DEPTH)
		return false;
	search->callees[search->callee_count++] = target;
	search->depth++;

	bool is_followed = !body_read(search->reader, region, target, &callee) && !add_exits(search, &callee);

	search->depth--;
	body_free(&callee);
	if (!is_followed) {
		search->exits->items.count = exits_before;
		/* The search has cost as much all the same. */
		memset(&search->callees[callees_before], 0, (search->callee_count - callees_before) * sizeof(target));
	}
	return is_followed;
}

static bool is_end_of_part(const struct body *body, uint64_t address)
{
	for (size_t i = 0; i < body->part_count; i++)
		if (body->parts[i].end == address)
			return true;
	return false;
}

static const char *add_direct_jump(struct search *search, const struct body *body, const struct instruction *jump,
                                   bool are_frames_exact)
{
	struct code_reader *reader = search->reader;
	struct code_region region = code_region_at(reader, jump->target);
	struct abi_jump when = {.test = jump->test};
	bool has_frame = (are_frames_exact && code_frame_at(reader, jump->address) == FRAME_IN_USE) ||
	                 (region.end && code_frame_at(reader, jump->target) == FRAME_IN_USE);

	/* A compiler puts the label of code that cannot be reached at the function's end. */
	if (is_end_of_part(body, jump->target) && (has_frame || region.is_guess || !region.end))
		return NULL;
	if (has_frame || (region.is_guess && jump->flow == FLOW_BRANCH))
		return "it jumps to code that is neither its own nor a function";
	/* A callee that calls the function again ends the first call, and a cold part with no name comes back into it. */
	if (body_holds(search->function, jump->target))
		return jump->target == search->function->parts[0].start ? add_exit(search, jump, EXIT_FOREIGN, when) : NULL;
	if (!follow(search, region, jump->target))
		return add_exit(search, jump, EXIT_FOREIGN, when);
	return search->depth ? NULL : add_exit(search, jump, EXIT_FOLLOWED, when);
}

static const char *add_indirect_jump(struct search *search, const struct body *body, const struct instruction *jump,
                                     bool are_frames_exact)
{
	struct code_reader *reader = search->reader;
	uint64_t first_case = code_table_target(reader, &jump->table, 0);
	struct abi_jump when = {.test = jump->test};

	if ((body_holds(body, first_case) && first_case != body->parts[0].start) ||
	    (are_frames_exact && code_frame_at(reader, jump->address) == FRAME_IN_USE))
		return NULL;
	if (follows_epilogue(reader, body, jump))
		return add_exit(search, jump, EXIT_FOREIGN, (struct abi_jump){0});
	if (body->part_count > ARRAY_SIZE(when.parts))
		return "it has too many parts";
	for (size_t i = 0; i < body->part_count; i++) {
		uint64_t start = body->parts[i].start + (i == 0); /* a jump to the very start is a call */

		when.parts[i].start = (int32_t)(start - jump->address);
		when.parts[i].size = (uint32_t)(body->parts[i].end - start);
	}
	return add_exit(search, jump, EXIT_FOREIGN, when);
}

static const char *add_exits(struct search *search, const struct body *body)
{
	const char *problem = NULL;
	int are_frames_exact = -1; /* most functions need no unwind table */

	for (size_t i = 0; i < body->instructions.items.count && !problem; i++) {
		const struct instruction *at = &body->instructions.items.items[i];
		bool is_direct = at->flow == FLOW_JUMP || at->flow == FLOW_BRANCH;

		search->exits->loops_to_start |= is_direct && !search->depth && at->target == body->parts[0].start;
		if (is_direct ? body_holds(body, at->target) : at->flow < FLOW_SLOT || at->flow > FLOW_RETURN)
			continue;
		if (!at->is_reached && !body->has_hidden_entries) {
			problem = body->parts[0].is_guess ? NULL : "it has code that nothing leads to, which may be data";
			continue;
		}
		if (at->flow == FLOW_RETURN || at->flow == FLOW_SLOT) {
			problem = add_exit(search, at, at->flow == FLOW_RETURN ? EXIT_RETURN : EXIT_FOREIGN, (struct abi_jump){0});
			continue;
		}
		if (are_frames_exact < 0)
			are_frames_exact = has_exact_frames(search->reader, body);
		problem = (is_direct ? add_direct_jump : add_indirect_jump)(search, body, at, are_frames_exact);
	}
	return problem;
}

const char *exits_find(struct code_reader *reader, uint64_t function, bool follows_partly, struct exit_list *exits)
{
	struct code_region region = code_region_at(reader, function);
	struct body body;
	struct search search = {.reader = reader, .function = &body, .exits = exits, .follows_partly = follows_partly};

	*exits = (struct exit_list){0};
	if (region.is_guess || !region.end)
		return "its size is not known";

	const char *problem = body_read(reader, region, function, &body);

	if (!problem)
		problem = add_exits(&search, &body);
	body_free(&body);
	return problem;
}
