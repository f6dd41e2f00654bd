/* Puts sites on the instructions that disasm/ has found, with the flags of abi/jump.h. */
#include "provider/function_sites.h"

#include "disasm/entries.h"
#include "disasm/exits.h"
#include "elf/instructions.h"

enum {
	TURN_OF_RETURN = 1 /* after an entry at the same instruction; and a callee returns before its caller */
};

struct placing {
	const struct object *object;
	const struct site *function;
	struct site_list *list;
};

/* The result is valid until the next call. */
static struct site *add_site(const struct placing *placing, enum site_kind kind, uint64_t address, uint32_t flags)
{
	struct site site = *placing->function;

	site.kind = kind;
	site.address = address;
	site.offset = elf_file_code_offset(placing->object->file, address, 1);
	site.turn = kind == SITE_ENTRY ? 0 : TURN_OF_RETURN;
	site.jump.function = (uint32_t)placing->function->address;
	site.jump.offset = (int32_t)(address - placing->function->address);
	if (kind == SITE_URETPROBE)
		site.flags |= ABI_SITE_HAS_RETURNED | (placing->object->pointer_size == 4 ? ABI_SITE_NARROW_WORDS : 0);
	if (flags)
		site.jump.flags = flags | (object_is_go(placing->object) ? ABI_JUMP_STACK_MOVES : 0) |
		                  (placing->object->pointer_size == 4 ? ABI_JUMP_NARROW_WORDS : 0);
	vector_push(&placing->list->sites, site);
	return &placing->list->sites.items[placing->list->sites.count - 1];
}

static const char *place_entry(const struct placing *placing, struct code_reader *reader)
{
	const struct object *object = placing->object;
	struct function_entry entry;
	const char *problem = entry_find(reader, placing->function->address, object_is_go(object), &entry);

	if (!problem)
		problem = instruction_problem(object, elf_file_code_offset(object->file, entry.address, 1));
	if (!problem) {
		vector_each (loop, &entry.loops.items)
			if (!instruction_problem(object, elf_file_code_offset(object->file, loop->address, 1)))
				add_site(placing, SITE_EXIT, loop->address, ABI_JUMP_LEAVES_NOTE)->jump.test = loop->test;
		add_site(placing, SITE_ENTRY, entry.address,
		         entry.loops.items.count ? ABI_JUMP_TAKES_NOTE | ABI_JUMP_NEEDS_NO_NOTE : 0);
	}
	vector_free(&entry.loops.items);
	return problem;
}

/* At a tail call the return address is where it was at the function's entry, so a uretprobe can go there too. */
static struct site *add_uretprobe(const struct placing *placing, uint64_t address)
{
	add_site(placing, SITE_EXIT, address, ABI_JUMP_COUNTS_LOST);
	return add_site(placing, SITE_URETPROBE, address, 0);
}

static void add_exit(const struct placing *placing, const struct function_exit *exit)
{
	uint32_t flags = exit->kind == EXIT_FOLLOWED ? ABI_JUMP_LEAVES_NOTE : ABI_JUMP_ENDS_FRAME;

	if (exit->kind == EXIT_FOREIGN)
		flags |= ABI_JUMP_IS_EARLY;
	if (exit->depth)
		flags |= ABI_JUMP_TAKES_NOTE | ABI_JUMP_NEEDS_NOTE;

	struct site *site = add_site(placing, SITE_EXIT, exit->address, flags);

	site->turn += exit->depth;
	site->jump.test = exit->jump.test;
	memcpy(site->jump.parts, exit->jump.parts, sizeof(site->jump.parts));
}

/* A uretprobe cannot depend on where a jump goes. */
static bool has_uncertain_tail_call(const struct exit_list *exits)
{
	vector_each (exit, &exits->items)
		if (exit->kind == EXIT_FOREIGN && exit->jump.test.kind != ABI_TEST_ALWAYS)
			return true;
	return false;
}

static const char *place_return(const struct placing *placing, struct code_reader *reader, bool allows_uretprobe)
{
	uint64_t function = placing->function->address;
	struct exit_list exits;
	const char *problem = exits_find(reader, function, !allows_uretprobe, &exits);

	/* One on the first instruction would fire for each turn of a loop that starts there. */
	if (allows_uretprobe && (problem || (has_uncertain_tail_call(&exits) && !exits.loops_to_start))) {
		add_uretprobe(placing, function)->jump.offset = FUNCTION_OFFSET_UNKNOWN;
		problem = NULL;
	} else if (!problem) {
		vector_each (exit, &exits.items) {
			if (allows_uretprobe && exit->kind == EXIT_FOREIGN && exit->jump.test.kind == ABI_TEST_ALWAYS)
				add_uretprobe(placing, exit->address);
			else
				add_exit(placing, exit);
		}
		/* The probe exists though the function never returns. It waits for a note that nothing leaves. */
		if (!exits.items.count)
			add_site(placing, SITE_EXIT, function, ABI_JUMP_TAKES_NOTE | ABI_JUMP_NEEDS_NOTE);
	}
	vector_free(&exits.items);
	return problem;
}

const char *function_sites_place(struct code_reader *reader, const struct site *site, bool allows_uretprobe,
                                 struct site_list *list)
{
	struct placing placing = {reader->object, site, list};

	return site->kind == SITE_ENTRY ? place_entry(&placing, reader) : place_return(&placing, reader, allows_uretprobe);
}
