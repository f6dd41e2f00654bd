/* Sizing and making the maps. */
#include "load/maps.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "abi/language.h"
#include "abi/ring.h"
#include "abi/snapshot.h"

#define KIB (1024ULL)
#define MIB (1024 * KIB)

enum {
	CACHE_LINE = 64,
	HASH_OVERHEAD = 56, /* what dynvarsize counts for an element beside its value */
	SMALLEST_CELL = ABI_WORD_START + sizeof(uint64_t),
	ENDED_ENTITIES = 32768,
	FEWEST_THREADS = 32768,
	SPARE_SITES = 1024,
	OVERFLOW_ENTRIES = 1 << 18,
	LARGEST_OVERFLOW_KEY = 600, /* two strings: each element there has room for the largest key */
	MAX_SPILLED_NAMES = 4096,
	SITE_NAMES = 64, /* a site's usual share of names and tables */
};

static const uint64_t largest_memory = 500 * MIB; /* the verifier allows offsets of 29 bits */

static const struct {
	const char *name, *remedy;
} descriptions[ABI_MAP_COUNT] = {
	[ABI_MAP_MEMORY] = {"sdt_memory", "aggsize, frames or strsize"},
	[ABI_MAP_RING] = {"sdt_ring", "bufsize"},
	[ABI_MAP_DOORBELL] = {"sdt_doorbell", NULL},
	[ABI_MAP_SCOPE] = {"sdt_scope", NULL},
	[ABI_MAP_HELD] = {"sdt_held", NULL},
	[ABI_MAP_THREADS] = {"sdt_threads", NULL},
	[ABI_MAP_ENTITIES] = {"sdt_entities", "maxentities"},
	[ABI_MAP_ENDED] = {"sdt_ended", NULL},
	[ABI_MAP_SITE_CHUNKS] = {"sdt_site_chunks", NULL},
	[ABI_MAP_NOTES] = {"sdt_notes", NULL},
	[ABI_MAP_OVERFLOW] = {"sdt_overflow", NULL},
	[ABI_MAP_INITIATORS] = {"sdt_initiators", NULL},
	[ABI_MAP_WORDS] = {"sdt_words", "dynvarsize"},
	[ABI_MAP_BLOCKS] = {"sdt_blocks", "dynvarsize"},
};

static uint64_t larger(uint64_t left, uint64_t right)
{
	return left > right ? left : right;
}

static uint64_t smaller(uint64_t left, uint64_t right)
{
	return left < right ? left : right;
}

static uint64_t cpu_count(void)
{
	int count = libbpf_num_possible_cpus();

	return count > 0 ? (uint64_t)count : 1;
}

static uint64_t power_of_two_from(uint64_t size)
{
	return size <= 1 ? 1 : 2ULL << (63 - __builtin_clzll(size - 1));
}

