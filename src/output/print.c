/* The layout of print(): a value with its type, and each member or element on a line of its own. */
#include "output/digits.h"
#include "output/text.h"

static void add_typed(struct buffer *out, const struct style *style, const struct value *value, size_t depth);

static void add_scalar(struct buffer *out, const struct style *style, const struct value *value)
{
	if (value->kind == VALUE_SIGNED || value->kind == VALUE_UNSIGNED) {
		list_each (enumerator, value->type->enumerators) {
			if ((uint64_t)enumerator->value == value->number) {
				buffer_add_string(out, enumerator->name);
				return;
			}
		}
	}
	text_add_quoted(out, style, value);
}

static void add_part(struct buffer *out, const struct style *style, const char *name, struct value part, size_t depth)
{
	digits_repeat(out, ' ', depth);
	if (name)
		buffer_format(out, ".%s = ", name);
	add_typed(out, style, &part, depth);
	buffer_add_string(out, ",\n");
}

static void add_typed(struct buffer *out, const struct style *style, const struct value *value, size_t depth)
{
	struct value shown = value_as_text(value);
	bool is_array = value->type->kind == TYPE_ARRAY;

	buffer_format(out, "(%s)", value->type->name);
	if (shown.kind != VALUE_BYTES) {
		add_scalar(out, style, &shown);
		return;
	}
	buffer_add_string(out, is_array ? " [\n" : " {\n");
	if (is_array)
		for (size_t i = 0; i < value_element_count(value); i++)
			add_part(out, style, NULL, value_element(value, i), depth + 1);
	else
		list_each (member, value->type->members)
			add_part(out, style, member->name, value_member(value, member), depth + 1);
	digits_repeat(out, ' ', depth);
	buffer_add_char(out, is_array ? ']' : '}');
}

void text_add_print(struct buffer *out, const struct style *style, const struct value *value)
{
	add_typed(out, style, value, 0);
	buffer_add_char(out, '\n');
}
