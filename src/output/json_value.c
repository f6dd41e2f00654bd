/* The JSON form of each kind of value. */
#include "output/json_value.h"

#include "output/json.h"

static void write_plain(struct buffer *out, const struct style *style, const struct value *value)
{
	struct buffer text = {0};

	text_add_plain(&text, style, value);
	json_write_string(out, text.bytes, text.size);
	buffer_free(&text);
}

static void write_stack(struct buffer *out, const struct style *style, const struct value *stack)
{
	struct buffer frames = text_frames(style, style->hides_addresses ? VALUE_SYMBOL : VALUE_ADDRESS, stack);

	buffer_add_char(out, '[');
	text_each_frame (frame, &frames) {
		json_write_comma(out);
		json_write_text(out, frame);
	}
	buffer_add_char(out, ']');
	buffer_free(&frames);
}

static void write_part(struct buffer *out, const struct style *style, const char *name, struct value part)
{
	json_write_comma(out);
	if (name) {
		json_write_text(out, name);
		buffer_add_char(out, ':');
	}
	json_write_value(out, style, &part);
}

static void write_parts(struct buffer *out, const struct style *style, const struct value *whole)
{
	struct value text = value_as_text(whole);
	bool is_array = whole->type->kind == TYPE_ARRAY;

	if (text.kind == VALUE_TEXT) {
		json_write_string(out, text.bytes, text.size);
		return;
	}
	if (!is_array && !whole->type->members) { /* a key from a recording, which does not have the struct's layout */
		json_write_hex(out, whole->bytes, whole->size);
		return;
	}
	buffer_add_char(out, is_array ? '[' : '{');
	if (is_array)
		for (size_t i = 0; i < value_element_count(whole); i++)
			write_part(out, style, NULL, value_element(whole, i));
	else
		list_each (member, whole->type->members)
			write_part(out, style, member->name ? member->name : "", value_member(whole, member));
	buffer_add_char(out, is_array ? ']' : '}');
}

bool json_write_value(struct buffer *out, const struct style *style, const struct value *value)
{
	if (value->kind == VALUE_TEXT)
		return json_write_string(out, value->bytes, value->size);
	if (value->kind == VALUE_SIGNED)
		json_write_signed(out, (int64_t)value->number);
	else if (value->kind == VALUE_UNSIGNED)
		json_write_unsigned(out, value->number);
	else if (value->kind == VALUE_FLOAT)
		json_write_double(out, value_double(value));
	else if (value->kind == VALUE_BYTES)
		write_parts(out, style, value);
	else if (value->kind == VALUE_STACK)
		write_stack(out, style, value);
	else if (value->kind >= VALUE_NULL)
		buffer_add_string(out, "null");
	else
		write_plain(out, style, value);
	return true;
}

void json_write_losses(struct buffer *out, const struct summary *summary)
{
	JSON_FIELD(out, "drops");
	json_write_unsigned(out, summary->drops);
	JSON_FIELD(out, "faults");
	json_write_unsigned(out, summary->faults);
	JSON_FIELD(out, "gaps");
	json_write_unsigned(out, summary->gaps);
}
