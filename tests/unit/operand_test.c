/* The operand grammars of x86-64, i386 and arm64. */
#include "unit.h"

#include <stdio.h>

#include "elf/operand.h"

enum {
	SITE_ADDRESS = 0x1000
};

struct example {
	const char *text;
	const char *meaning; /* as describe() gives it; or "!" and a part of the problem */
};

/* "s4 [r19 + r10<<2 + 8]": the sign and size, then the value, in brackets if it is an address. */
static void describe(const struct abi_operand *operand, char *out, size_t size)
{
	bool is_memory = operand->kind == ABI_OPERAND_MEMORY;
	FILE *stream = fmemopen(out, size, "w");
	int sign = operand->flags & ABI_OPERAND_SIGNED ? 's' : 'u';

	fprintf(stream, "%c%d %s", operand->flags & ABI_OPERAND_FLOAT ? 'f' : sign, operand->size, is_memory ? "[" : "");
	if (operand->flags & ABI_OPERAND_THREAD_RELATIVE)
		fputs("thread + ", stream);
	if (operand->base != ABI_REGISTER_ZERO)
		fprintf(stream, "r%d + ", operand->base);
	if (operand->index != ABI_REGISTER_ZERO)
		fprintf(stream, "r%d<<%d + ", operand->index, operand->scale);
	fprintf(stream, "%lld%s%s%s", operand->offset, is_memory ? "]" : "",
	        operand->flags & ABI_OPERAND_HIGH_BYTE ? " high" : "",
	        operand->flags & ABI_OPERAND_NARROW_ADDRESS ? " narrow" : "");
	fclose(stream);
}

static void check_argument(const struct site_argument *argument, const char *meaning)
{
	char actual[128];

	if (*meaning == '!') {
		assert_int_equal(argument->operand.kind, ABI_OPERAND_UNREADABLE);
		if (!strstr(argument->problem, meaning + 1))
			fail_msg("%s: %s", argument->text, argument->problem);
		return;
	}
	if (argument->problem)
		fail_msg("%s: %s", argument->text, argument->problem);
	describe(&argument->operand, actual, sizeof(actual));
	assert_string_equal(actual, meaning);
}

static void check(struct operand_context context, const struct example *examples, size_t count)
{
	struct symbol known[] = {
		{"slot", 4, 4, STT_TLS, false},          {"total", 0x5010, 8, STT_OBJECT, false},
		{"name.6", 0x5020, 8, STT_OBJECT, true}, {"twice", 0x5030, 4, STT_OBJECT, true},
		{"twice", 0x5040, 4, STT_OBJECT, true},
	};
	struct symbols symbols = {.all = {known, ARRAY_SIZE(known), ARRAY_SIZE(known)}};
	struct arena arena = {0};

	context.symbols = &symbols;
	context.arena = &arena;
	for (size_t i = 0; i < count; i++) {
		struct site site = {.address = SITE_ADDRESS};

		/* Its neighbours show that the operand is split off rightly, and spoils nothing else. */
		operand_parse_all(&context, arena_format(&arena, "8@0 %s 8@0", examples[i].text), &site);
		assert_int_equal(site.argument_count, 3);
		assert_string_equal(site.arguments[1].text, examples[i].text);
		assert_null(site.arguments[2].problem);
		check_argument(&site.arguments[1], examples[i].meaning);
	}
	vector_free(&symbols.by_name);
	arena_free(&arena);
}

