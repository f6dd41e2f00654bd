/* Keeps each process's mapped files, and names addresses from them. */
#include "stacks/address_spaces.h"

#include <sys/mman.h>
#include <unistd.h>

#include "abi/unwind.h"
#include "process/process.h"
#include "stacks/perf_map.h"
#include "util/clock.h"

#define LEAST_PATIENCE_NS (5 * NANOSECONDS_PER_MILLISECOND)
#define MOST_PATIENCE_NS (500 * NANOSECONDS_PER_MILLISECOND)
#define VDSO "[vdso]"

enum {
	MAX_FORMER_REGIONS = 4096,
};

/* The kernel gives every 64-bit process the same vDSO, so ours stands for theirs. */
static struct object *copy_own_vdso(struct address_spaces *spaces)
{
	struct object *object = NULL;
	struct mappings own;
	struct error ignored;

	process_read_mappings(getpid(), &own, &ignored);
	vector_each (mapping, &own.items) {
		int descriptor = strcmp(mapping->path, VDSO) ? -1 : memfd_create("vdso", MFD_CLOEXEC);

		if (descriptor < 0)
			continue;
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): /proc gives the address as a number */
		if (write(descriptor, (const void *)mapping->start, mapping->end - mapping->start) > 0)
			object = catalog_adopt(&spaces->catalog, descriptor, VDSO, NULL, &ignored);
		else
			close(descriptor);
	}
	mappings_free(&own);
	return object;
}

static struct object *find_object(struct address_spaces *spaces, const struct mappings *mappings,
                                  const struct mapping *mapping)
{
	struct error ignored;

	if (mapping->inode)
		return process_mapped_object(&spaces->catalog, mappings, mapping, &ignored);
	if (strcmp(mapping->path, VDSO) != 0 || mapping->start <= UINT32_MAX)
		return NULL;
	if (!spaces->vdso)
		spaces->vdso = copy_own_vdso(spaces);
	return spaces->vdso;
}

/* A JIT may write its code through a second mapping of the same memory. */
static uint64_t find_alias(const struct mappings *mappings, const struct mapping *code)
{
	vector_each (other, &mappings->items)
		if (code->inode && other->is_writable && other->inode == code->inode && other->device == code->device &&
		    other->offset == code->offset && other->end - other->start == code->end - code->start)
			return other->start - code->start;
	return 0;
}

/* Adds the mapping, and the extent of all its file's segments. */
static void add_regions(struct address_space *space, const struct mappings *mappings, const struct mapping *mapping,
                        struct object *object)
{
	struct region code = {.start = mapping->start, .end = mapping->end, .is_executable = true};
	struct region whole = {.start = UINT64_MAX, .object = object};

	for (size_t i = 0; object && i < object->file->segments.count; i++) {
		const GElf_Phdr *segment = &object->file->segments.items[i];

		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_vaddr < whole.start)
			whole.start = segment->p_vaddr;
		whole.end = segment->p_vaddr + segment->p_memsz;
		if ((segment->p_flags & PF_X) && mapping->offset < segment->p_offset + segment->p_filesz &&
		    segment->p_offset < mapping->offset + (mapping->end - mapping->start)) {
			code.object = object;
			code.bias = mapping->start - mapping->offset + segment->p_offset - segment->p_vaddr;
		}
	}
	if (code.object)
		vector_push(&space->regions,
		            (struct region){whole.start + code.bias, whole.end + code.bias, object, code.bias, 0, false});
	else
		code.alias = find_alias(mappings, mapping);
	vector_push(&space->regions, code);
}

struct region_key {
	uint64_t start, end;
	uintptr_t object;
};

static struct region_key key_of(const struct region *region)
{
	return (struct region_key){region->start, region->end, (uintptr_t)region->object};
}

/* Takes over the fresh regions. Returns whether they differ. */
static bool replace_regions(struct address_space *space, struct address_space *fresh)
{
	bool has_changed = fresh->regions.count != space->regions.count;
	struct table present = {0};

	vector_each (region, &fresh->regions) {
		struct region_key key = key_of(region);

		table_put(&present, &key, sizeof(key));
	}
	vector_each (region, &space->regions) {
		struct region_key key = key_of(region);

		if (table_find(&present, &key, sizeof(key)))
			continue;
		has_changed = true;
		if (region->object && space->former.count < MAX_FORMER_REGIONS)
			vector_push(&space->former, *region);
	}
	table_free(&present, NULL);
	vector_free(&space->regions);
	space->regions = fresh->regions;
	space->layout = fresh->layout;
	return has_changed;
}

