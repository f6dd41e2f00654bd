/* json(text, "a.b[2].c"): the text of one value in a JSON document, or NULL. A string comes without its quotes and
 * with its escapes as they are. What is passed on the way is checked only for balance.
 *
 * BPF calls nest only eight deep, so this is one loop over characters, and `state` says what comes next. */
#include "runtime.h"

enum state {
	CONTAINER, /* the object or array that the selector's next part looks into; or the result */
	SELECTOR,
	MEMBER,
	COLON,
	COMMA,
	PASSING, /* over a key or a value, and then on to `after` */
	FOUND,
	FAILED,
};

struct query {
	u32 at, start, depth;
	u32 selector, name, name_length;
	u32 index; /* of the wanted element, counted down */
	u8 state, after, in_string, is_array, is_wanted;
};

INLINE bool is_blank(u8 character)
{
	return character == ' ' || character == '\t' || character == '\n' || character == '\r';
}

INLINE enum state pass(struct query *query, enum state after)
{
	query->start = query->at;
	query->after = after;
	return PASSING;
}

INLINE enum state at_container(struct query *query, u8 character)
{
	u8 next = byte_at(query->selector);

	if (!next)
		return pass(query, FOUND);
	query->selector += next == '.' || next == '[';
	query->name = query->selector;
	query->index = 0;
	query->is_array = character == '[';
	query->at++;
	return character == '{' || character == '[' ? SELECTOR : FAILED;
}

INLINE enum state in_selector(struct query *query)
{
	u8 next = byte_at(query->selector);

	if (!next || next == '.' || next == '[' || next == ']') {
		query->name_length = query->selector - query->name;
		query->selector += next == ']';
		return query->is_array && !query->name_length ? FAILED : MEMBER;
	}
	query->selector++;
	query->index = query->index * 10 + next - '0';
	return query->is_array && (next < '0' || next > '9' || query->index >> 24) ? FAILED : SELECTOR;
}

INLINE enum state at_member(struct query *query, u8 character)
{
	if (query->is_array)
		return query->index-- ? pass(query, COMMA) : CONTAINER;
	if (character != '"')
		return FAILED;
	query->is_wanted = string_starts_with(query->at + 1, query->name, query->name_length) &&
	                   byte_at(query->at + 1 + query->name_length) == '"';
	return pass(query, COLON);
}

INLINE enum state passing(struct query *query, u8 character)
{
	bool closes = character == '}' || character == ']';

	if (!query->in_string && !query->depth && (!character || closes || character == ',' || is_blank(character)))
		return query->at == query->start ? FAILED : query->after;
	if (!character)
		return FAILED;
	query->at++;
	if (character == '"')
		query->in_string ^= true;
	else if (query->in_string)
		query->at += character == '\\' && byte_at(query->at);
	else
		query->depth += (character == '{' || character == '[') - closes;
	return (character == '"' || closes) && !query->in_string && !query->depth ? query->after : PASSING;
}

FUNCTION json_next_state(struct query *query)
{
	if (!query)
		return FAILED;

	u8 character = byte_at(query->at);

	if (query->state == PASSING && (query->at > query->start || !is_blank(character)))
		return passing(query, character);
	if (query->state == SELECTOR)
		return in_selector(query);
	if (is_blank(character)) {
		query->start = ++query->at;
		return query->state;
	}
	if (query->state == CONTAINER)
		return at_container(query, character);
	if (query->state == MEMBER)
		return at_member(query, character);
	query->at++;
	if (query->state == COMMA)
		return character == ',' ? MEMBER : FAILED;
	return character != ':' ? FAILED : query->is_wanted ? CONTAINER : pass(query, COMMA);
}

INLINE bool json_step(struct query *query)
{
	query->state = json_next_state(query);
	return query->state >= FOUND;
}
DEFINE_LOOP(json_step, struct query, 64)

FUNCTION json_select(u64 to, u64 text, u64 selector)
{
	struct query query;

	__builtin_memset(&query, 0, sizeof(query));
	query.at = text;
	query.selector = selector;
	json_step_loop(&query, 4 * linked(ABI_STRSIZE));
	if (query.state != FOUND)
		return ABI_STRING_NULL;

	u64 quotes = byte_at(query.start) == '"';

	string_copy(to, query.start + quotes, query.at - query.start - 2 * quotes);
	return to;
}

EXPORTS(json, EXPORT(json_select))