static void test_x86_64(void **state)
{
	static const struct example examples[] = {
		{"8@%rdi", "u8 r14 + 0"},
		{"-4@%r15d", "s4 r0 + 0"},
		{"-1@%r8", "s1 r9 + 0"},
		{"1@%sil", "u1 r13 + 0"},
		{"1@%ah", "u1 r10 + 0 high"},
		{"%eax", "u4 r10 + 0"},
		{"-4@$-1", "s4 -1"},
		{"8@$0xffffffffffffffff", "u8 -1"},
		{"-8@$-9223372036854775808", "s8 -9223372036854775808"},
		{"8@(%rsp)", "u8 [r19 + 0]"},
		{"-2@-20(%rbp)", "s2 [r4 + -20]"},
		{"8@(%rax,%rdi,8)", "u8 [r10 + r14<<3 + 0]"},
		{"4@0x10(%rax, %rbx)", "u4 [r10 + r5<<0 + 16]"},
		{"4@8(,%rcx,4)", "u4 [r11<<2 + 8]"},
		{"4@(%eax)", "u4 [r10 + 0] narrow"},
		{"8@4096", "u8 [4096]"},
		{"8@total(%rip)", "u8 [r16 + 16400]"},
		{"8@total+8(%rip)", "u8 [r16 + 16408]"},
		{"8@40+total(%rip)", "u8 [r16 + 16440]"},
		{"8@-8+total(%rip)", "u8 [r16 + 16392]"},
		{"8@total-8(%rip)", "u8 [r16 + 16392]"},
		{"8@name.6(%rip)", "u8 [r16 + 16416]"},
		{"-4@%fs:slot@tpoff", "s4 [thread + -12]"},
		{"-4@%fs:4+slot@TPOFF(%rax)", "s4 [thread + r10 + -8]"},
		{"8@%fs:(%rax)", "u8 [thread + r10 + 0]"},
		{"8f@8(%rsp)", "f8 [r19 + 8]"},
		{"-4f@%eax", "f4 r10 + 0"},
		{"24@16(%rsp)", "u8 r19 + 16"},
		{"16f@(%rsp)", "u8 r19 + 0"},
		{"16@%rax", "!pass a pointer"},
		{"0@(%rax)", "!0 bytes"},
		{"8@%xmm0", "!vector register"},
		{"4@twice(%rip)", "!ambiguous"},
		{"4@absent(%rip)", "!absent is not defined"},
		{"8f@.LC0(%rip)", "!label .LC0"},
		{"8@total@GOTPCREL(%rip)", "!@GOTPCREL"},
		{"8@total(%rax)", "!moves when it is loaded"},
		{"8@total+total(%rip)", "!no sense"},
		{"8@8(%rip)", "!relative to an instruction"},
		{"8@%gs:8", "!segment"},
		{"8@(%rax,%rbx,3)", "!scale"},
		{"8@(%al)", "!under 32 bits"},
		{"8@$99999999999999999999", "!no sense"},
		{"8@(%rax", "!ends too soon"},
		{"8@", "!ends too soon"},
		{"8@%rax)", "!no sense"},
		{"-4@DWORD PTR [rbp-4]", "!Intel syntax"},
	};

	(void)state;
	check((struct operand_context){.machine = EM_X86_64, .is_program = true, .thread_block_size = 16}, examples,
	      ARRAY_SIZE(examples));
}

static void test_fixed_addresses(void **state)
{
	static const struct example examples[] = {
		{"8@total(,%rax,8)", "u8 [r10<<3 + 20496]"},
		{"8@total(%rax)", "u8 [r10 + 20496]"},
		{"8@$total+4", "u8 20500"},
		{"8@total(%rip)", "u8 [r16 + 16400]"},
	};

	(void)state;
	check((struct operand_context){.machine = EM_X86_64, .is_fixed = true}, examples, ARRAY_SIZE(examples));
}

static void test_i386(void **state)
{
	static const struct example examples[] = {
		{"-4@%esi", "s4 r13 + 0"},
		{"-8@8(%esp)", "s8 [r19 + 8] narrow"},
		{"4@total@GOTOFF(%ebx)", "u4 [r5 + 16] narrow"},
		{"4@total@GOTOFF+4(%eax,%edx,4)", "u4 [r10 + r12<<2 + 20] narrow"},
		{"24@(%eax)", "u4 r10 + 0 narrow"},
		{"-8@%eax", "!pair of registers"},
		{"4@%gs:slot@ntpoff", "!segment %gs"},
	};

	(void)state;
	check((struct operand_context){.machine = EM_386, .global_offset_table = 0x5000}, examples, ARRAY_SIZE(examples));
}

static void test_arm64(void **state)
{
	static const struct example examples[] = {
		{"8@x0", "u8 r0 + 0"},
		{"-4@w30", "s4 r30 + 0"},
		{"8@sp", "u8 r31 + 0"},
		{"8@xzr", "u8 0"},
		{"-4@-1", "s4 -1"},
		{"4@#5", "u4 5"},
		{"8@[x1]", "u8 [r1 + 0]"},
		{"8@[sp, 112]", "u8 [r31 + 112]"},
		{"-4@[x29, #-4]", "s4 [r29 + -4]"},
		{"1@[x0, x1]", "u1 [r0 + r1<<0 + 0]"},
		{"8@[x0, x1, lsl 3]", "u8 [r0 + r1<<3 + 0]"},
		{"8@[x21, #:lo12:total+8]", "u8 [r21 + 24]"},
		{"8@[x21, #:lo12:.LANCHOR2]", "!label .LANCHOR2"},
		{"4@[x0, w1, sxtw 2]", "!32-bit index"},
		{"8@[x0, x1, lsl 9]", "!shift"},
		{"8f@d0", "!vector register"},
		{"8@x31", "!not a general register"},
		{"8@[sp, 8", "!ends too soon"},
		{"8@%rax", "!no sense"},
	};

	(void)state;
	check((struct operand_context){.machine = EM_AARCH64}, examples, ARRAY_SIZE(examples));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_x86_64),
		cmocka_unit_test(test_fixed_addresses),
		cmocka_unit_test(test_i386),
		cmocka_unit_test(test_arm64),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
