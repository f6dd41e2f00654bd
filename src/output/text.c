/* The text of single values, and the default layout of an aggregation's row. */
#include "output/text.h"

#include "abi/record.h"
#include "output/digits.h"
#include "output/printf.h"
#include "util/escape.h"

enum {
	DUMP_COLUMNS = 16,
	TRACE_TEXT_WIDTH = 33,
	KEY_TEXT_WIDTH = 50,
	VALUE_WIDTH = 16
};

void text_add_traced(struct buffer *out, const struct style *style, const char *bytes, size_t size)
{
	if (style->escapes)
		escape_for_terminal(out, bytes, size);
	else
		buffer_add(out, bytes, size);
}

void text_add_line(struct buffer *out, const char *bytes, size_t size)
{
	size_t start = out->size;

	escape_for_terminal(out, bytes, size);
	for (size_t at = start; at < out->size; at++)
		if (out->bytes[at] == '\n' || out->bytes[at] == '\t')
			out->bytes[at] = ' ';
}

static bool is_printable(char byte)
{
	return byte >= ' ' && byte <= '~';
}

void text_add_escaped(struct buffer *out, const char *bytes, size_t size)
{
	static const char special[] = "\a\b\f\n\r\t\v\"\\", letters[] = "abfnrtv\"\\0";

	for (size_t i = 0; i < size; i++) {
		const char *found = memchr(special, bytes[i], sizeof(special));

		if (found)
			buffer_add(out, (char[]){'\\', letters[found - special]}, 2);
		else if (is_printable(bytes[i]))
			buffer_add_char(out, bytes[i]);
		else
			buffer_format(out, "\\%03o", (unsigned char)bytes[i]);
	}
}

/* Returns the address without its tag. */
static uint64_t look_up(const struct style *style, uint32_t pid, uint64_t address, struct symbol_names *names)
{
	bool is_return = address >> ABI_RETURN_TAG_SHIFT == ABI_RETURN_TAG;

	if (is_return)
		address ^= ABI_RETURN_TAG << ABI_RETURN_TAG_SHIFT;
	if (style->names.symbol)
		style->names.symbol(style->names.context, pid, address - is_return, names);
	names->offset += is_return;
	names->address += names->address && is_return;
	return address;
}

static void add_symbol(struct buffer *out, const struct style *style, enum value_kind kind, struct symbol_names names,
                       uint64_t address)
{
	if (names.module) {
		text_add_traced(out, style, names.module, strlen(names.module));
		if (kind == VALUE_MODULE)
			return;
		buffer_add_char(out, '`');
	}
	if (!names.function || kind == VALUE_MODULE) {
		if (style->hides_addresses)
			buffer_add_string(out, "[unknown]");
		else
			digits_add_hex(out, names.address ? names.address : address);
		return;
	}
	text_add_traced(out, style, names.function, strlen(names.function));
	if (kind == VALUE_ADDRESS && names.offset) {
		buffer_add_char(out, '+');
		digits_add_hex(out, names.offset);
	}
}

static void add_frame(struct buffer *out, const struct style *style, enum value_kind kind,
                      const struct symbol_names *names, uint64_t address)
{
	add_symbol(out, style, kind, *names, address);
	if (names->file) {
		buffer_add_string(out, TEXT_BEFORE_FILE);
		text_add_traced(out, style, names->file, strlen(names->file));
		buffer_format(out, ":%u", names->line);
	}
	if (names->is_inlined)
		buffer_add_string(out, TEXT_INLINED);
}

void text_add_location(struct buffer *out, const struct style *style, enum value_kind kind, uint32_t pid,
                       uint64_t address)
{
	struct symbol_names names = {0};

	address = look_up(style, pid, address, &names);
	if (kind == VALUE_ADDRESS)
		add_frame(out, style, kind, &names, address);
	else
		add_symbol(out, style, kind, names, address);
}

struct buffer text_frames(const struct style *style, enum value_kind kind, const struct value *stack)
{
	struct buffer frames = {0};

	for (size_t i = 0; i < value_depth(stack); i++) {
		struct symbol_names names = {0};
		uint64_t address = look_up(style, stack->pid, value_frame(stack, i), &names);

		for (size_t level = 0; level <= names.inlined_count; level++) {
			add_frame(&frames, style, kind, level < names.inlined_count ? &names.inlined[level] : &names, address);
			buffer_add_char(&frames, '\0');
		}
	}
	if (stack->is_cut)
		buffer_add(&frames, TEXT_CUT_STACK, sizeof(TEXT_CUT_STACK));
	return frames;
}