static uint64_t page_size(void)
{
	return (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Returns the start of the next `size` bytes. */
static uint64_t reserve(uint64_t *end, uint64_t size)
{
	uint64_t start = *end;

	*end = ROUND_UP(start + size, CACHE_LINE);
	return start;
}

/* Whether some clause with that need runs in a traced process, and so at a rate that the script does not set. */
static bool is_needed_at_speed(const struct compiled_script *compiled, const struct engine_options *options,
                               unsigned need)
{
	array_each (program, options->programs, options->program_count) {
		for (uint32_t i = 0; program->kind->runs_in_targets && i < compiled->schema.program->clause_count; i++) {
			if (program->clauses[i] && (compiled->clauses[i].needs & need))
				return true;
		}
	}
	return false;
}

static void size_frames(uint64_t *constants, const struct compiled_script *compiled, const struct settings *settings)
{
	const struct layout *layout = &compiled->layout;
	uint64_t size = 0, cpus = cpu_count();
	uint64_t context =
		sizeof(struct abi_record) + sizeof(struct abi_names) + layout->string_room + sizeof(struct abi_fault);

	if (compiled->needs & NEED_SCRATCH)
		constants[ABI_SCRATCH_SIZE] =
			settings->scratchsize ? settings->scratchsize : larger(8 * KIB, 2ULL * layout->string_room);
	constants[ABI_KEY_SIZE] = layout->key_size;
	constants[ABI_FRAME_LOCALS] = LAYOUT_LOCALS;
	reserve(&size, (uint64_t)layout->temporaries + layout->temporaries_size);
	constants[ABI_FRAME_ENTITY_NAME] = reserve(&size, compiled->needs & NEED_ENTITIES ? ABI_ENTITY_NAME_SIZE + 8 : 0);
	constants[ABI_FRAME_TOKENS] = reserve(&size, compiled->needs & NEED_TOKENS ? layout->string_room : 0);
	constants[ABI_FRAME_BLANK_CELL] =
		reserve(&size, larger(larger(layout->owned_size, layout->block_size), SMALLEST_CELL));
	constants[ABI_FRAME_KEY] = reserve(&size, layout->key_size);
	constants[ABI_FRAME_RECORD] = reserve(&size, context + layout->record_size);
	constants[ABI_FRAME_SCRATCH] = reserve(&size, constants[ABI_SCRATCH_SIZE]);
	constants[ABI_FRAME_KERNEL_STACK] =
		reserve(&size, compiled->needs & NEED_KERNEL_STACK ? sizeof(struct abi_kernel_stack) : 0);
	constants[ABI_SPILLED_SITE_SIZE] =
		sizeof(struct abi_site) + smaller(ROUND_UP(2 * (layout->strsize + 1ULL), 8), MAX_SPILLED_NAMES);
	constants[ABI_FRAME_SITE] = reserve(&size, constants[ABI_SPILLED_SITE_SIZE]);
	constants[ABI_FRAME_SIZE] = size;

	/* A frame is held by each thread that is preempted or waits for a page in a clause. */
	uint64_t count = power_of_two_from(settings->frames ? settings->frames : larger(256, 4 * cpus));

	while (!settings->frames && count > larger(2 * cpus, 8) && count * size > 32 * MIB)
		count /= 2;
	constants[ABI_FRAME_COUNT] = count;
}

static void size_aggregations(uint64_t *constants, const struct compiled_script *compiled,
                              const struct settings *settings, const struct engine_options *options)
{
	const uint64_t usual = larger(2 * MIB, 16ULL * compiled->layout.key_size);
	uint64_t size = settings->aggsize;
	bool has_many_keys = is_needed_at_speed(compiled, options, NEED_KEYED_AGGREGATIONS);

	/* An aggsize below the usual one is meant as a limit. */
	if (has_many_keys && compiled->layout.key_size <= LARGEST_OVERFLOW_KEY && (!size || size >= usual))
		constants[ABI_OVERFLOW_KEY_SIZE] = compiled->layout.key_size;
	if (!size && compiled->schema.program->aggregation_count)
		size = has_many_keys && !constants[ABI_OVERFLOW_KEY_SIZE] ? 40 * MIB : usual;
	size = ROUND_UP(larger(size / 2, 1), page_size());
	constants[ABI_AGGREGATION_SIZE] = size;
	constants[ABI_AGGREGATION_SLOTS] = power_of_two_from(size / 128);
}

static uint64_t size_unwind(const struct compiled_script *compiled, const struct settings *settings,
                            const struct engine_options *options)
{
	if (!(compiled->needs & NEED_UNWINDING))
		return compiled->schema.uses_symbols || (compiled->needs & NEED_VM_ENTITIES) ? 1 * MIB : 0;

	uint64_t tables = settings->unwindsize     ? larger(settings->unwindsize, 1 * MIB)
	                  : options->all_processes ? 96 * MIB
	                                           : 32 * MIB;

	return compiled->needs & NEED_LANGUAGE_FRAMES ? tables + tables / ABI_FUNCTIONS_SHARE + sizeof(struct abi_functions)
	                                              : tables;
}

/* Returns the size of the whole. */
static uint64_t size_memory(struct maps *maps, const struct compiled_script *compiled, const struct settings *settings,
                            const struct engine_options *options)
{
	const struct layout *layout = &compiled->layout;
	uint64_t *constants = maps->constants, end = ABI_CONTROL_ADDRESS, clauses = compiled->schema.program->clause_count;
	uint64_t span = larger(constants[ABI_FRAME_SIZE], layout->object_size + ABI_WRITE_PIECE) +
	                maps->shapes[ABI_MAP_THREADS].value_size + layout->string_room;

	reserve(&end, sizeof(struct abi_control));
	constants[ABI_CONSTANTS] = reserve(&end, layout->constants.size);
	constants[ABI_GLOBALS] = reserve(&end, layout->globals_size);
	constants[ABI_ZEROS] = reserve(&end, span);
	constants[ABI_SPECULATIONS] = reserve(&end, constants[ABI_NSPEC] * sizeof(uint64_t));
	constants[ABI_SYSCALLS] = reserve(&end, sizeof(uint32_t) * 4 * ABI_SYSCALL_COUNT);
	constants[ABI_BLANK_SITE] = reserve(&end, sizeof(struct abi_site));
	/* A table of clauses takes five bytes for each, and there is about one table for each clause. */
	maps->sites =
		(uint32_t)reserve(&end, (options->expected_sites + SPARE_SITES) * (sizeof(struct abi_site) + SITE_NAMES) +
	                                (clauses + 2) * (clauses + 64) * 5 + MAPS_SHARED_NAMES_ROOM + options->shared_size);
	maps->sites_end = (uint32_t)end;
	constants[ABI_UNWIND] = reserve(&end, maps->unwind_size);
	for (size_t i = 0; i < options->program_count; i++)
		if (options->programs[i].kind->is_snapshot)
			constants[ABI_SNAPSHOT] =
				reserve(&end, sizeof(struct abi_snapshot) + layout->string_room + ABI_WRITE_PIECE);
	if (layout->keeps_stacks)
		constants[ABI_KEPT_STACKS_SIZE] = larger(smaller(settings->dynvarsize / 4, 256 * MIB), 1 * KIB);
	constants[ABI_KEPT_STACKS] = reserve(&end, constants[ABI_KEPT_STACKS_SIZE]);
	constants[ABI_FRAMES] = reserve(&end, constants[ABI_FRAME_COUNT] * constants[ABI_FRAME_SIZE]);
	end = ROUND_UP(end, page_size());
	constants[ABI_AGGREGATIONS] = reserve(&end, 2 * constants[ABI_AGGREGATION_SIZE]);
	constants[ABI_MEMORY_LIMIT] = end;
	constants[ABI_LARGEST_SPAN] = span;
	return end + span + sizeof(uint64_t);
}

/* A map that the code names but never reaches still has to exist. */
static struct map_shape hash_shape(uint32_t key_size, uint32_t value_size, uint64_t capacity)
{
	const uint64_t largest = 1 << 27;

	return (struct map_shape){BPF_MAP_TYPE_HASH, key_size, (uint32_t)larger(value_size, 4),
	                          (uint32_t)larger(smaller(capacity, largest), 1), BPF_F_NO_PREALLOC};
}

static void shape_maps(struct maps *maps, const struct compiled_script *compiled, const struct settings *settings)
{
	const struct layout *layout = &compiled->layout;
	struct map_shape *shapes = maps->shapes;
	bool has_entities = (compiled->needs & NEED_ENTITIES) && layout->owned_size;
	uint32_t owned = (uint32_t)larger(layout->owned_size, sizeof(struct abi_owner));

	shapes[ABI_MAP_DOORBELL] = (struct map_shape){.type = BPF_MAP_TYPE_RINGBUF, .capacity = (uint32_t)page_size()};
	shapes[ABI_MAP_SCOPE] = hash_shape(sizeof(uint32_t), sizeof(uint32_t), 0); /* unless one is given */
	shapes[ABI_MAP_HELD] = shapes[ABI_MAP_SCOPE];
	shapes[ABI_MAP_THREADS] = (struct map_shape){BPF_MAP_TYPE_TASK_STORAGE, sizeof(int),
	                                             offsetof(struct abi_thread, owner) + owned, 0, BPF_F_NO_PREALLOC};
	shapes[ABI_MAP_ENTITIES] =
		hash_shape(sizeof(struct abi_entity_key), owned, has_entities ? settings->maxentities : 0);
	shapes[ABI_MAP_ENDED] = (struct map_shape){BPF_MAP_TYPE_LRU_HASH, sizeof(struct abi_entity_key), sizeof(uint32_t),
	                                           has_entities ? ENDED_ENTITIES : 1, 0};
	shapes[ABI_MAP_SITE_CHUNKS] =
		(struct map_shape){BPF_MAP_TYPE_ARRAY_OF_MAPS, sizeof(uint32_t), sizeof(int), ABI_SITE_CHUNK_COUNT, 0};
	shapes[ABI_MAP_NOTES] = hash_shape(sizeof(struct abi_note_key), sizeof(struct abi_note), ABI_MAX_NOTES);
	shapes[ABI_MAP_OVERFLOW] =
		hash_shape(sizeof(struct abi_element_key), sizeof(struct abi_overflow) + maps->constants[ABI_OVERFLOW_KEY_SIZE],
	               maps->constants[ABI_OVERFLOW_KEY_SIZE] ? OVERFLOW_ENTRIES : 0);
	shapes[ABI_MAP_INITIATORS] = (struct map_shape){BPF_MAP_TYPE_LRU_HASH, sizeof(uint64_t),
	                                                sizeof(struct abi_initiator), ABI_INITIATOR_COUNT, 0};
	shapes[ABI_MAP_WORDS] = hash_shape(sizeof(struct abi_element_key), SMALLEST_CELL,
	                                   layout->has_words ? settings->dynvarsize / (8 + HASH_OVERHEAD) : 0);
	shapes[ABI_MAP_BLOCKS] = hash_shape(
		sizeof(struct abi_element_key), (uint32_t)larger(layout->block_size, SMALLEST_CELL),
		layout->block_size ? settings->dynvarsize / (layout->block_size - ABI_BLOCK_START + HASH_OVERHEAD) : 0);
	maps->constants[ABI_WORDS_CAPACITY] = layout->has_words ? shapes[ABI_MAP_WORDS].capacity : 0;
	maps->constants[ABI_ENTITIES_CAPACITY] = shapes[ABI_MAP_ENTITIES].capacity;
}

void maps_keep_threads_in_hash(struct maps *maps, const struct settings *settings)
{
	uint32_t size = maps->shapes[ABI_MAP_THREADS].value_size;

	maps->shapes[ABI_MAP_THREADS] =
		hash_shape(sizeof(uint64_t), size, larger(settings->dynvarsize / (size + HASH_OVERHEAD), FEWEST_THREADS));
	maps->constants[ABI_THREADS_IN_HASH] = true;
}

/* Task storage must have types. */
static int create_typed(const char *name, const struct map_shape *shape)
{
	struct btf *btf = btf__new_empty();
	int key = btf ? btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED) : -ENOMEM;
	int value = key < 0 ? key : btf__add_array(btf, key, key, shape->value_size / sizeof(int));
	int result = value < 0 ? value : btf__load_into_kernel(btf);

	if (result == 0) {
		LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = shape->flags, .btf_fd = btf__fd(btf),
		            .btf_key_type_id = key, .btf_value_type_id = value);

		result = bpf_map_create(shape->type, name, shape->key_size, shape->value_size, 0, &options);
	}
	btf__free(btf);
	return result;
}

