/* Decodes a function from end to end, adds its cold parts, and checks that what was decoded is code. A probe in the
 * middle of an instruction, or on data, would corrupt the process. */
#include "disasm/body.h"

bool body_holds(const struct body *body, uint64_t address)
{
	for (size_t i = 0; i < body->part_count; i++)
		if (code_region_holds(body->parts[i], address))
			return true;
	return false;
}

void body_free(struct body *body)
{
	vector_free(&body->instructions.items);
}

static const char *add_part(struct code_reader *reader, struct body *body, struct code_region part)
{
	for (size_t i = 0; i < body->part_count; i++)
		if (part.start < body->parts[i].end && body->parts[i].start < part.end)
			return "its parts overlap";
	if (body->part_count == BODY_MAX_PARTS)
		return "it has too many parts";
	body->parts[body->part_count++] = part;
	return code_decode(reader, part, &body->instructions);
}

/* Aliases follow each other among the symbols. */
static bool is_named_after(const struct symbols *symbols, const struct symbol *function, const char *cold_name)
{
	const char *suffix = strstr(cold_name, ".cold");
	const struct symbol *end = symbols->all.items + symbols->all.count;

	for (const struct symbol *alias = function; suffix && alias && alias < end && alias->address == function->address;
	     alias++)
		if (!strncmp(alias->name, cold_name, (size_t)(suffix - cold_name)) && !alias->name[suffix - cold_name])
			return true;
	return false;
}

/* Of a region that the function jumps into. With no name, a cold part shows by starting with a frame in use. */
static bool is_cold_part(struct code_reader *reader, const struct body *body, struct code_region region)
{
	if (region.symbol)
		return is_named_after(object_symbols(reader->object), body->parts[0].symbol, region.symbol->name);
	return region.end && code_frame_at(reader, region.start) == FRAME_IN_USE;
}

/* It may be reached only through a jump table, or by an exception. LLVM's NAME.cold.1 is a function of its own. */
static const char *add_named_part(struct code_reader *reader, struct body *body)
{
	struct symbols *symbols = object_symbols(reader->object);
	const struct symbol *function = body->parts[0].symbol, *found;

	if (!function || symbols->is_stripped)
		return NULL;

	char *name = memory_format("%s.cold", function->name);
	bool is_found = symbols_find(symbols, function->name, &found) == SYMBOL_FOUND &&
	                symbols_find(symbols, name, &found) == SYMBOL_FOUND && found->size;

	free(name);
	if (!is_found || body_holds(body, found->address))
		return NULL;
	return add_part(reader, body, (struct code_region){found->address, found->address + found->size, found, false});
}

static const char *add_part_at(struct code_reader *reader, struct body *body, uint64_t target, bool must_start)
{
	if (!target || body_holds(body, target))
		return NULL;

	struct code_region region = code_region_at(reader, target);

	return (!must_start || region.start == target) && is_cold_part(reader, body, region)
	           ? add_part(reader, body, region)
	           : NULL;
}

static const char *add_cold_parts(struct code_reader *reader, struct body *body)
{
	const char *problem = NULL;

	/* The list grows meanwhile. */
	for (size_t i = 0; i < body->instructions.items.count && !problem; i++) {
		struct instruction jump = body->instructions.items.items[i];

		if (jump.flow == FLOW_JUMP || jump.flow == FLOW_BRANCH)
			problem = add_part_at(reader, body, jump.target, false);
		/* A wrong guess at a table gives wild addresses, so only a part's very start counts. */
		for (uint32_t entry = 0; jump.table.address && entry < jump.table.count && !problem; entry++)
			problem = add_part_at(reader, body, code_table_target(reader, &jump.table, entry), true);
	}
	return problem;
}

static int compare_addresses(const void *left_item, const void *right_item)
{
	const struct instruction *left = left_item, *right = right_item;

	return (left->address > right->address) - (left->address < right->address);
}

