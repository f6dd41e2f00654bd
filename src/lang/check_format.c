/* The formats of printf() and its kin: parsing them, and matching them to arguments or keys. */
#include <ctype.h>

#include "lang/checker.h"
#include "lang/format.h"

enum {
	MAX_WIDTH = 65536,
	POINTER_WIDTH = 16, /* the width that `%?` stands for */
};

#define KIND(kind) (1U << (kind))

struct conversion {
	const char *letters;
	unsigned kinds;
	const char *wanted;
};

static const struct conversion conversions[] = {
	{"diu", KIND(TYPE_INTEGER), "an integer"},
	{"oxX", KIND(TYPE_INTEGER) | KIND(TYPE_POINTER), "an integer"},
	{"cC", KIND(TYPE_INTEGER), "a character"},
	{"sS", KIND(TYPE_STRING), "a string"},
	{"p", KIND(TYPE_INTEGER) | KIND(TYPE_POINTER), "a pointer or an integer"},
	{"aA", KIND(TYPE_INTEGER) | KIND(TYPE_POINTER) | KIND(TYPE_SYMBOL) | KIND(TYPE_MODULE) | KIND(TYPE_ADDRESS),
     "an address or a symbol"},
	{"k", KIND(TYPE_STACK), "a stack"},
	{"YT", KIND(TYPE_INTEGER), "a time in nanoseconds"},
	{"eEfgG", KIND(TYPE_FLOAT), "a floating-point value or a probe's argument"},
};

/* A format that is being read. */
struct cursor {
	struct checker *checker;
	struct position position;
	const char *text;
};

static const struct conversion *find_conversion(char letter)
{
	for (size_t i = 0; letter && i < ARRAY_SIZE(conversions); i++)
		if (strchr(conversions[i].letters, letter))
			return &conversions[i];
	return NULL;
}

static bool accept(struct cursor *cursor, char character)
{
	if (*cursor->text != character)
		return false;
	cursor->text++;
	return true;
}

static int read_size(struct cursor *cursor, int absent)
{
	int size = 0;

	if (accept(cursor, '*'))
		return FORMAT_STAR;
	if (accept(cursor, '?'))
		return POINTER_WIDTH;
	if (!isdigit((unsigned char)*cursor->text))
		return absent;
	for (; isdigit((unsigned char)*cursor->text); cursor->text++) {
		size = size * 10 + *cursor->text - '0';
		if (size > MAX_WIDTH)
			FAIL(cursor->checker, cursor->position, "D_LIMIT", "a width or a precision can be at most %d", MAX_WIDTH);
	}
	return size;
}

static bool accept_flag(struct cursor *cursor, struct format_piece *piece)
{
	static const char letters[] = "#0-+ '@";
	bool *const flags[] = {&piece->is_alternate, &piece->pads_with_zeros, &piece->aligns_left,      &piece->shows_plus,
	                       &piece->shows_space,  &piece->groups_digits,   &piece->takes_aggregation};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (accept(cursor, letters[i])) {
			*flags[i] = true;
			/* In C, - overrules 0. In D the later one wins. */
			if (letters[i] == '0')
				piece->aligns_left = false;
			return true;
		}
	}
	return false;
}

/* Reads a length modifier (h, l, ll ...). Returns the conversion letters that may follow it, or NULL if any may. */
static const char *read_length(struct cursor *cursor, struct format_piece *piece)
{
	if (accept(cursor, 'h')) {
		piece->is_short = true;
		return "diouxX";
	}
	if (accept(cursor, 'l')) {
		piece->is_long = true;
		return accept(cursor, 'l') ? "diouxX" : "diouxXeEfgG";
	}
	if (accept(cursor, 'L'))
		return "eEfgG";
	return accept(cursor, 'w') ? "c" : NULL;
}

