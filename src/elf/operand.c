/* Splits a note's argument text into operands, and reads what every machine writes alike: sizes, numbers, symbols. */
#include "elf/operand_parser.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

enum {
	MAX_OPERAND_TEXT = 4096
};

struct grammar {
	uint16_t machine;
	unsigned word_size;
	bool (*parse)(struct operand_parser *parser);
};

static const struct grammar grammars[] = {
	{EM_X86_64, 8, operand_parse_x86},
	{EM_386, 4, operand_parse_x86},
	{EM_AARCH64, 8, operand_parse_arm64},
};

static const struct grammar *find_grammar(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(grammars); i++) {
		if (grammars[i].machine == machine)
			return &grammars[i];
	}
	return NULL;
}

bool operand_knows_machine(uint16_t machine)
{
	return find_grammar(machine);
}

bool operand_fail(struct operand_parser *parser, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	parser->problem = arena_string(parser->context->arena, text);
	return false;
}

static bool fail_on_syntax(struct operand_parser *parser)
{
	if (!*parser->at)
		return operand_fail(parser, "the operand ends too soon");
	return operand_fail(parser, "the operand makes no sense at \"%.32s\"", parser->at);
}

bool operand_accept(struct operand_parser *parser, const char *text)
{
	parser->at += strspn(parser->at, " ");
	if (strncmp(parser->at, text, strlen(text)) != 0)
		return false;
	parser->at += strlen(text);
	return true;
}

bool operand_expect(struct operand_parser *parser, const char *text)
{
	return operand_accept(parser, text) || fail_on_syntax(parser);
}

const char *operand_word(struct operand_parser *parser)
{
	const char *start = parser->at + strspn(parser->at, " "), *end = start;

	while (isalnum((unsigned char)*end) || (unsigned char)*end >= 0x80 || (*end && strchr("_.$", *end)))
		end++;
	parser->at = end;
	return arena_copy(parser->context->arena, start, (size_t)(end - start));
}

static bool resolve_symbol(struct operand_parser *parser, const char *name, struct operand_sum *sum)
{
	struct symbols *symbols = parser->context->symbols;
	enum symbol_lookup lookup = symbols_find(symbols, name, &sum->symbol);

	if (lookup == SYMBOL_FOUND)
		return true;
	if (lookup == SYMBOL_AMBIGUOUS)
		return operand_fail(parser, "the symbol %.200s is ambiguous: several have that name; rename one", name);
	if (!strncmp(name, ".L", 2))
		return operand_fail(parser, "the label %.200s is in no symbol table; build with -Wa,-L -Wl,--discard-none",
		                    name);
	if (symbols->is_stripped)
		return operand_fail(parser, "the symbol %.200s was stripped; install the debug file", name);
	return operand_fail(parser, "the symbol %.200s is not defined in this file", name);
}

/* term: NUMBER | SYMBOL ['@' MODIFIER] */
static bool parse_term(struct operand_parser *parser, bool is_negative, struct operand_sum *sum)
{
	const char *start = parser->at;
	const char *word = operand_word(parser);

	if (isdigit((unsigned char)*word)) {
		char *end;

		errno = 0;
		uint64_t number = strtoull(word, &end, 0);

		sum->number += is_negative ? -number : number;
		if (!*end && !errno)
			return true;
	} else if (*word && !sum->symbol && !is_negative) {
		if (operand_accept(parser, "@"))
			sum->modifier = operand_word(parser);
		return resolve_symbol(parser, word, sum);
	}
	parser->at = start;
	return fail_on_syntax(parser);
}

/* sum: ['-'] term {('+' ['-'] | '-') term} */
bool operand_sum(struct operand_parser *parser, struct operand_sum *sum)
{
	*sum = (struct operand_sum){.modifier = ""};
	do {
		if (!parse_term(parser, operand_accept(parser, "-"), sum))
			return false;
	} while (operand_accept(parser, "+") || *parser->at == '-');
	return true;
}

/* prefix: ['-'] SIZE ['f'] '@'. Returns its length, or 0 if the text has none. */
static size_t prefix_length(const char *text)
{
	size_t sign = *text == '-';
	size_t digits = strspn(text + sign, "0123456789");
	size_t length = sign + digits + (text[sign + digits] == 'f');

	return digits && text[length] == '@' ? length + 1 : 0;
}