int maps_create_site_chunk(const struct maps *maps, uint32_t capacity)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE | BPF_F_INNER_MAP);

	return bpf_map_create(BPF_MAP_TYPE_ARRAY, "sdt_sites", sizeof(uint32_t),
	                      (uint32_t)maps->constants[ABI_SPILLED_SITE_SIZE], capacity, &options);
}

static int create(const struct maps *maps, const char *name, const struct map_shape *shape)
{
	if (shape->type == BPF_MAP_TYPE_TASK_STORAGE)
		return create_typed(name, shape);

	/* A map of maps takes the shape of its members from an example. */
	int example = shape->type == BPF_MAP_TYPE_ARRAY_OF_MAPS ? maps_create_site_chunk(maps, 1) : 0;
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = shape->flags, .inner_map_fd = example);

	if (example < 0)
		return example;

	int result = bpf_map_create(shape->type, name, shape->key_size, shape->value_size, shape->capacity, &options);

	if (example)
		close(example);
	return result;
}

int maps_descriptor(struct maps *maps, enum abi_link map, struct error *error)
{
	const char *name = descriptions[map].name;

	if (maps->descriptors[map])
		return maps->descriptors[map];

	int result = create(maps, name, &maps->shapes[map]);

	if (result >= 0)
		return maps->descriptors[map] = result;
	error_set(error, -result, "cannot make the kernel map %s: %s", name, strerror(-result));
	if (descriptions[map].remedy && (result == -ENOMEM || result == -E2BIG))
		error_append(error, "; lower %s with -x", descriptions[map].remedy);
	return result;
}

