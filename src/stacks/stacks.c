/* Writes unwind tables and each process's ranges to the memory that the in-kernel unwinder reads. */
#include "stacks/stacks.h"

#include "elf/cfi.h"
#include "stacks/address_spaces.h"
#include "stacks/functions.h"
#include "stacks/runtimes.h"
#include "util/buffer.h"

enum {
	SPACES_START = sizeof(struct abi_unwind),
	SPACES_SHARE = 8, /* they get a part in so many, when there are tables */
};

/* A file's rows in the shared memory. */
struct shared_table {
	uint64_t base; /* as linked */
	uint32_t rows, row_count;
};

struct stacks {
	struct address_spaces spaces;
	char *shared;
	size_t size, tables_start;
	size_t next_space, next_table;
	struct table tables; /* an object's address -> struct shared_table */
	struct table rules;  /* struct abi_rule -> its copy in the shared memory */
	bool is_full, reads_runtimes;
	struct runtimes runtimes;
	struct functions *functions; /* NULL unless the script has jstack() */
	const struct diagnostics *diagnostics;
};

struct stacks *stacks_new(void *shared, size_t size, bool needs_tables, const struct settings *settings,
                          const struct diagnostics *diagnostics)
{
	struct stacks *stacks = memory_new(1, sizeof(*stacks));

	stacks->spaces.names.wants_lines = settings->lines;
	stacks->diagnostics = diagnostics;
	stacks->shared = shared;
	stacks->size = size;
	stacks->next_space = SPACES_START;
	stacks->tables_start = needs_tables ? SPACES_START + ROUND_UP(size / SPACES_SHARE, sizeof(uint64_t)) : size;
	stacks->next_table = stacks->tables_start;
	return stacks;
}

void stacks_read_runtimes(struct stacks *stacks, bool wants_frames, uint32_t entity_space)
{
	size_t end = stacks->size;

	stacks->reads_runtimes = true;
	stacks->runtimes = (struct runtimes){.wants_frames = wants_frames, .entity_space = entity_space};
	if (!wants_frames)
		return;
	stacks->size = (end - sizeof(struct abi_functions)) / (ABI_FUNCTIONS_SHARE + 1) * ABI_FUNCTIONS_SHARE & ~7UL;
	stacks->functions = functions_new(stacks->shared, stacks->size, end);
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	functions_free(stacks->functions);
	runtimes_free(&stacks->runtimes);
	address_spaces_free(&stacks->spaces);
	table_free(&stacks->tables, free);
	table_free(&stacks->rules, NULL);
	free(stacks);
}

/* Returns NULL when there is no room. */
static void *reserve(struct stacks *stacks, size_t size)
{
	if (size > stacks->size - stacks->next_table)
		return NULL;
	stacks->next_table += size;
	return stacks->shared + stacks->next_table - size;
}

static uint32_t place_of(const struct stacks *stacks, const void *item)
{
	return item ? (uint32_t)((const char *)item - stacks->shared) : 0;
}

static uint32_t share_rule(struct stacks *stacks, const struct abi_rule *rule)
{
	struct table_entry *entry = table_put(&stacks->rules, rule, sizeof(*rule));

	if (!entry->value && (entry->value = reserve(stacks, sizeof(*rule))))
		memcpy(entry->value, rule, sizeof(*rule));
	return place_of(stacks, entry->value);
}

static void share_rows(struct stacks *stacks, const struct object *object, struct shared_table *shared)
{
	const GElf_Phdr *first_segment = elf_file_segment(object->file, PT_LOAD);
	struct cfi_table table = {0};

	cfi_read(object->file, &table);

	struct abi_row *rows = reserve(stacks, table.rows.count * sizeof(*rows));

	if (!rows && !stacks->is_full) {
		diagnostics_notice(stacks->diagnostics,
		                   "no room for the unwind table of %s, so stacks through it may be cut; raise -x unwindsize",
		                   object->path);
		stacks->is_full = true;
	}
	*shared = (struct shared_table){.base = first_segment->p_vaddr, .rows = place_of(stacks, rows)};
	vector_each (row, &table.rows) {
		uint64_t offset = row->address - shared->base;

		if (rows && offset <= UINT32_MAX)
			rows[shared->row_count++] =
				(struct abi_row){(uint32_t)offset, row->is_gap ? 0 : share_rule(stacks, &row->rule)};
	}
	vector_free(&table.rows);
}

