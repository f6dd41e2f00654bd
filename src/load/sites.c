/* Writing sites, with their names and tables of clauses, into the script's memory, or else into chunks beside it. */
#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "load/state.h"

/* Returns 0 when the room is used up. */
static uint32_t allocate(struct engine *engine, size_t size)
{
	uint32_t address = engine->sites.used;

	size = ROUND_UP(size, 8);
	if (size > engine->maps.sites_end - address)
		return 0;
	engine->sites.used += (uint32_t)size;
	return address;
}

static uint32_t intern(struct engine *engine, const void *bytes, size_t size)
{
	const uint32_t *known = table_get(&engine->sites.interned, bytes, size);

	if (known)
		return *known;

	uint32_t address = allocate(engine, size);

	if (address) {
		memcpy(engine->maps.memory + address, bytes, size);
		table_put(&engine->sites.interned, bytes, size)->value =
			memcpy(memory_new(1, sizeof(address)), &address, sizeof(address));
	}
	return address;
}

uint32_t engine_share(struct engine *engine, const void *bytes, size_t size)
{
	return intern(engine, bytes, size);
}

void engine_describe_kernel(struct engine *engine, const struct abi_kernel *kernel)
{
	engine->maps.control->kernel = *kernel;
}

static bool intern_clauses(struct engine *engine, struct abi_site *written, const struct engine_site *site)
{
	size_t count = engine->compiled->schema.program->clause_count;
	uint8_t *flags = memory_new(count, sizeof(*flags));
	uint32_t *statements = memory_new(count, sizeof(*statements));

	for (size_t i = 0; site->clauses && i < count; i++) {
		flags[i] = site->clauses[i] != NULL;
		statements[i] = flags[i] ? site->clauses[i]->statement : 0;
	}
	written->clauses = intern(engine, flags, count * sizeof(*flags));
	written->statements = intern(engine, statements, count * sizeof(*statements));
	free(flags);
	free(statements);
	return written->clauses && written->statements;
}

static uint32_t intern_name(struct engine *engine, const char *name)
{
	char *kept = memory_format("%.*s", (int)engine->compiled->layout.strsize, name ? name : "");
	uint32_t address = intern(engine, kept, strlen(kept) + 1);

	free(kept);
	return address;
}

uint32_t engine_entity_space(struct engine *engine, const char *provider)
{
	return intern_name(engine, provider);
}

static size_t name_size(const struct engine *engine, const char *name)
{
	return strnlen(name ? name : "", engine->compiled->layout.strsize) + 1;
}

static bool fits_in_memory(const struct engine *engine, const struct engine_site *site)
{
	size_t size = sizeof(struct abi_site) + name_size(engine, site->function) + name_size(engine, site->name) + 16;

	return engine->sites.used + size + MAPS_SHARED_NAMES_ROOM <= engine->maps.sites_end;
}

static int64_t add_to_memory(struct engine *engine, struct abi_site *written, const struct engine_site *site)
{
	struct site_heap *heap = &engine->sites;
	uint32_t address =
		heap->free_sites.count ? heap->free_sites.items[--heap->free_sites.count] : allocate(engine, sizeof(*written));

	written->names[ABI_NAME_FUNCTION] = intern_name(engine, site->function);
	written->names[ABI_NAME_NAME] = intern_name(engine, site->name);
	memcpy(engine->maps.memory + address, written, sizeof(*written));
	return address;
}

static size_t chunk_size(const struct engine *engine)
{
	return ABI_SITES_PER_CHUNK * engine->maps.constants[ABI_SPILLED_SITE_SIZE];
}

static int add_chunk(struct engine *engine, struct error *error)
{
	uint32_t index = (uint32_t)engine->sites.chunks.count;
	int chunks = maps_descriptor(&engine->maps, ABI_MAP_SITE_CHUNKS, error);

	if (chunks < 0)
		return chunks;
	if (index == ABI_SITE_CHUNK_COUNT)
		return error_set(error, ENOSPC, "more than %d probe sites are enabled; name fewer probes",
		                 ABI_SITE_CHUNK_COUNT * ABI_SITES_PER_CHUNK);

	int chunk = maps_create_site_chunk(&engine->maps, ABI_SITES_PER_CHUNK);
	char *bytes = chunk < 0 || bpf_map_update_elem(chunks, &index, &chunk, BPF_ANY) < 0
	                  ? MAP_FAILED
	                  : mmap(NULL, chunk_size(engine), PROT_READ | PROT_WRITE, MAP_SHARED, chunk, 0);
	int result = bytes == MAP_FAILED ? error_from_errno(error, "cannot make room for more probe sites") : 0;

	if (chunk >= 0)
		close(chunk);
	if (result == 0)
		vector_push(&engine->sites.chunks, bytes);
	return result;
}

