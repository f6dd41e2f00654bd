/* A descriptor for each conversion. Integers and strings, which nearly all records consist of, do not use stdio. */
#include "output/printf.h"

#include <ctype.h>
#include <langinfo.h>
#include <locale.h>
#include <time.h>

#include "output/digits.h"

enum {
	MAX_WIDTH = 1 << 20
}; /* `*` takes its value from a traced process */

struct field {
	const struct style *style;
	const struct format_piece *piece;
	struct value value;
	uint32_t pid;
	int width;     /* negative aligns left */
	int precision; /* negative if absent */
};

struct conversion {
	void (*add)(struct buffer *out, const struct field *field);
	unsigned base;
	bool is_signed;
	const char *alternate; /* the prefix that # asks for */
};

static const struct conversion *conversion_of(const struct format_piece *piece);

/* Groups as the user's locale does, which in the C locale is not at all. */
static void add_grouped(struct buffer *out, const char *digits, size_t count)
{
	locale_t locale = newlocale(LC_NUMERIC_MASK, "", NULL);

	for (size_t i = 0; i < count; i++) {
		if (locale && i > 0 && (count - i) % 3 == 0)
			buffer_add_string(out, nl_langinfo_l(THOUSEP, locale));
		buffer_add_char(out, digits[i]);
	}
	if (locale)
		freelocale(locale);
}

/* Adds the sign or the base's prefix, and returns what is left to print as digits. */
static uint64_t add_prefix(struct buffer *out, const struct field *field, const struct conversion *conversion)
{
	const struct value *value = &field->value;
	uint64_t number = value->number;

	if (conversion->is_signed && value->kind == VALUE_SIGNED) {
		if ((int64_t)number < 0)
			buffer_add_char(out, '-');
		else if (field->piece->shows_plus || field->piece->shows_space)
			buffer_add_char(out, field->piece->shows_plus ? '+' : ' ');
		return digits_magnitude((int64_t)number);
	}
	if (value->size < sizeof(number))
		number &= (1ULL << value->size * 8) - 1;
	if (field->piece->is_alternate && conversion->alternate && number)
		buffer_add_string(out, conversion->alternate);
	return number;
}

static void add_integer(struct buffer *out, const struct field *field)
{
	const struct format_piece *piece = field->piece;
	const struct conversion *conversion = conversion_of(piece);
	size_t start = out->size;
	uint64_t number = add_prefix(out, field, conversion);
	char room[DIGITS_MAX];
	const char *digits = digits_before(room + sizeof(room), number, conversion->base);
	int count = number == 0 && field->precision == 0 ? 0 : (int)(room + sizeof(room) - digits);
	int zeros = field->precision - count;

	if (field->precision < 0 && piece->pads_with_zeros)
		zeros = field->width - count - (int)(out->size - start);
	if (conversion->base == 8 && piece->is_alternate && zeros < 1 && (number || count == 0))
		zeros = 1;
	if (zeros > 0)
		digits_repeat(out, '0', (size_t)zeros);
	if (piece->groups_digits && conversion->base == 10)
		add_grouped(out, digits, (size_t)count);
	else
		buffer_add(out, digits, (size_t)count);
	if (piece->conversion == 'X')
		for (size_t at = start; at < out->size; at++)
			out->bytes[at] = (char)toupper(out->bytes[at]);
}

static void add_float(struct buffer *out, const struct field *field)
{
	const struct format_piece *piece = field->piece;
	struct buffer format = {0};

	buffer_format(&format, "%%%s%s%s%s*.*%c", piece->is_alternate ? "#" : "", piece->pads_with_zeros ? "0" : "",
	              piece->shows_plus ? "+" : "", piece->shows_space ? " " : "", piece->conversion);
	buffer_format(out, buffer_text(&format), field->width, field->precision, value_double(&field->value));
	buffer_free(&format);
}

static size_t visible_size(const struct field *field, size_t size)
{
	return field->precision >= 0 && (size_t)field->precision < size ? (size_t)field->precision : size;
}

static size_t text_size(const struct value *value)
{
	return value->kind == VALUE_TEXT ? value->size : value->bytes ? strnlen(value->bytes, value->size) : 0;
}

static void add_string(struct buffer *out, const struct field *field)
{
	const struct value *value = &field->value;

	if (value->kind == VALUE_TEXT || value->kind == VALUE_BYTES)
		text_add_traced(out, field->style, value->bytes, visible_size(field, text_size(value)));
	else
		text_add_plain(out, field->style, value);
}

static void add_escaped_string(struct buffer *out, const struct field *field)
{
	size_t start = out->size;

	text_add_escaped(out, field->value.bytes, text_size(&field->value));
	out->size = start + visible_size(field, out->size - start);
}

static void add_character(struct buffer *out, const struct field *field)
{
	text_add_traced(out, field->style, &(char){(char)field->value.number}, 1);
}

static void add_escaped_character(struct buffer *out, const struct field *field)
{
	text_add_escaped(out, &(char){(char)field->value.number}, 1);
}