/* conversion: "%" (flag | width | "." precision)* length? letter   As in DTrace, flags can follow the width. */
static void read_conversion(struct cursor *cursor, struct format_piece *piece)
{
	const char *start = cursor->text++;

	for (;;) {
		if (piece->precision == FORMAT_ABSENT && accept(cursor, '.'))
			piece->precision = read_size(cursor, 0);
		else if (accept_flag(cursor, piece))
			continue;
		else if (piece->width != FORMAT_ABSENT || (piece->width = read_size(cursor, FORMAT_ABSENT)) == FORMAT_ABSENT)
			break;
	}
	const char *letters = read_length(cursor, piece);

	piece->conversion = *cursor->text;
	if (!piece->conversion)
		FAIL(cursor->checker, cursor->position, "D_SYNTAX",
		     "the format ends inside the conversion %s; %%%% prints a %%", start);
	cursor->text++;
	if (!find_conversion(piece->conversion) || (letters && !strchr(letters, piece->conversion)))
		FAIL(cursor->checker, cursor->position, "D_SYNTAX", "%.*s is not a conversion of D's formats",
		     (int)(cursor->text - start), start);
}

static struct format_piece *read_piece(struct cursor *cursor)
{
	struct format_piece piece = {.width = FORMAT_ABSENT, .precision = FORMAT_ABSENT};
	const char *start = cursor->text;

	cursor->text += strcspn(start, "%");
	piece.text_size = (size_t)(cursor->text - start);
	if (cursor->text[0] == '%' && cursor->text[1] == '%') {
		piece.text_size++;
		cursor->text += 2;
	} else if (*cursor->text) {
		read_conversion(cursor, &piece);
	}
	piece.text = arena_copy(cursor->checker->arena, start, piece.text_size);
	return arena_copy(cursor->checker->arena, &piece, sizeof(piece));
}

/* Moves the first argument to the call's format. */
static void take_format(struct checker *checker, struct node *call)
{
	const struct node *first = call->arguments;
	struct cursor cursor = {checker, first->position, first->text};
	struct format *format = arena_new(checker->arena, sizeof(*format));

	if (first->kind != NODE_STRING)
		FAIL(checker, first->position, "D_PRINTF_ARG_FMT", "the format of %s() must be a string literal",
		     call->builtin->name);
	if (strlen(first->text) > SETTINGS_MAX_STRSIZE)
		FAIL(checker, first->position, "D_LIMIT", "a format can have at most %d characters", SETTINGS_MAX_STRSIZE);
	bool names_file = strcmp(call->builtin->name, "freopen") == 0;

	if (names_file && strcmp(first->text, ".") == 0)
		FAIL(checker, first->position, "D_FREOPEN_INVALID", "freopen() needs a file, or \"\" for the first output");
	if (!*first->text && !names_file)
		FAIL(checker, first->position, "D_PRINTF_FMT_EMPTY", "the format of %s() is empty", call->builtin->name);
	for (struct format_piece **end = &format->pieces; *cursor.text; end = &(*end)->next) {
		*end = read_piece(&cursor);
		checker->work++;
	}
	call->format = format;
	call->arguments = first->next;
}

static void match_type(struct checker *checker, struct position position, const struct format_piece *piece,
                       const struct type *type)
{
	const struct conversion *conversion = find_conversion(piece->conversion);
	const char *remedy = "";

	if (conversion->kinds == KIND(TYPE_STRING) && type_is_scalar(type))
		remedy = "; copyinstr() reads the string at an address";
	if (!(conversion->kinds & KIND(type->kind)))
		FAIL(checker, position, "D_PRINTF_ARG_TYPE", "%%%c needs %s, not %s%s", piece->conversion, conversion->wanted,
		     type->name, remedy);
	if (strchr("YT", piece->conversion) && type->size != 8)
		FAIL(checker, position, "D_PRINTF_ARG_TYPE", "%%%c needs 64-bit nanoseconds, such as walltimestamp, not %s",
		     piece->conversion, type->name);
	if (type->kind == TYPE_INTEGER && ((piece->is_short && type->size != 2) || (piece->is_long && type->size != 8)))
		FAIL(checker, position, "D_PRINTF_ARG_TYPE", "this conversion needs a %d-bit integer, not %s; %%%c takes any",
		     piece->is_short ? 16 : 64, type->name, piece->conversion);
}

static unsigned count_stars(const struct format_piece *piece)
{
	return (piece->width == FORMAT_STAR ? 1U : 0U) + (piece->precision == FORMAT_STAR ? 1U : 0U);
}

static void match_star(struct checker *checker, struct position position, const struct type *type)
{
	if (!type)
		FAIL(checker, position, "D_PRINTF_DYN_PROTO", "a * in the format has no value to take");
	if (type->kind != TYPE_INTEGER)
		FAIL(checker, position, "D_PRINTF_DYN_TYPE", "a * in the format needs an integer, not %s", type->name);
}

