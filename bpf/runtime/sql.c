/* sqlshape(): a statement without its literals, comments and layout. The quoting rules are PostgreSQL's. */
#include "runtime.h"

enum place {
	IN_CODE,
	IN_WORD,
	IN_NUMBER,
	IN_STRING,
	IN_ESCAPE_STRING,
	IN_DOLLAR_STRING,
	IN_QUOTED_NAME,
	IN_LINE_COMMENT,
	IN_COMMENT,
};

struct shaping {
	u64 from, to, start;
	u64 place, has_space;
	u64 tag, tag_length; /* what opened the dollar string, with both of its $ */
	u64 list_end;        /* after the last ? that only a comma has followed; or 0 */
};

u64 string_find_character(u64 string, u64 character, u64 wants_last);

INLINE bool is_digit(u64 character)
{
	return character - '0' < 10;
}

INLINE bool is_letter(u64 character)
{
	return (character | 0x20) - 'a' < 26 || character == '_' || character >= 0x80;
}

INLINE u64 last_put(const struct shaping *shape)
{
	return shape->to > shape->start ? byte_at(shape->to - 1) : 0;
}

/* The result never outgrows what has been read, so it fits. */
INLINE void put(struct shaping *shape, u64 character)
{
	if (shape->has_space && shape->to > shape->start)
		byte_at(shape->to++) = ' ';
	shape->has_space = false;
	byte_at(shape->to++) = character;
}

/* Lists of literals differ in length, so each becomes one ?. */
FUNCTION shape_open_literal(struct shaping *shape, u64 place)
{
	if (!shape)
		return 0;
	if (shape->list_end) {
		shape->to = shape->list_end;
		shape->has_space = false;
	} else {
		put(shape, '?');
	}
	shape->list_end = shape->to;
	shape->place = place;
	return 0;
}

/* The length of $TAG$ at that $, or 0. */
INLINE u64 shape_measure_tag(u64 dollar)
{
	u64 next = byte_at(dollar + 1),
		end = next == '$' || is_letter(next) ? string_find_character(dollar + 1, '$', 0) : 0;

	return end ? end + 1 - dollar : 0;
}

FUNCTION shape_read_code(struct shaping *shape, u64 character, u64 next)
{
	if (!shape)
		return 0;

	u64 last = last_put(shape);
	bool follows_value = is_letter(last) || is_digit(last) || last == '?' || last == ')' || last == '"';

	if (character <= ' ') {
		shape->has_space = true;
	} else if ((character == '-' && next == '-') || (character == '/' && next == '*')) {
		shape->place = character == '-' ? IN_LINE_COMMENT : IN_COMMENT;
		shape->has_space = true;
		shape->from++;
	} else if (is_digit(character) || (is_digit(next) && (character == '.' || (character == '-' && !follows_value)))) {
		shape_open_literal(shape, IN_NUMBER);
	} else if (character == '\'') {
		shape_open_literal(shape, IN_STRING);
	} else if ((character | 0x20) == 'e' && next == '\'') {
		shape_open_literal(shape, IN_ESCAPE_STRING);
		shape->from++;
	} else if (character == '$' && (shape->tag_length = shape_measure_tag(shape->from - 1))) {
		shape_open_literal(shape, IN_DOLLAR_STRING);
		shape->tag = shape->from - 1;
		shape->from = shape->tag + shape->tag_length;
	} else {
		put(shape, character);
		shape->place = character == '"' ? IN_QUOTED_NAME : is_letter(character) || character == '$' ? IN_WORD : IN_CODE;
		if (character != ',')
			shape->list_end = 0;
	}
	return 0;
}

/* Returns whether the character belongs to the word, literal or comment that is being read. */
FUNCTION shape_read_inside(struct shaping *shape, u64 character, u64 next)
{
	if (!shape)
		return false;

	u64 place = shape->place;
	bool ends = false;

	if (place == IN_WORD || place == IN_QUOTED_NAME) {
		if (place == IN_WORD && !is_letter(character) && !is_digit(character) && character != '$')
			return false;
		put(shape, character);
		ends = character == '"';
	} else if (place == IN_NUMBER) {
		shape->from += (character | 0x20) == 'e' && (next == '-' || next == '+');
		return is_digit(character) || is_letter(character) || character == '.';
	} else if (place == IN_STRING || place == IN_ESCAPE_STRING) {
		if (character == '\'' ? next == '\'' : character == '\\' && next && place == IN_ESCAPE_STRING)
			shape->from++;
		else
			ends = character == '\'';
	} else if (place == IN_DOLLAR_STRING) {
		ends = character == '$' && string_starts_with(shape->from - 1, shape->tag, shape->tag_length);
		shape->from += ends ? shape->tag_length - 1 : 0;
	} else if (place == IN_COMMENT) {
		ends = character == '*' && next == '/';
		shape->from += ends;
	} else {
		ends = character == '\n';
	}
	if (ends)
		shape->place = IN_CODE;
	return true;
}

INLINE bool shape_step(struct shaping *shape)
{
	u64 character = byte_at(shape->from), next = byte_at(shape->from + 1);

	if (!character)
		return true;
	shape->from++;
	if (shape->place == IN_CODE || !shape_read_inside(shape, character, next)) {
		shape->place = IN_CODE;
		shape_read_code(shape, character, next);
	}
	return false;
}
DEFINE_LOOP(shape_step, struct shaping, 32)

FUNCTION sql_shape(u64 to, u64 statement)
{
	struct shaping shape = {.from = statement, .to = to, .start = to};

	shape_step_loop(&shape, linked(ABI_STRSIZE));
	byte_at(shape.to) = 0;
	return to;
}

EXPORTS(sql, EXPORT(sql_shape))