static char *site_bytes(const struct engine *engine, uint64_t cookie)
{
	uint32_t number = (uint32_t)cookie;

	if (cookie < ABI_SITE_SPILLED)
		return engine->maps.memory + cookie;
	return engine->sites.chunks.items[number / ABI_SITES_PER_CHUNK] +
	       number % ABI_SITES_PER_CHUNK * engine->maps.constants[ABI_SPILLED_SITE_SIZE];
}

static int64_t spill(struct engine *engine, struct abi_site *written, const struct engine_site *site,
                     struct error *error)
{
	struct site_heap *heap = &engine->sites;
	size_t function_size = name_size(engine, site->function), size = name_size(engine, site->name);

	if (sizeof(*written) + function_size + size > engine->maps.constants[ABI_SPILLED_SITE_SIZE])
		return error_set(error, ENOSPC, "a probe in %s has too long a name; lower strsize with -x", site->module);
	if (!heap->free_spilled.count && heap->spilled_count == heap->chunks.count * ABI_SITES_PER_CHUNK &&
	    add_chunk(engine, error) < 0)
		return -error->code;

	uint64_t cookie =
		ABI_SITE_SPILLED |
		(heap->free_spilled.count ? heap->free_spilled.items[--heap->free_spilled.count] : heap->spilled_count++);
	char *bytes = site_bytes(engine, cookie);

	written->names[ABI_NAME_FUNCTION] = sizeof(*written);
	written->names[ABI_NAME_NAME] = (uint32_t)(sizeof(*written) + function_size);
	memcpy(bytes, written, sizeof(*written));
	snprintf(bytes + written->names[ABI_NAME_FUNCTION], function_size, "%s", site->function ? site->function : "");
	snprintf(bytes + written->names[ABI_NAME_NAME], size, "%s", site->name ? site->name : "");
	return (int64_t)cookie;
}

static bool inherits_entity(const struct engine *engine, const struct engine_site *site)
{
	if (!site->clauses || (site->flags & ABI_SITE_ENTITY))
		return false;
	list_each (clause, engine->compiled->schema.program->clauses) {
		if (site->clauses[clause->index] && (clause->uses_self || engine->compiled->record_context))
			return true;
	}
	return false;
}

int64_t engine_add_site(struct engine *engine, const struct engine_site *site, struct error *error)
{
	struct abi_site written = {
		.probe = site->probe_id,
		.pid = (uint32_t)site->pid,
		.flags = site->flags,
		.entity_argument = site->entity_argument,
		.jump = site->jump,
		.shown_count = site->shown_count,
		.operand_count = site->operand_count < ABI_MAX_ARGUMENTS ? site->operand_count : ABI_MAX_ARGUMENTS,
	};

	if (written.operand_count)
		memcpy(written.operands, site->operands, written.operand_count * sizeof(*site->operands));
	written.entity_space = written.names[ABI_NAME_PROVIDER] = intern_name(engine, site->provider);
	written.names[ABI_NAME_MODULE] = intern_name(engine, site->module);
	if (!written.entity_space || !written.names[ABI_NAME_MODULE] || !intern_clauses(engine, &written, site))
		return error_set(error, ENOSPC, "too many different files have brought probes; name fewer probes");
	if (inherits_entity(engine, site))
		engine->maps.control->some_site_inherits_entity = true;
	if (site->flags & ABI_SITE_IN_GO)
		engine->maps.control->follows_goroutines = true;
	return fits_in_memory(engine, site) ? add_to_memory(engine, &written, site) : spill(engine, &written, site, error);
}

void engine_remove_site(struct engine *engine, uint64_t cookie)
{
	if (cookie < ABI_SITE_SPILLED)
		vector_push(&engine->sites.free_sites, (uint32_t)cookie);
	else
		vector_push(&engine->sites.free_spilled, (uint32_t)cookie);
}

bool engine_site_fired(const struct engine *engine, uint64_t cookie)
{
	return __atomic_load_n(&((const struct abi_site *)site_bytes(engine, cookie))->has_fired, __ATOMIC_RELAXED);
}

void sites_close(struct engine *engine)
{
	struct site_heap *heap = &engine->sites;

	vector_each (chunk, &heap->chunks)
		munmap(*chunk, chunk_size(engine));
	vector_free(&heap->chunks);
	table_free(&heap->interned, free);
	vector_free(&heap->free_sites);
	vector_free(&heap->free_spilled);
}

void engine_set_syscall_site(struct engine *engine, bool is_return, bool is_compat, uint32_t number, uint64_t cookie)
{
	uint32_t *tables = (uint32_t *)(engine->maps.memory + engine->maps.constants[ABI_SYSCALLS]);

	if (number < ABI_SYSCALL_COUNT)
		tables[(is_return * 2 + is_compat) * ABI_SYSCALL_COUNT + number] = (uint32_t)cookie;
}

void engine_set_error_site(struct engine *engine, uint64_t cookie)
{
	engine->maps.control->error_site = cookie;
}