static struct node *adapt(struct checker *checker, const struct format_piece *piece, struct node *argument)
{
	unsigned kinds = find_conversion(piece->conversion)->kinds;

	checker_require_value(checker, argument, "D_PRINTF_ARG_TYPE");
	if (kinds == KIND(TYPE_STRING) && (argument->type->kind == TYPE_ARRAY || argument->type->is_c_string) &&
	    type_is_text(argument->type))
		return node_convert(checker, argument, checker->string);
	if (kinds == KIND(TYPE_FLOAT) && argument->kind == NODE_ARGUMENT)
		return node_convert(checker, argument, &type_double);
	return piece->conversion == 'p' ? node_decay(checker, argument) : argument;
}

void check_printf(struct checker *checker, struct node *call)
{
	struct node **link = &call->arguments;

	check_argument_count(checker, call, 1, UINT32_MAX);
	take_format(checker, call);
	list_each (piece, call->format->pieces) {
		if (!piece->conversion)
			continue;
		if (piece->takes_aggregation)
			FAIL(checker, call->position, "D_PRINTF_AGG_CONV", "%%@ can only be used in printa()");
		for (unsigned stars = count_stars(piece); stars > 0; stars--, link = &(*link)->next)
			match_star(checker, call->position, *link ? (*link)->type : NULL);
		if (!*link)
			FAIL(checker, call->position, "D_PRINTF_ARG_PROTO", "%%%c in the format has no argument",
			     piece->conversion);
		struct node *next = (*link)->next;

		(*link)->next = NULL;
		*link = adapt(checker, piece, *link);
		(*link)->next = next;
		match_type(checker, (*link)->position, piece, (*link)->type);
		link = &(*link)->next;
	}
	if (*link)
		FAIL(checker, (*link)->position, "D_PRINTF_ARG_EXTRA", "the format has no conversion for this argument");
}

void check_printa(struct checker *checker, struct node *call)
{
	check_argument_count(checker, call, 1, UINT32_MAX);
	if (call->arguments->type->kind == TYPE_STRING)
		take_format(checker, call);
	if (!call->arguments)
		FAIL(checker, call->position, "D_PRINTA_PROTO", "printa() needs an aggregation after its format");
	list_each (argument, call->arguments)
		if (argument->kind != NODE_AGGREGATION)
			FAIL(checker, argument->position, "D_PRINTA_AGGARG", "printa() prints aggregations, not %s",
			     argument->type->name);
}

static void match_joined(struct checker *checker, const struct aggregation *first, const struct node *other)
{
	const struct aggregation *aggregation = other->aggregation;

	if (aggregation->key_count != first->key_count)
		FAIL(checker, other->position, "D_PRINTA_AGGKEY", "@%s and @%s have different numbers of keys", first->name,
		     aggregation->name);
	for (uint32_t i = 0; i < first->key_count; i++) {
		const struct type *left = first->key_types[i], *right = aggregation->key_types[i];

		if (left->kind != right->kind || (left->kind != TYPE_INTEGER && !type_equals(left, right)))
			FAIL(checker, other->position, "D_PRINTA_AGGPROTO", "key %u is of type %s in @%s, but %s in @%s", i + 1,
			     left->name, first->name, right->name, aggregation->name);
	}
}

void check_printa_keys(struct checker *checker, const struct node *call)
{
	const struct aggregation *first = call->arguments->aggregation;
	const struct type **keys = first->key_types, **end = keys + first->key_count;

	list_each (other, call->arguments->next)
		match_joined(checker, first, other);
	list_each (piece, call->format ? call->format->pieces : NULL) {
		if (!piece->conversion)
			continue;
		for (unsigned stars = count_stars(piece); stars > 0; stars--, keys++)
			match_star(checker, call->position, keys < end ? *keys : NULL);
		if (!piece->takes_aggregation && keys == end)
			FAIL(checker, call->position, "D_PRINTF_ARG_PROTO", "@%s has no key left for %%%c; %%@%c prints its value",
			     first->name, piece->conversion, piece->conversion);
		match_type(checker, call->position, piece, piece->takes_aggregation ? &type_int64 : *keys++);
	}
}
