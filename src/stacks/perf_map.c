/* Reads perf maps, whose lines are "START SIZE NAME" with the numbers in hex. */
#include "stacks/perf_map.h"

#include <sys/stat.h>
#include <unistd.h>

#include "process/proc_status.h"
#include "util/file.h"

enum {
	MAX_FILE_SIZE = 256 << 20,
	MAX_OVERLAPPING = 64,
};

struct entry {
	struct symbol symbol;
	size_t order; /* code is freed and its place used again, so a later line overrides an earlier one */
};

struct perf_map {
	pid_t pid, own_pid; /* as we and as the process itself know it */
	uid_t owner;
	int descriptor;
	size_t size_read;
	struct buffer unfinished_line;
	VECTOR(struct entry) entries; /* by address */
	struct arena arena;
};

struct perf_map *perf_map_new(pid_t pid)
{
	struct perf_map *map = memory_new(1, sizeof(*map));
	struct proc_status status = proc_status_read(pid);

	map->pid = pid;
	map->own_pid = status.own_pid ? status.own_pid : pid;
	map->owner = status.owner;
	map->descriptor = -1;
	return map;
}

void perf_map_free(struct perf_map *map)
{
	if (!map)
		return;
	if (map->descriptor >= 0)
		close(map->descriptor);
	buffer_free(&map->unfinished_line);
	vector_free(&map->entries);
	arena_free(&map->arena);
	free(map);
}

void perf_map_hold(struct perf_map *map)
{
	struct stat status;

	if (map->descriptor >= 0)
		return;
	map->descriptor = file_open("/proc/%d/root/tmp/perf-%d.map", map->pid, map->own_pid);
	if (map->descriptor < 0 && map->pid == map->own_pid)
		map->descriptor = file_open("/tmp/perf-%d.map", map->pid);
	/* Anyone can write to /tmp, and a link there could name a file that the process may not read. */
	if (map->descriptor >= 0 && (fstat(map->descriptor, &status) || status.st_uid != map->owner)) {
		close(map->descriptor);
		map->descriptor = -1;
	}
}

static void add_line(struct perf_map *map, char *line)
{
	struct entry entry = {.symbol.type = STT_FUNC, .order = map->entries.count};

	entry.symbol.address = strtoull(line, &line, 16);
	entry.symbol.size = strtoull(line, &line, 16);
	if (!entry.symbol.size || *line != ' ')
		return;
	entry.symbol.name = arena_string(&map->arena, line + 1);
	vector_push(&map->entries, entry);
}

static int compare_entries(const void *left_item, const void *right_item)
{
	const struct entry *left = left_item, *right = right_item;

	return (left->symbol.address > right->symbol.address) - (left->symbol.address < right->symbol.address);
}

static void read_new_lines(struct perf_map *map)
{
	struct buffer *text = &map->unfinished_line;
	size_t old_size = text->size, old_count = map->entries.count;

	if (map->descriptor < 0 || map->size_read >= MAX_FILE_SIZE)
		return;
	file_read_all(map->descriptor, MAX_FILE_SIZE - map->size_read, text);
	if (text->size == old_size)
		return;
	map->size_read += text->size - old_size;

	char *line = text->bytes, *end = text->bytes + text->size;

	for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
		*newline = '\0';
		add_line(map, line);
	}
	text->size = (size_t)(end - line);
	memmove(text->bytes, line, text->size);
	if (map->entries.count > old_count)
		qsort(map->entries.items, map->entries.count, sizeof(struct entry), compare_entries);
}

const struct symbol *perf_map_find(struct perf_map *map, uint64_t address)
{
	const struct entry *latest = NULL;
	size_t after = 0;

	perf_map_hold(map);
	read_new_lines(map);
	for (size_t high = map->entries.count; after < high;) {
		size_t middle = after + (high - after) / 2;

		if (map->entries.items[middle].symbol.address <= address)
			after = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= after && back <= MAX_OVERLAPPING; back++) {
		const struct entry *entry = &map->entries.items[after - back];

		if (address - entry->symbol.address < entry->symbol.size && (!latest || entry->order > latest->order))
			latest = entry;
	}
	return latest ? &latest->symbol : NULL;
}
