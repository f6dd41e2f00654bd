/* basename(), dirname() and cleanpath(). They look only at the text. */
#include "runtime.h"

struct retreat {
	u64 start, end, over_slashes;
};

INLINE bool step_back(struct retreat *retreat)
{
	if (retreat->end <= retreat->start || (byte_at(retreat->end - 1) == '/') != retreat->over_slashes)
		return true;
	retreat->end--;
	return false;
}
DEFINE_LOOP(step_back, struct retreat, 16)

/* Moves an end back over slashes, or over all else. */
FUNCTION path_retreat(u64 start, u64 end, u64 over_slashes)
{
	struct retreat retreat = {start, end, over_slashes};

	step_back_loop(&retreat, linked(ABI_STRSIZE));
	return retreat.end;
}

/* Copies a part of the path. In place of an empty one comes the root, if the path starts there, or else a dot. */
INLINE u64 part_or_fallback(u64 to, u64 path, u64 start, u64 end)
{
	if (!string_copy(to, start, end - start))
		word_at(to) = byte_at(path) == '/' ? '/' : '.';
	return to;
}

FUNCTION path_base(u64 to, u64 path)
{
	u64 end = path_retreat(path, path + string_length(path), true);

	return part_or_fallback(to, path, path_retreat(path, end, false), end);
}

FUNCTION path_directory(u64 to, u64 path)
{
	u64 end = path_retreat(path, path + string_length(path), true);

	return part_or_fallback(to, path, path, path_retreat(path, path_retreat(path, end, false), true));
}

struct cleaning {
	u64 from, to;
	u64 floor; /* what stands before it is the root, or steps up that nothing can undo */
	u64 start;
};

u64 string_find_character(u64 string, u64 character, u64 wants_last);

/* The result so far has a slash after each name. */
INLINE bool clean_name(struct cleaning *path)
{
	u64 name = path->from, slash = string_find_character(name, '/', false);
	u64 length = slash ? slash - name : string_length(name);
	bool is_up = length == 2 && byte_at(name) == '.' && byte_at(name + 1) == '.';

	path->from = name + length + 1;
	if (length == 0 || (length == 1 && byte_at(name) == '.'))
		return !slash;
	if (is_up && path->to > path->floor) {
		path->to = path_retreat(path->floor, path->to - 1, false);
	} else if (!is_up || byte_at(path->start) != '/') {
		path->to += string_copy(path->to, name, length);
		byte_at(path->to++) = '/';
		if (is_up)
			path->floor = path->to;
	}
	return !slash;
}
DEFINE_LOOP(clean_name, struct cleaning, 16)

FUNCTION path_clean(u64 to, u64 path)
{
	u64 root = byte_at(path) == '/', length = string_length(path);
	struct cleaning cleaning = {path, to + root, to + root, to};

	word_at(to) = root ? '/' : 0;
	if (!length)
		return to;
	clean_name_loop(&cleaning, linked(ABI_STRSIZE) + 1);
	if (cleaning.to > to + root)
		byte_at(cleaning.to - (byte_at(path + length - 1) != '/')) = 0;
	else
		word_at(to) = root ? '/' : '.';
	return to;
}

EXPORTS(paths, EXPORT(path_base) EXPORT(path_directory) EXPORT(path_clean))