static int make_shared(struct maps *maps, enum abi_link map, uint64_t size, struct error *error)
{
	maps->shapes[map] = (struct map_shape){BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), (uint32_t)size, 1, BPF_F_MMAPABLE};
	return maps_descriptor(maps, map, error);
}

static int make_ring(struct maps *maps, const struct compiled_script *compiled, const struct settings *settings,
                     const struct engine_options *options, struct error *error)
{
	/* Formats that show each record's context write some twenty times the bytes, so a burst can outrun the file. */
	uint64_t for_bursts = compiled->record_context ? 64 * MIB : 16 * MIB;
	uint64_t usual = is_needed_at_speed(compiled, options, NEED_RECORDS) ? for_bursts : 1 * MIB;
	uint64_t wanted = settings->bufsize ? settings->bufsize : larger(usual, 4ULL * compiled->layout.record_size);
	uint64_t beside = sizeof(struct abi_ring) + maps->constants[ABI_FRAME_SIZE] + sizeof(uint64_t);
	uint64_t size = power_of_two_from(larger(wanted, page_size()));

	maps->constants[ABI_RING_SIZE] = size;
	maps->constants[ABI_RING_BATCH] = smaller(size / 8, 256 * KIB);
	return make_shared(maps, ABI_MAP_RING, size + beside, error);
}

