/* Turns the functions that the kernel has met into names. */
#include "stacks/functions.h"

#include "abi/unwind.h"
#include "stacks/language.h"

enum {
	LEAST_STACKS_TO_JUDGE = 20,
	NOTABLE_PERCENTAGE = 5,
};

struct named_function {
	const char *name, *file;
};

struct functions {
	const char *shared;
	const struct abi_functions *header;
	size_t first, end;  /* the places that functions can have */
	struct table names; /* place -> struct named_function */
	struct arena arena;
};

struct functions *functions_new(char *shared, size_t start, size_t end)
{
	struct functions *functions = memory_new(1, sizeof(*functions));
	struct abi_functions *header = (struct abi_functions *)(shared + start);

	*functions = (struct functions){.shared = shared, .header = header, .first = start + sizeof(*header), .end = end};
	header->next = functions->first;
	header->end = end;
	((struct abi_unwind *)shared)->functions = start;
	return functions;
}

void functions_free(struct functions *functions)
{
	if (!functions)
		return;
	table_free(&functions->names, NULL);
	arena_free(&functions->arena);
	free(functions);
}

static void add_utf8(struct buffer *out, uint32_t character)
{
	if (character > 0x10ffff || (character >= 0xd800 && character < 0xe000))
		character = 0xfffd;

	int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	buffer_add_char(out, (char)((following ? 0xff80U >> following : 0) | character >> 6 * following));
	while (following--)
		buffer_add_char(out, (char)(0x80 | (character >> 6 * following & 63)));
}

static const char *decode(struct arena *arena, const char *bytes, size_t size, size_t width)
{
	struct buffer text = {0};

	if (width == 0 || width > sizeof(uint32_t))
		return arena_copy(arena, bytes, size);
	for (size_t at = 0; at + width <= size; at += width) {
		uint32_t character = 0;

		memcpy(&character, bytes + at, width);
		add_utf8(&text, character);
	}

	const char *copy = arena_string(arena, buffer_text(&text));

	buffer_free(&text);
	return copy;
}

/* A script can pass any number to usym(), so the place may be that of no function. */
static bool read_function(struct functions *functions, size_t place, struct function *function)
{
	const char *parts[ABI_PART_COUNT];
	struct abi_function stored;

	if (place < functions->first || place + sizeof(stored) > functions->end)
		return false;
	memcpy(&stored, functions->shared + place, sizeof(stored));
	place += sizeof(stored);
	for (int i = 0; i < ABI_PART_COUNT; i++) {
		if (place + stored.sizes[i] > functions->end)
			return false;
		parts[i] = decode(&functions->arena, functions->shared + place, stored.sizes[i], stored.widths[i]);
		place += stored.sizes[i];
	}
	*function = (struct function){stored.kind,          parts[ABI_PART_SCOPE], parts[ABI_PART_NAME],
	                              parts[ABI_PART_FILE], stored.arity,          stored.first_line};
	return stored.hash && stored.kind < ABI_FUNCTION_KIND_COUNT;
}

static const struct language *language_of(enum abi_function_kind kind)
{
	return kind == ABI_FUNCTION_ERLANG   ? &language_erlang
	       : kind == ABI_FUNCTION_PYTHON ? &language_python
	                                     : &language_perl;
}

static struct named_function name_function(struct functions *functions, size_t place)
{
	static const char *const markers[ABI_MARKER_COUNT] = {
		[ABI_MARKER_UNKNOWN] = "[unknown]",
		[ABI_MARKER_GC] = "[gc]",
		[ABI_MARKER_SKIPPED] = "[frames skipped]",
	};
	struct function function;
	struct buffer name = {0};

	if (!read_function(functions, place, &function))
		return (struct named_function){markers[place < ABI_MARKER_COUNT ? place : ABI_MARKER_UNKNOWN], NULL};
	if (language_of(function.kind)->add_name(&name, &function) && *function.file) {
		buffer_format(&name, "[%s", basename(function.file));
		if (function.first_line)
			buffer_format(&name, ":%u", function.first_line);
		buffer_add_char(&name, ']');
	}

	struct named_function named = {arena_string(&functions->arena, buffer_text(&name)), function.file};

	buffer_free(&name);
	return named;
}

void functions_name(struct functions *functions, uint64_t word, struct symbol_names *names)
{
	uint32_t place = (uint32_t)(word >> ABI_LINE_BITS);
	struct table_entry *entry = table_put(&functions->names, &place, sizeof(place));

	if (!entry->value) {
		struct named_function named = name_function(functions, place);

		entry->value = arena_copy(&functions->arena, &named, sizeof(named));
	}

	const struct named_function *named = entry->value;

	names->function = named->name;
	names->line = word & ((1U << ABI_LINE_BITS) - 1);
	names->file = named->file && *named->file ? named->file : NULL;
}

static void explain_cuts(const struct diagnostics *diagnostics, uint64_t count, uint64_t total, const char *cause)
{
	if (total >= LEAST_STACKS_TO_JUDGE && count * 100 >= total * NOTABLE_PERCENTAGE)
		diagnostics_notice(diagnostics, "%.0f%% of the stacks are cut, because %s",
		                   100.0 * (double)count / (double)total, cause);
}

void functions_explain(const struct functions *functions, const struct diagnostics *diagnostics)
{
	const struct abi_functions *header = functions->header;

	explain_cuts(diagnostics, header->too_deep_count, header->stack_count, "they are too deep; raise -x ustackframes");
	explain_cuts(diagnostics, header->lost_count, header->stack_count,
	             "a caller could not be found; docs/jstack.md has the causes");
	if (header->next > functions->end)
		diagnostics_notice(
			diagnostics, "no room for the names of more functions, so some frames are [unknown]; raise -x unwindsize");
}