/* The instruction that starts at the address, or NULL. */
static struct instruction *instruction_at(const struct body *body, uint64_t address)
{
	return bsearch(&(struct instruction){.address = address}, body->instructions.items.items,
	               body->instructions.items.count, sizeof(struct instruction), compare_addresses);
}

/* Where a jump leads within the body, or NULL. */
static struct instruction *destination_of(const struct body *body, uint64_t target)
{
	struct instruction *found = instruction_at(body, target),
					   *prefixed = found ? NULL : instruction_at(body, target - 1);

	return prefixed && prefixed->is_lock ? prefixed : found;
}

static bool has_landing_pads(struct code_reader *reader)
{
	return elf_file_section(reader->object->file, ".gcc_except_table") || object_is_go(reader->object);
}

/* Marks from one instruction on, up to a jump or a return, and adds the destinations that it meets to `pending`. */
static const char *mark_run(struct code_reader *reader, struct body *body, struct instruction *at,
                            struct instruction_list *pending)
{
	const struct instruction *end = body->instructions.items.items + body->instructions.items.count;
	bool follows_call = false; /* which may never return */

	for (; !at->is_reached; at++) {
		bool is_inner = at->target && body_holds(body, at->target);

		at->is_reached = true;
		if (is_inner && !destination_of(body, at->target))
			return "it jumps into the middle of an instruction";
		/* 32-bit code calls the next instruction to learn its address. */
		if (is_inner && at->flow == FLOW_CALL && !body->parts[0].is_guess && at->target != body->parts[0].start &&
		    at->target != at->address + at->size)
			return "it calls into itself";
		if (is_inner && at->flow != FLOW_CALL)
			vector_push(&pending->items, *at);
		body->has_hidden_entries |=
			at->flow == FLOW_SWITCH || at->flow == FLOW_INDIRECT || (at->flow == FLOW_CALL && has_landing_pads(reader));
		if (at->flow > FLOW_CALL && at->flow != FLOW_BRANCH)
			return NULL;
		follows_call = at->flow == FLOW_CALL || (follows_call && at->flow == FLOW_PADDING);
		if (at + 1 == end || at[1].address != at->address + at->size)
			return follows_call || (at->flow != FLOW_BRANCH && code_frame_at(reader, at->address) == FRAME_IN_USE)
			           ? NULL
			           : "it runs on past its end";
	}
	return NULL;
}

static const char *mark_reached(struct code_reader *reader, struct body *body, uint64_t entry)
{
	struct instruction_list pending = {0};
	const char *problem = destination_of(body, entry) ? NULL : "it is entered in the middle of an instruction";

	vector_push(&pending.items, (struct instruction){.target = body->parts[0].start});
	vector_push(&pending.items, (struct instruction){.target = entry});
	while (pending.items.count && !problem) {
		uint64_t target = pending.items.items[--pending.items.count].target;

		problem = mark_run(reader, body, destination_of(body, target), &pending);
	}
	vector_free(&pending.items);
	return problem;
}

/* Where only a jump table or an exception leads, the jumps must at least agree with the decoding. */
static const char *check_unreached(const struct body *body)
{
	vector_each (at, &body->instructions.items)
		if (body->has_hidden_entries && at->target && body_holds(body, at->target) && !destination_of(body, at->target))
			return "it jumps into the middle of an instruction";
	return NULL;
}

const char *body_read(struct code_reader *reader, struct code_region region, uint64_t entry, struct body *body)
{
	*body = (struct body){0};

	const char *problem = add_part(reader, body, region);

	if (!problem)
		problem = add_named_part(reader, body);
	if (!problem)
		problem = add_cold_parts(reader, body);
	if (problem)
		return problem;
	if (body->part_count > 1)
		qsort(body->instructions.items.items, body->instructions.items.count, sizeof(struct instruction),
		      compare_addresses);
	problem = mark_reached(reader, body, entry);
	return problem ? problem : check_unreached(body);
}
