/* Describes integer and pointer arguments as operands, with the text that a probe's note would have for them. */
#include "elf/conventions.h"

#include <elf.h>

#include "elf/go_table.h"
#include "elf/operand_parser.h"

struct named_register {
	const char *name;
	uint8_t number;
};

struct convention {
	uint16_t machine;
	uint8_t word_size, flags;
	struct named_register arguments[ABI_MAX_ARGUMENTS], result, stack;
	uint8_t first_on_stack; /* how far above the stack pointer */
};

static const struct convention conventions[] = {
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

/* See src/cmd/compile/abi-internal.md in Go's source. Results come in the same registers as arguments. */
static const struct convention go_conventions[] = {
	{EM_X86_64,
     8,
     ABI_OPERAND_SIGNED,
     {{"%rax", X86_AX},
      {"%rbx", X86_BX},
      {"%rcx", X86_CX},
      {"%rdi", X86_DI},
      {"%rsi", X86_SI},
      {"%r8", X86_R8},
      {"%r9", X86_R9},
      {"%r10", X86_R10},
      {"%r11", X86_R11}},
     {0},
     {"%rsp", X86_SP},
     8},
	{EM_386, 4, 0, {{0}}, {0}, {"%esp", X86_SP}, 4},
	{EM_AARCH64,
     8,
     ABI_OPERAND_SIGNED,
     {{"x0", 0},
      {"x1", 1},
      {"x2", 2},
      {"x3", 3},
      {"x4", 4},
      {"x5", 5},
      {"x6", 6},
      {"x7", 7},
      {"x8", 8},
      {"x9", 9},
      {"x10", 10},
      {"x11", 11}},
     {0},
     {"sp", ARM64_SP},
     8},
};

static const struct convention *find_convention(uint16_t machine, enum convention_kind kind)
{
	const struct convention *rows = kind == CONVENTION_GO ? go_conventions : conventions;

	for (size_t i = 0; i < ARRAY_SIZE(conventions); i++)
		if (rows[i].machine == machine)
			return &rows[i];
	return NULL;
}

enum convention_kind convention_of(struct object *object, const struct symbol *function)
{
	if (!object_is_go(object))
		return CONVENTION_C;

	const struct go_table *table = object_symbols(object)->go;
	const struct go_function *found = go_table_find(table, function->address);

	if (table && !found)
		return CONVENTION_C;
	return !found || (found->flags & GO_IS_ASSEMBLY) || strstr(function->name, ".abi0") ? CONVENTION_UNKNOWN
	                                                                                    : CONVENTION_GO;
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

static size_t count_registers(const struct convention *convention)
{
	size_t count = 0;

	while (count < ARRAY_SIZE(convention->arguments) && convention->arguments[count].name)
		count++;
	return count;
}

size_t convention_register_count(uint16_t machine, enum convention_kind kind)
{
	const struct convention *convention = find_convention(machine, kind);

	return convention ? count_registers(convention) : 0;
}

int convention_find_register(uint16_t machine, enum convention_kind kind, uint64_t dwarf_number)
{
	static const uint8_t x86_numbers[] = {X86_AX, X86_DX, X86_CX, X86_BX, X86_SI,  X86_DI,
	                                      X86_BP, X86_SP, X86_R8, X86_R9, X86_R10, X86_R11};
	const struct convention *convention = find_convention(machine, kind);

	if (!convention || dwarf_number >= ARRAY_SIZE(x86_numbers))
		return -1;
	for (size_t i = 0; i < count_registers(convention); i++)
		if (convention->arguments[i].number == (machine == EM_X86_64 ? x86_numbers[dwarf_number] : dwarf_number))
			return (int)i;
	return -1;
}

bool convention_arguments(uint16_t machine, enum convention_kind kind, struct arena *arena,
                          struct site_argument *arguments)
{
	const struct convention *convention = find_convention(machine, kind);
	size_t count = 0;

	if (!convention)
		return false;
	for (; count < count_registers(convention); count++)
		arguments[count] = in_register(convention, arena, convention->arguments[count]);
	for (int offset = convention->first_on_stack; count < ABI_MAX_ARGUMENTS; offset += convention->word_size)
		arguments[count++] = on_stack(convention, arena, offset);
	return true;
}

size_t convention_results(uint16_t machine, enum convention_kind kind, struct arena *arena,
                          struct site_argument *results, size_t room)
{
	const struct convention *convention = find_convention(machine, kind);
	size_t count = 0;

	if (convention && kind != CONVENTION_GO)
		results[count++] = in_register(convention, arena, convention->result);
	for (; convention && kind == CONVENTION_GO && count < count_registers(convention) && count < room; count++)
		results[count] = in_register(convention, arena, convention->arguments[count]);
	return count;
}