static bool is_integer_size(unsigned long size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* A value that fits no register is offered by its address, if it has one. */
static bool apply_size(struct operand_parser *parser, unsigned long size, unsigned word_size, const char **remark)
{
	struct abi_operand *operand = &parser->operand;
	bool fits = operand->flags & ABI_OPERAND_FLOAT ? size == 4 || size == 8 : is_integer_size(size);

	if (fits && parser->register_width && size > word_size)
		return operand_fail(parser, "the 64-bit value is in a pair of registers, and the note names only one half");
	if (fits) {
		operand->size = (uint8_t)size;
		return true;
	}
	if (operand->kind != ABI_OPERAND_MEMORY || !size)
		return operand_fail(parser, "a value of %lu bytes can be read only from memory; pass a pointer to it", size);
	operand->kind = ABI_OPERAND_VALUE;
	operand->size = (uint8_t)word_size;
	operand->flags &= ~(ABI_OPERAND_SIGNED | ABI_OPERAND_FLOAT);
	*remark = arena_format(parser->context->arena, "the address of its %lu bytes", size);
	return true;
}

static bool parse_operand(struct operand_parser *parser, const char **remark)
{
	const struct grammar *grammar = find_grammar(parser->context->machine);
	const char *text = parser->at;
	size_t prefix = prefix_length(text);

	if (!grammar)
		return operand_fail(parser, "the operand is for a machine other than x86 and arm64");
	if (strlen(text) > MAX_OPERAND_TEXT)
		return operand_fail(parser, "the operand is longer than %d characters", MAX_OPERAND_TEXT);
	parser->at += prefix;
	if (!grammar->parse(parser))
		return false;
	if (*parser->at)
		return fail_on_syntax(parser);
	if (!prefix)
		return apply_size(parser, parser->register_width ? parser->register_width : grammar->word_size,
		                  grammar->word_size, remark);
	if (text[prefix - 2] == 'f')
		parser->operand.flags |= ABI_OPERAND_FLOAT;
	else if (*text == '-')
		parser->operand.flags |= ABI_OPERAND_SIGNED;
	return apply_size(parser, strtoul(text + (*text == '-'), NULL, 10), grammar->word_size, remark);
}

static struct site_argument parse_argument(const struct operand_context *context, const char *text, uint64_t address)
{
	static const struct abi_operand blank = {.base = ABI_REGISTER_ZERO, .index = ABI_REGISTER_ZERO, .size = 8};
	struct operand_parser parser = {.context = context, .site_address = address, .at = text, .operand = blank};
	struct site_argument argument = {.text = text};

	if (!parse_operand(&parser, &argument.remark)) {
		parser.operand = blank;
		parser.operand.kind = ABI_OPERAND_UNREADABLE;
	}
	argument.operand = parser.operand;
	argument.problem = parser.problem;
	return argument;
}

/* A space ends an operand, except inside brackets and around Intel's PTR. A size prefix always starts a new one, so
 * that an unclosed bracket spoils only its own. */
static size_t operand_length(const char *text)
{
	size_t length = 0;

	for (long depth = 0; text[length]; length++) {
		const char *at = text + length;

		depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
		if (*at != ' ')
			continue;

		bool is_intel = !strncmp(at, " PTR ", 5) || (length >= 4 && !strncmp(at - 4, " PTR ", 5));

		if (prefix_length(at + 1) || (depth <= 0 && !is_intel))
			break;
	}
	return length;
}

void operand_parse_all(const struct operand_context *context, const char *text, struct site *site)
{
	struct site_argument arguments[ABI_MAX_ARGUMENTS];
	uint32_t count = 0;

	for (text += strspn(text, " "); *text && count < ABI_MAX_ARGUMENTS; text += strspn(text, " ")) {
		size_t length = operand_length(text);

		arguments[count++] = parse_argument(context, arena_copy(context->arena, text, length), site->address);
		text += length;
	}
	site->argument_count = count;
	site->arguments = arena_copy(context->arena, arguments, count * sizeof(*arguments));
}