/* A plain integer under %a is an address in the kernel, whose symbols are not read. */
static void add_symbol(struct buffer *out, const struct field *field)
{
	if (field->value.kind > VALUE_POINTER)
		add_string(out, field);
	else if (field->piece->conversion == 'A' || (int64_t)field->value.number < 0)
		text_add_location(out, field->style, VALUE_ADDRESS, field->pid, field->value.number);
	else
		digits_add_hex(out, field->value.number);
}

/* As in DTrace, a width with the - flag is the indent of the frames, and any other is that of each frame. */
static void add_stack(struct buffer *out, const struct field *field)
{
	if (field->value.kind == VALUE_STACK)
		text_add_stack(out, field->style, &field->value, field->width);
}

static void add_time(struct buffer *out, const struct field *field)
{
	time_t seconds = (int64_t)field->value.number / 1000000000;
	struct tm parts;
	char text[128];
	size_t size = 0;

	if (localtime_r(&seconds, &parts))
		size = field->piece->conversion == 'Y' ? strftime(text, sizeof(text), "%Y %b %e %T", &parts)
		                                       : strftime(text, sizeof(text), "%a, %d %b %Y %T %Z", &parts);
	buffer_add(out, text, visible_size(field, size));
}

static const struct conversion conversions[128] = {
	['d'] = {.add = add_integer, .base = 10, .is_signed = true},
	['i'] = {.add = add_integer, .base = 10, .is_signed = true},
	['u'] = {.add = add_integer, .base = 10},
	['o'] = {.add = add_integer, .base = 8},
	['x'] = {.add = add_integer, .base = 16, .alternate = "0x"},
	['X'] = {.add = add_integer, .base = 16, .alternate = "0x"},
	['p'] = {.add = add_integer, .base = 16, .alternate = "0x"},
	['e'] = {.add = add_float},
	['E'] = {.add = add_float},
	['f'] = {.add = add_float},
	['g'] = {.add = add_float},
	['G'] = {.add = add_float},
	['s'] = {.add = add_string},
	['S'] = {.add = add_escaped_string},
	['c'] = {.add = add_character},
	['C'] = {.add = add_escaped_character},
	['a'] = {.add = add_symbol},
	['A'] = {.add = add_symbol},
	['k'] = {.add = add_stack},
	['Y'] = {.add = add_time},
	['T'] = {.add = add_time},
};

static const struct conversion *conversion_of(const struct format_piece *piece)
{
	return &conversions[(unsigned char)piece->conversion % ARRAY_SIZE(conversions)];
}

bool printf_is_numeric(const struct format_piece *piece)
{
	return conversion_of(piece)->add == add_integer || conversion_of(piece)->add == add_float;
}

static bool take_value(struct printf_arguments *arguments, struct value *value)
{
	if (arguments->count == 0)
		return false;
	arguments->count--;
	*value = *arguments->values++;
	return true;
}

static int take_size(struct printf_arguments *arguments, int written, int absent)
{
	struct value value;

	if (written >= 0)
		return written < MAX_WIDTH ? written : MAX_WIDTH;
	if (written == FORMAT_ABSENT || !take_value(arguments, &value))
		return absent;

	int64_t size = (int64_t)value.number;

	return size > MAX_WIDTH ? MAX_WIDTH : size < -MAX_WIDTH ? -MAX_WIDTH : (int)size;
}

/* Returns false if there is no value to convert: a histogram prints whole, whatever the conversion. */
static bool take_aggregation(struct buffer *out, struct printf_arguments *arguments, struct value *value)
{
	if (!arguments->report)
		return false;

	const struct measure *measure = &arguments->report->measures[arguments->next_measure];
	const struct tally *tally = arguments->row->tallies[arguments->next_measure];

	if (arguments->next_measure + 1 < arguments->report->measure_count)
		arguments->next_measure++;
	if (measure->aggregator == AGGREGATOR_HISTOGRAM) {
		text_add_histogram(out, tally, measure);
		return false;
	}
	*value = value_from_signed(tally_value(tally, measure));
	return true;
}

void printf_add_conversion(struct buffer *out, const struct style *style, const struct format_piece *piece,
                           struct printf_arguments *arguments)
{
	const struct conversion *conversion = conversion_of(piece);
	struct field field = {.style = style, .piece = piece, .pid = arguments->pid};
	size_t start = out->size;

	if (!conversion->add)
		return;
	field.width = take_size(arguments, piece->width, 0);
	field.precision = take_size(arguments, piece->precision, -1);
	if (piece->aligns_left && field.width > 0)
		field.width = -field.width;
	if (piece->takes_aggregation ? !take_aggregation(out, arguments, &field.value)
	                             : !take_value(arguments, &field.value))
		return;
	conversion->add(out, &field);
	if (field.width && conversion->add != add_stack)
		digits_align(out, start, field.width);
}

void printf_add(struct buffer *out, const struct style *style, const struct format *format,
                struct printf_arguments *arguments)
{
	list_each (piece, format->pieces) {
		buffer_add(out, piece->text, piece->text_size);
		if (piece->conversion)
			printf_add_conversion(out, style, piece, arguments);
	}
}
