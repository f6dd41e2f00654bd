/* D's functions that join, cut and search strings. `to` is room for a string, and positions are signed. */
#include "runtime.h"

FUNCTION string_join(u64 to, u64 first, u64 second)
{
	u64 length = string_copy(to, first, linked(ABI_STRSIZE));

	if (byte_at(second + string_copy(to + length, second, linked(ABI_STRSIZE) - length)))
		count(ABI_COUNT_CUT_STRING);
	return to;
}

FUNCTION string_part(u64 to, u64 string, s64 start, s64 wanted)
{
	s64 length = (s64)string_length(string);

	if (start < 0)
		start += length;

	s64 end = wanted < 0 ? length + wanted : start + wanted;

	if (start < 0)
		start = 0;
	string_copy(to, string + smaller(start, length), end > start ? end - start : 0);
	return to;
}

struct search {
	u64 string, wanted, wanted_length;
	s64 at, last, step;
};

INLINE bool try_position(struct search *search)
{
	u64 here = search->string + search->at;

	if (search->at < 0 || search->at > search->last) {
		search->at = -1;
		return true;
	}
	if (!search->wanted_length ||
	    (byte_at(here) == byte_at(search->wanted) && string_starts_with(here, search->wanted, search->wanted_length)))
		return true;
	search->at += search->step;
	return false;
}
DEFINE_LOOP(try_position, struct search, 16)

FUNCTION string_search(u64 string, u64 wanted, s64 start, s64 step)
{
	struct search search = {string, wanted, string_length(wanted), start, 0, step};

	search.last = (s64)(string_length(string) - search.wanted_length);
	/* The empty string is found at the nearer end, however far outside the start lies. */
	if (start > search.last && (step < 0 || !search.wanted_length))
		search.at = search.last;
	if (start < 0 && (step > 0 || !search.wanted_length))
		search.at = 0;
	try_position_loop(&search, linked(ABI_STRSIZE) + 2);
	return search.at;
}

FUNCTION string_index(u64 string, u64 wanted, s64 start)
{
	return string_search(string, wanted, start, 1);
}

FUNCTION string_last_index(u64 string, u64 wanted, s64 start)
{
	return string_search(string, wanted, start, -1);
}

FUNCTION string_find(u64 string, u64 wanted)
{
	s64 position = (s64)string_search(string, wanted, 0, 1);

	return position < 0 ? ABI_STRING_NULL : string + position;
}

struct scan {
	u64 at, character, found, wants_last;
};

INLINE bool try_character(struct scan *scan)
{
	u8 character = byte_at(scan->at);

	if (character == (u8)scan->character)
		scan->found = scan->at;
	scan->at++;
	return !character || (scan->found && !scan->wants_last);
}
DEFINE_LOOP(try_character, struct scan, 16)

FUNCTION string_find_character(u64 string, u64 character, u64 wants_last)
{
	struct scan scan = {string, character, ABI_STRING_NULL, wants_last};

	try_character_loop(&scan, linked(ABI_STRSIZE) + 1);
	return scan.found;
}

struct token {
	u64 at, start, delimiters;
};

INLINE bool extend_token(struct token *token)
{
	u8 character = byte_at(token->at);

	if (!character)
		return true;
	if (string_find_character(token->delimiters, character, false)) {
		if (token->start != token->at)
			return true;
		token->start++;
	}
	token->at++;
	return false;
}
DEFINE_LOOP(extend_token, struct token, 16)

FUNCTION string_token(u64 frame, u64 to, u64 string, u64 delimiters)
{
	struct abi_frame *state = frame_at(frame);

	if (string != ABI_STRING_NULL) {
		state->next_token = frame + linked(ABI_FRAME_TOKENS);
		string_copy(state->next_token, string, linked(ABI_STRSIZE));
	}
	if (!state->next_token)
		return fault(frame, ABI_FAULT_BAD_ADDRESS, 0);

	struct token token = {state->next_token, state->next_token, delimiters};

	extend_token_loop(&token, linked(ABI_STRSIZE) + 1);
	state->next_token = token.at;
	return string_copy(to, token.start, token.at - token.start) ? to : ABI_STRING_NULL;
}

INLINE bool change_letter(struct scan *scan)
{
	u8 *character = at(scan->at++);

	if (*character - scan->character < 26)
		*character ^= 'a' ^ 'A';
	return !*character;
}
DEFINE_LOOP(change_letter, struct scan, 16)

/* Changes the case of the 26 letters from `first` on. */
FUNCTION string_change_case(u64 to, u64 string, u64 first)
{
	struct scan scan = {.at = to, .character = first};

	string_copy(to, string, linked(ABI_STRSIZE));
	change_letter_loop(&scan, linked(ABI_STRSIZE) + 1);
	return to;
}

EXPORTS(text, EXPORT(string_join) EXPORT(string_part) EXPORT(string_index) EXPORT(string_last_index) EXPORT(string_find)
                  EXPORT(string_token) EXPORT(string_change_case))