void text_split_frame(char *frame, struct symbol_names *names)
{
	size_t length = strlen(frame), mark = strlen(TEXT_INLINED);
	char *place = NULL;

	names->is_inlined = length > mark && !strcmp(frame + length - mark, TEXT_INLINED);
	if (names->is_inlined)
		frame[length - mark] = '\0';

	char *colon = strrchr(frame, ':');
	size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;

	if (!digits || digits > 9 || colon[1 + digits] || (colon[1] == '0' && digits > 1))
		return;
	/* A folder's name can have the word too, so the one after an offset counts, or else the last. */
	for (char *at = frame; (at = strstr(at, TEXT_BEFORE_FILE)) && at < colon; at++) {
		const char *plus = memrchr(frame, '+', (size_t)(at - frame));

		place = at;
		if (plus && plus + 1 + strspn(plus + 1, "x0123456789abcdef") == at)
			break;
	}
	if (!place)
		return;
	*place = *colon = '\0';
	names->file = place + strlen(TEXT_BEFORE_FILE);
	names->line = (uint32_t)strtoul(colon + 1, NULL, 10);
}

void text_add_stack(struct buffer *out, const struct style *style, const struct value *stack, int width)
{
	struct buffer frames = text_frames(style, VALUE_ADDRESS, stack);

	buffer_add_char(out, '\n');
	text_each_frame (frame, &frames) {
		size_t start = out->size;

		digits_repeat(out, ' ', width < 0 ? digits_magnitude(width) : 0);
		buffer_add_string(out, frame);
		digits_align(out, start, width < 0 ? 0 : width);
		buffer_add_char(out, '\n');
	}
	buffer_free(&frames);
}

void text_add_dump(struct buffer *out, const char *bytes, size_t size)
{
	if (size)
		buffer_add_string(out, "\n             0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f  0123456789abcdef\n");
	for (size_t row = 0; row < size; row += DUMP_COLUMNS) {
		size_t count = size - row < DUMP_COLUMNS ? size - row : DUMP_COLUMNS;

		buffer_format(out, "     %5zx:", row);
		for (size_t i = 0; i < count; i++) {
			buffer_add_char(out, ' ');
			digits_add_byte(out, (unsigned char)bytes[row + i]);
		}
		digits_repeat(out, ' ', 3 * (DUMP_COLUMNS - count) + 2);
		for (size_t i = 0; i < count; i++)
			buffer_add(out, is_printable(bytes[row + i]) ? &bytes[row + i] : ".", 1);
		buffer_add_char(out, '\n');
	}
}

static void add_frames(struct buffer *out, const struct style *style, const struct value *stack)
{
	struct buffer frames = text_frames(style, VALUE_ADDRESS, stack);

	text_each_frame (frame, &frames) {
		buffer_add_string(out, frame == frames.bytes ? "" : " ");
		buffer_add_string(out, frame);
	}
	buffer_free(&frames);
}

void text_add_plain(struct buffer *out, const struct style *style, const struct value *value)
{
	switch (value->kind) {
	case VALUE_SIGNED:
		digits_add_signed(out, (int64_t)value->number);
		break;
	case VALUE_UNSIGNED:
		digits_add_unsigned(out, value->number);
		break;
	case VALUE_POINTER:
		digits_add_hex(out, value->number);
		break;
	case VALUE_FLOAT:
		digits_add_double(out, value_double(value));
		break;
	case VALUE_TEXT:
		text_add_traced(out, style, value->bytes, value->size);
		break;
	case VALUE_BYTES:
		for (size_t i = 0; i < value->size; i++)
			digits_add_byte(out, (unsigned char)value->bytes[i]);
		break;
	case VALUE_STACK:
		add_frames(out, style, value);
		break;
	case VALUE_NULL:
		buffer_add_string(out, "NULL");
		break;
	case VALUE_BAD_ADDRESS:
		buffer_format(out, "<invalid address 0x%llx>", (unsigned long long)value->number);
		break;
	case VALUE_UNREADABLE:
		buffer_add_string(out, "<unreadable>");
		break;
	default:
		text_add_location(out, style, value->kind, value->pid, value->number);
	}
}

void text_add_quoted(struct buffer *out, const struct style *style, const struct value *value)
{
	if (value->kind != VALUE_TEXT) {
		text_add_plain(out, style, value);
		return;
	}
	buffer_add_char(out, '"');
	for (size_t at = 0, length; at < value->size; at += length) {
		length = utf8_length(value->bytes + at, value->size - at);
		if (length > 1) {
			text_add_traced(out, style, value->bytes + at, length);
		} else {
			length = 1;
			text_add_escaped(out, value->bytes + at, length);
		}
	}
	buffer_add_char(out, '"');
}