static struct abi_range describe_region(struct stacks *stacks, const struct region *region)
{
	struct abi_range range = {.start = region->start, .end = region->end, .alias = region->alias};
	uintptr_t key = (uintptr_t)region->object;

	if (!region->object || stacks->size <= stacks->tables_start)
		return range;

	struct table_entry *entry = table_put(&stacks->tables, &key, sizeof(key));

	if (!entry->value) {
		entry->value = memory_new(1, sizeof(struct shared_table));
		share_rows(stacks, region->object, entry->value);
	}

	const struct shared_table *table = entry->value;

	range.base = region->bias + table->base;
	range.rows = table->rows;
	range.row_count = table->row_count;
	return range;
}

static bool is_published(const struct stacks *stacks, const struct buffer *image, uint32_t place)
{
	return place && place + image->size <= stacks->tables_start &&
	       !memcmp(stacks->shared + place, image->bytes, image->size);
}

/* A space is never changed in place, since a firing may be reading it. One that the circle overwrites no longer names
 * its process, which then asks for it again. */
static void publish(struct stacks *stacks, const struct address_space *space)
{
	struct abi_unwind *unwind = (struct abi_unwind *)stacks->shared;
	struct abi_space header = {.pid = (uint32_t)space->pid, .layout = space->layout, .word_size = 8};
	uint32_t *by_pid = &unwind->by_pid[header.pid % ABI_UNWIND_SLOTS], place = *by_pid;
	struct buffer image = {0};

	buffer_extend(&image, sizeof(header));
	vector_each (region, &space->regions) {
		if (!region->is_executable || header.range_count == ABI_UNWIND_MAX_RANGES)
			continue;

		struct abi_range range = describe_region(stacks, region);

		buffer_add(&image, &range, sizeof(range));
		header.range_count++;
		if (region->object)
			header.word_size = region->object->pointer_size;
	}

	const struct abi_runtime *runtime =
		stacks->reads_runtimes ? runtimes_describe(&stacks->runtimes, space, stacks->diagnostics) : NULL;

	header.has_runtime = runtime != NULL;
	if (runtime)
		buffer_add(&image, runtime, sizeof(*runtime));
	memcpy(image.bytes, &header, sizeof(header));
	if (!is_published(stacks, &image, place)) {
		if (stacks->next_space + image.size > stacks->tables_start)
			stacks->next_space = SPACES_START;
		place = (uint32_t)stacks->next_space;
		memcpy(stacks->shared + place, image.bytes, image.size);
		stacks->next_space += image.size;
	}
	__atomic_store_n(by_pid, place, __ATOMIC_RELEASE);
	if (header.range_count)
		__atomic_store_n(&unwind->by_layout[header.layout % ABI_UNWIND_SLOTS], place, __ATOMIC_RELEASE);
	buffer_free(&image);
}

void stacks_learn(struct stacks *stacks, pid_t pid)
{
	publish(stacks, address_spaces_read(&stacks->spaces, pid));
}

void stacks_maintain(struct stacks *stacks)
{
	struct abi_unwind *unwind = stacks ? (struct abi_unwind *)stacks->shared : NULL;

	if (!unwind || !__atomic_exchange_n(&unwind->has_requests, 0, __ATOMIC_ACQ_REL))
		return;
	for (size_t i = 0; i < ABI_UNWIND_REQUESTS; i++) {
		uint64_t request = unwind->requests[i];

		if (!request)
			continue;
		publish(stacks, address_spaces_refresh(&stacks->spaces, (pid_t)(uint32_t)request, (uint32_t)(request >> 32)));
		__atomic_store_n(&unwind->requests[i], 0, __ATOMIC_RELEASE);
	}
}

void stacks_name(struct stacks *stacks, pid_t pid, uint64_t address, struct symbol_names *names)
{
	stacks_maintain(stacks);
	if (stacks->functions && is_language_frame(address))
		functions_name(stacks->functions, address, names);
	else
		address_spaces_name(&stacks->spaces, pid, address, names);
	if (!names->module && !names->function)
		runtimes_advise(table_get(&stacks->spaces.by_pid, &pid, sizeof(pid)), address, stacks->diagnostics);
}

void stacks_explain(const struct stacks *stacks)
{
	if (!stacks)
		return;
	native_names_explain(&stacks->spaces.names, stacks->diagnostics);
	if (stacks->functions)
		functions_explain(stacks->functions, stacks->diagnostics);
}
