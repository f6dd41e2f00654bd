/* Takes module`function+0x1c apart again. */
#include "recording/frames.h"

#include <errno.h>

#include "output/text.h"

/* Returns 0 unless all of the text is 0x and hexadecimal digits. */
static uint64_t parse_address(const char *text)
{
	char *end;

	errno = 0;

	uint64_t number = strncmp(text, "0x", 2) == 0 ? strtoull(text, &end, 16) : 0;

	return number && !errno && !*end ? number : 0;
}

static struct symbol_names parse_frame(char *text)
{
	struct symbol_names names = {0};

	text_split_frame(text, &names);

	char *mark = strchr(text, '`');

	if (mark) {
		*mark = '\0';
		names.module = text;
		text = mark + 1;
	}
	names.address = parse_address(text);
	if (names.address)
		return names;
	mark = strrchr(text, '+');
	names.offset = mark ? parse_address(mark + 1) : 0;
	if (names.offset)
		*mark = '\0';
	names.function = text;
	return names;
}

uint64_t frames_number(struct frames *frames, const char *text)
{
	struct table_entry *entry = table_put(&frames->numbers, text, strlen(text));

	if (!entry->value) {
		vector_push(&frames->names, parse_frame(arena_string(&frames->arena, text)));
		entry->value = (void *)frames->names.count;
	}
	return (uintptr_t)entry->value;
}

static void name_frame(void *context, uint32_t pid, uint64_t number, struct symbol_names *names)
{
	const struct frames *frames = context;

	(void)pid;
	*names = frames->names.items[number - 1];
}

struct name_source frames_name_source(struct frames *frames)
{
	return (struct name_source){.context = frames, .symbol = name_frame};
}

void frames_free(struct frames *frames)
{
	table_free(&frames->numbers, NULL);
	vector_free(&frames->names);
	arena_free(&frames->arena);
}