static void hold_perf_map(struct address_space *space)
{
	vector_each (region, &space->regions) {
		/* The vsyscall page lies in the kernel's half. */
		if (!region->object && region->start <= INT64_MAX && !space->perf_map)
			space->perf_map = perf_map_new(space->pid);
	}
	if (space->perf_map)
		perf_map_hold(space->perf_map);
}

static struct address_space *find_space(struct address_spaces *spaces, pid_t pid)
{
	struct table_entry *entry = table_put(&spaces->by_pid, &pid, sizeof(pid));

	if (!entry->value) {
		entry->value = memory_new(1, sizeof(struct address_space));
		((struct address_space *)entry->value)->pid = pid;
	}
	return entry->value;
}

/* A process that exits halfway through would seem to have lost its files, so its layout is checked at both ends. */
static bool read_regions(struct address_spaces *spaces, pid_t pid, struct address_space *fresh)
{
	struct mappings mappings;
	struct error ignored;

	process_read_mappings(pid, &mappings, &ignored);
	fresh->layout = process_layout(mappings.thread);
	vector_each (mapping, &mappings.items) {
		if (mapping->is_executable)
			add_regions(fresh, &mappings, mapping, find_object(spaces, &mappings, mapping));
	}

	bool is_whole = fresh->regions.count && fresh->layout && fresh->layout == process_layout(mappings.thread);

	mappings_free(&mappings);
	if (!is_whole)
		vector_free(&fresh->regions);
	return is_whole;
}

struct address_space *address_spaces_read(struct address_spaces *spaces, pid_t pid)
{
	struct address_space *space = find_space(spaces, pid), fresh = {0};
	bool is_read = read_regions(spaces, pid, &fresh);

	if (is_read && replace_regions(space, &fresh))
		space->patience_ns = 0;
	else if (space->patience_ns < MOST_PATIENCE_NS)
		space->patience_ns = space->patience_ns * 2 + LEAST_PATIENCE_NS;
	space->next_reading_ns = clock_now() + space->patience_ns;
	if (is_read) {
		table_put(&spaces->by_layout, &space->layout, sizeof(space->layout))->value = space;
		hold_perf_map(space);
	}
	return space;
}

struct address_space *address_spaces_refresh(struct address_spaces *spaces, pid_t pid, uint32_t layout)
{
	const struct address_space *relative = table_get(&spaces->by_layout, &layout, sizeof(layout));
	struct address_space *space = find_space(spaces, pid);

	if (space->layout != layout) {
		struct address_space inherited = {.layout = layout};

		for (size_t i = 0; relative && relative->layout == layout && i < relative->regions.count; i++)
			vector_push(&inherited.regions, relative->regions.items[i]);
		replace_regions(space, &inherited);
	} else if (clock_now() < space->next_reading_ns) {
		return space;
	}
	return address_spaces_read(spaces, pid);
}

static const struct region *find_region(const struct region *regions, size_t count, uint64_t address)
{
	while (count--) {
		if (address >= regions[count].start && address < regions[count].end)
			return &regions[count];
	}
	return NULL;
}

static const struct region *locate(struct address_spaces *spaces, struct address_space *space, uint64_t address)
{
	const struct region *region = find_region(space->regions.items, space->regions.count, address);

	if (!region)
		region = find_region(space->former.items, space->former.count, address);
	if (region || clock_now() < space->next_reading_ns)
		return region;
	address_spaces_read(spaces, space->pid);
	return find_region(space->regions.items, space->regions.count, address);
}

void address_spaces_name(struct address_spaces *spaces, pid_t pid, uint64_t address, struct symbol_names *names)
{
	struct address_space *space = find_space(spaces, pid);
	const struct region *region = locate(spaces, space, address);
	const struct symbol *symbol = NULL;

	if (region && region->object) {
		native_names_find(&spaces->names, region->object, address - region->bias, names);
	} else if (space->perf_map) {
		symbol = perf_map_find(space->perf_map, address);
		names->module = symbol ? "[jit]" : NULL;
	}
	if (symbol) {
		names->function = demangler_name(&spaces->names.demangler, symbol->name);
		names->offset = address - symbol->address;
	}
}

static void free_space(void *item)
{
	struct address_space *space = item;

	vector_free(&space->regions);
	vector_free(&space->former);
	perf_map_free(space->perf_map);
	free(space);
}

void address_spaces_free(struct address_spaces *spaces)
{
	table_free(&spaces->by_pid, free_space);
	table_free(&spaces->by_layout, NULL);
	native_names_free(&spaces->names);
	catalog_free(&spaces->catalog);
}