static int make_memory(struct maps *maps, const struct compiled_script *compiled, const struct settings *settings,
                       const struct engine_options *options, struct error *error)
{
	uint64_t size = size_memory(maps, compiled, settings, options);

	if (size > largest_memory)
		return error_set(error, ERANGE,
		                 "the script needs %llu MiB of working memory, and the limit is %llu; lower %s with -x",
		                 size / MIB, largest_memory / MIB, descriptions[ABI_MAP_MEMORY].remedy);
	return make_shared(maps, ABI_MAP_MEMORY, size, error);
}

/* Takes 0 for none. */
static bool borrow(struct maps *maps, enum abi_link map, int descriptor)
{
	int copy = descriptor ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : 0;

	maps->descriptors[map] = copy < 0 ? 0 : copy;
	return copy >= 0;
}

int maps_init(struct maps *maps, const struct compiled_script *compiled, const struct settings *settings,
              const struct engine_options *options, struct error *error)
{
	uint64_t *constants = maps->constants;

	constants[ABI_STRSIZE] = compiled->layout.strsize;
	constants[ABI_NSPEC] = settings->nspec;
	constants[ABI_OWNED_SIZE] = compiled->layout.owned_size;
	constants[ABI_BLOCK_SIZE] = compiled->layout.block_size;
	constants[ABI_RECORD_CONTEXT] = compiled->record_context;
	constants[ABI_HAS_ENTITIES] = (compiled->needs & NEED_ENTITIES) != 0;
	constants[ABI_ALL_PROCESSES] = options->all_processes;
	constants[ABI_CGROUP_ID] = options->cgroup_id;
	constants[ABI_CGROUP_LEVEL] = options->cgroup_level;
	size_frames(constants, compiled, settings);
	size_aggregations(constants, compiled, settings, options);
	shape_maps(maps, compiled, settings);
	maps->unwind_size = size_unwind(compiled, settings, options);

	if (!borrow(maps, ABI_MAP_SCOPE, options->scope_map) || !borrow(maps, ABI_MAP_HELD, options->held_map))
		return error_from_errno(error, "cannot share the set of traced processes");

	int descriptor = make_memory(maps, compiled, settings, options, error);

	if (descriptor < 0 || make_ring(maps, compiled, settings, options, error) < 0)
		return -error->code;

	void *memory = mmap(NULL, constants[ABI_AGGREGATIONS], PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);

	if (memory == MAP_FAILED)
		return error_from_errno(error, "cannot map the script's memory");
	maps->memory = memory;
	maps->control = (struct abi_control *)(maps->memory + ABI_CONTROL_ADDRESS);
	if (compiled->layout.constants.size)
		memcpy(maps->memory + constants[ABI_CONSTANTS], compiled->layout.constants.bytes,
		       compiled->layout.constants.size);
	if (getrandom(maps->control->digest_key, sizeof(maps->control->digest_key), GRND_INSECURE) < 0)
		return error_from_errno(error, "cannot get random bytes");
	return 0;
}

void maps_free(struct maps *maps)
{
	if (maps->memory)
		munmap(maps->memory, maps->constants[ABI_AGGREGATIONS]);
	for (int map = 0; map < ABI_MAP_COUNT; map++) {
		if (maps->descriptors[map])
			close(maps->descriptors[map]);
	}
}
