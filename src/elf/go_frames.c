/* Makes unwind rules of Go's own table of frame sizes, since its code has no .eh_frame. Frame pointers would skip the
 * caller wherever a function has not yet set its own, as at every entry probe. */
#include "elf/go_frames.h"

#include "elf/go_table.h"

/* On x86-64 the caller's frame pointer lies under the return address. On arm64 the return address is at the bottom of
 * the frame, and the frame pointer under that. */
static struct abi_rule rule_for(uint16_t machine, int32_t frame_size)
{
	int32_t word = machine == EM_386 ? 4 : 8;
	uint8_t flags = frame_size && machine != EM_386 ? ABI_RULE_SAVES_FP : 0;

	if (machine != EM_AARCH64)
		return (struct abi_rule){frame_size + word, -2 * word, -word, 0, ABI_RULE_SP, flags};
	return (struct abi_rule){frame_size, -frame_size - word, -frame_size,
	                         0,          ABI_RULE_SP,        frame_size ? flags : ABI_RULE_RETURN_IN_LINK};
}

static void add_function(const struct go_table *go, const struct go_function *function, uint16_t machine,
                         struct cfi_table *table)
{
	const int32_t largest_frame = 1 << 30;
	struct go_frame_cursor cursor = go_frames_of(go, function);
	uint64_t end = function->address;

	while (go_frames_next(&cursor) && cursor.frame_size >= 0 && cursor.frame_size <= largest_frame &&
	       !(table->rows.count >> ABI_UNWIND_ROW_BITS)) {
		struct abi_rule rule = function->flags & GO_IS_OUTERMOST ? (struct abi_rule){.kind = ABI_RULE_END}
		                                                         : rule_for(machine, cursor.frame_size);

		vector_push(&table->rows, (struct cfi_row){.address = cursor.start, .rule = rule});
		end = cursor.end;
	}
	if (end > function->address)
		vector_push(&table->rows, (struct cfi_row){.address = end, .is_gap = true});
}

bool go_frames_add(const struct elf_file *file, struct cfi_table *table)
{
	struct go_table *go = go_table_new(file);

	if (!go)
		return false;
	vector_each (function, &go->functions)
		if ((function->flags & GO_IS_OUTERMOST) || !(function->flags & GO_SWITCHES_STACK))
			add_function(go, function, file->header.e_machine, table);
	go_table_free(go);
	return true;
}
