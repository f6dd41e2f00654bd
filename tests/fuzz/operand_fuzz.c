/* Any text as the arguments of a note, in each machine's grammar. */
#include "elf/operand.h"

static void check(const struct site_argument *argument)
{
	const struct abi_operand *operand = &argument->operand;

	if ((operand->kind == ABI_OPERAND_UNREADABLE) != (argument->problem != NULL) || !*argument->text)
		abort();
	if (operand->base >= ABI_REGISTER_COUNT || operand->index >= ABI_REGISTER_COUNT || operand->scale > 3)
		abort();
	if (operand->size != 1 && operand->size != 2 && operand->size != 4 && operand->size != 8)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t machines[] = {EM_X86_64, EM_386, EM_AARCH64};
	struct symbol known = {"v", 0x4000, 8, STT_OBJECT, false};
	struct symbols symbols = {.all = {&known, 1, 1}};
	struct arena arena = {0};
	struct operand_context context = {
		.is_fixed = size & 1, .is_program = size & 2, .global_offset_table = 64, .symbols = &symbols, .arena = &arena};

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		struct site site = {.address = 0x1000};

		context.machine = machines[i];
		operand_parse_all(&context, arena_copy(&arena, data, size), &site);
		for (uint32_t argument = 0; argument < site.argument_count; argument++)
			check(&site.arguments[argument]);
	}
	vector_free(&symbols.by_name);
	arena_free(&arena);
	return 0;
}
