/* Describes integer and pointer arguments as operands, with the text that a probe's note would have for them. */
#include "elf/conventions.h"

#include <elf.h>

#include "elf/operand_parser.h"

struct named_register {
	const char *name;
	uint8_t number;
};

static const struct convention {
	uint16_t machine;
	uint8_t word_size, flags;
	struct named_register arguments[8], result, stack;
	uint8_t first_on_stack; /* how far above the stack pointer */
} conventions[] = {
	{EM_X86_64,
     8,
     ABI_OPERAND_SIGNED,
     {{"%rdi", X86_DI}, {"%rsi", X86_SI}, {"%rdx", X86_DX}, {"%rcx", X86_CX}, {"%r8", X86_R8}, {"%r9", X86_R9}},
     {"%rax", X86_AX},
     {"%rsp", X86_SP},
     8},
	{EM_386, 4, 0, {{0}}, {"%eax", X86_AX}, {"%esp", X86_SP}, 4},
	{EM_AARCH64,
     8,
     ABI_OPERAND_SIGNED,
     {{"x0", 0}, {"x1", 1}, {"x2", 2}, {"x3", 3}, {"x4", 4}, {"x5", 5}, {"x6", 6}, {"x7", 7}},
     {"x0", 0},
     {"sp", ARM64_SP},
     0},
};

static const struct convention *find_convention(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(conventions); i++)
		if (conventions[i].machine == machine)
			return &conventions[i];
	return NULL;
}

static struct site_argument in_register(const struct convention *convention, struct arena *arena,
                                        struct named_register place)
{
	return (struct site_argument){
		.text = arena_format(arena, "%s%d@%s", convention->flags ? "-" : "", convention->word_size, place.name),
		.operand = {.size = convention->word_size,
	                .flags = convention->flags,
	                .base = place.number,
	                .index = ABI_REGISTER_ZERO},
	};
}

static struct site_argument on_stack(const struct convention *convention, struct arena *arena, int offset)
{
	const char *stack = convention->stack.name;
	const char *text = convention->machine != EM_AARCH64 ? arena_format(arena, "%d(%s)", offset, stack)
	                   : offset                          ? arena_format(arena, "[%s,%d]", stack, offset)
	                                                     : arena_format(arena, "[%s]", stack);
	struct site_argument argument =
		in_register(convention, arena, (struct named_register){text, convention->stack.number});

	argument.operand.kind = ABI_OPERAND_MEMORY;
	argument.operand.offset = offset;
	if (convention->word_size == 4)
		argument.operand.flags |= ABI_OPERAND_NARROW_ADDRESS;
	return argument;
}

bool convention_arguments(uint16_t machine, struct arena *arena, struct site_argument *arguments)
{
	const struct convention *convention = find_convention(machine);
	size_t count = 0;

	if (!convention)
		return false;
	for (; count < ARRAY_SIZE(convention->arguments) && convention->arguments[count].name; count++)
		arguments[count] = in_register(convention, arena, convention->arguments[count]);
	for (int offset = convention->first_on_stack; count < ABI_MAX_ARGUMENTS; offset += convention->word_size)
		arguments[count++] = on_stack(convention, arena, offset);
	return true;
}

bool convention_result(uint16_t machine, struct arena *arena, struct site_argument *result)
{
	const struct convention *convention = find_convention(machine);

	if (convention)
		*result = in_register(convention, arena, convention->result);
	return convention != NULL;
}
