/* Writing sites, with their names and tables of clauses, into the script's memory. */
#include <errno.h>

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

static bool intern_names(struct engine *engine, struct abi_site *written, const struct engine_site *site)
{
	const char *names[ABI_NAME_COUNT] = {site->provider, site->module, site->function, site->name};

	for (int i = 0; i < ABI_NAME_COUNT; i++) {
		const char *name = names[i] ? names[i] : "";

		written->names[i] = intern(engine, name, strnlen(name, engine->compiled->layout.strsize) + 1);
		if (!written->names[i])
			return false;
	}
	written->entity_space = written->names[ABI_NAME_PROVIDER];
	return true;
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
	struct site_heap *heap = &engine->sites;
	struct abi_site written = {
		.probe = site->probe_id,
		.pid = (uint32_t)site->pid,
		.flags = site->flags,
		.entity_argument = site->entity_argument,
		.operand_count = site->operand_count < ABI_MAX_ARGUMENTS ? site->operand_count : ABI_MAX_ARGUMENTS,
	};
	uint32_t address = 0;

	if (written.operand_count)
		memcpy(written.operands, site->operands, written.operand_count * sizeof(*site->operands));
	if (intern_names(engine, &written, site) && intern_clauses(engine, &written, site))
		address = heap->free_sites.count ? heap->free_sites.items[--heap->free_sites.count]
		                                 : allocate(engine, sizeof(written));
	if (!address)
		return error_set(error, ENOSPC,
		                 "no room for more probe sites than were there at the start; start sdttrace again once the "
		                 "programs are running, or name fewer probes");
	memcpy(engine->maps.memory + address, &written, sizeof(written));
	if (inherits_entity(engine, site))
		engine->maps.control->some_site_inherits_entity = true;
	return address;
}

void engine_remove_site(struct engine *engine, uint64_t cookie)
{
	vector_push(&engine->sites.free_sites, (uint32_t)cookie);
}

bool engine_site_fired(const struct engine *engine, uint64_t cookie)
{
	return __atomic_load_n(&((const struct abi_site *)(engine->maps.memory + cookie))->has_fired, __ATOMIC_RELAXED);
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