void text_add_utf8(struct buffer *out, const struct style *style, const struct value *value)
{
	struct value shown = value_as_text(value);
	struct buffer text = {0};

	text_add_plain(&text, style, &shown);
	for (size_t at = 0, length; at < text.size; at += length ? length : 1) {
		bool looks_escaped = text.bytes[at] == '\\' && at + 1 < text.size && text.bytes[at + 1] == 'x';

		length = utf8_length(text.bytes + at, text.size - at);
		if (length && !looks_escaped) {
			buffer_add(out, text.bytes + at, length);
		} else {
			buffer_add_string(out, "\\x");
			digits_add_byte(out, (unsigned char)text.bytes[at]);
		}
	}
	buffer_free(&text);
}

/* A space and a right-aligned number, or two spaces and left-aligned text. DTrace shows pointers in decimal here. */
static void add_column(struct buffer *out, const struct style *style, const struct value *value, int width)
{
	digits_repeat(out, ' ', width == 0 ? 0 : width > 0 ? 1 : 2);

	size_t start = out->size;

	if (value->kind == VALUE_POINTER)
		digits_add_unsigned(out, value->number);
	else
		text_add_plain(out, style, value);
	digits_align(out, start, width);
}

static bool is_number(const struct value *value)
{
	return value->kind <= VALUE_FLOAT;
}

static void add_raw(struct buffer *out, const struct style *style, const struct value *value)
{
	struct buffer padded = {0};

	if (is_number(value)) {
		text_add_dump(out, (const char *)&value->number, value->size);
		return;
	}
	buffer_add(&padded, value->bytes, value->size);
	if (value->size <= style->settings->strsize)
		digits_repeat(&padded, '\0', style->settings->strsize + 1 - value->size);
	text_add_dump(out, padded.bytes, padded.size);
	buffer_free(&padded);
}

void text_add_trace(struct buffer *out, const struct style *style, const struct value *value)
{
	static const int widths[] = {[1] = 3, [2] = 5, [4] = 10, [8] = 19};
	struct value shown = style->settings->rawbytes ? *value : value_as_text(value);
	bool is_padded = !style->is_bare && !style->settings->quiet;

	if (!is_number(&shown) && shown.kind != VALUE_TEXT)
		text_add_key(out, style, &shown);
	else if (style->settings->rawbytes)
		add_raw(out, style, &shown);
	else if (!is_padded)
		add_column(out, style, &shown, 0);
	else if (shown.kind == VALUE_TEXT)
		add_column(out, style, &shown, -TRACE_TEXT_WIDTH);
	else
		add_column(out, style, &shown, widths[shown.size] + (shown.size == 8 && shown.kind != VALUE_SIGNED));
}

void text_add_key(struct buffer *out, const struct style *style, const struct value *key)
{
	static const int widths[] = {[1] = 3, [2] = 5, [4] = 8, [8] = 16};
	struct value shown = style->settings->rawbytes ? *key : value_as_text(key);

	if (shown.kind == VALUE_STACK)
		text_add_stack(out, style, &shown, -(int)style->settings->stackindent);
	else if (shown.kind == VALUE_BYTES)
		text_add_dump(out, shown.bytes, shown.size);
	else
		add_column(out, style, &shown, is_number(&shown) ? widths[shown.size] : -KEY_TEXT_WIDTH);
}

void text_add_brief_keys(struct buffer *out, const struct style *style, const struct value *keys, size_t count)
{
	struct style brief = *style;
	struct buffer text = {0};

	brief.escapes = false;
	brief.hides_addresses = true;
	for (size_t i = 0; i < count; i++) {
		struct value key = value_as_text(&keys[i]);

		buffer_add_string(&text, i > 0 ? "  " : "");
		if (key.kind != VALUE_STACK)
			text_add_plain(&text, &brief, &key);
		else if (value_depth(&key))
			text_add_location(&text, &brief, VALUE_SYMBOL, key.pid, value_frame(&key, 0));
		else
			buffer_add_string(&text, "[empty]");
	}
	text_add_line(out, text.bytes, text.size);
	buffer_free(&text);
}

void text_add_row(struct buffer *out, const struct style *style, const struct report *report, const struct row *row)
{
	if (report->format) {
		struct printf_arguments arguments = {
			.values = row->keys, .count = report->key_count, .report = report, .row = row};

		printf_add(out, style, report->format, &arguments);
		return;
	}
	for (size_t i = 0; i < report->key_count; i++)
		text_add_key(out, style, &row->keys[i]);
	for (size_t i = 0; i < report->measure_count; i++) {
		if (report->measures[i].aggregator == AGGREGATOR_HISTOGRAM) {
			text_add_histogram(out, row->tallies[i], &report->measures[i]);
		} else {
			struct value value = value_from_signed(tally_value(row->tallies[i], &report->measures[i]));

			add_column(out, style, &value, VALUE_WIDTH);
		}
	}
	buffer_add_char(out, '\n');
}
