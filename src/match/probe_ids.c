/* Hands out ids in the order in which names are first seen. */
#include "match/probe_ids.h"

/* The four fields, with a NUL between them. */
static struct buffer key_of(const struct probe_name *name)
{
	struct buffer key = {0};

	buffer_add_string(&key, name->provider);
	if (name->pid > 0)
		buffer_format(&key, "%d", name->pid);
	buffer_format(&key, "%c%s%c%s%c%s", '\0', name->module, '\0', name->function, '\0', name->name);
	return key;
}

static const char *next_field(const char *field)
{
	return field + strlen(field) + 1;
}

const struct named_probe *probe_ids_add(struct probe_ids *ids, const struct probe_name *name)
{
	struct buffer key = key_of(name);
	struct table_entry *entry = table_put(&ids->by_name, key.bytes, key.size);

	buffer_free(&key);
	if (entry->value)
		return entry->value;

	struct named_probe *probe = entry->value = arena_new(&ids->arena, sizeof(*probe));

	probe->id = (uint32_t)ids->by_id.count;
	probe->provider = entry->key;
	probe->module = next_field(probe->provider);
	probe->function = next_field(probe->module);
	probe->name = next_field(probe->function);
	probe->declaration =
		provider_find_version(provider_find(ids->providers, name->provider), name->name, name->argument_count);
	vector_push(&ids->by_id, probe);
	return probe;
}

const struct named_probe *probe_ids_find(const struct probe_ids *ids, const struct probe_name *name)
{
	struct buffer key = key_of(name);
	const struct named_probe *probe = table_get(&ids->by_name, key.bytes, key.size);

	buffer_free(&key);
	return probe;
}

bool probe_ids_declare(struct probe_ids *ids, const struct probe_name *name, const struct provider *providers)
{
	struct named_probe *probe = ids->by_id.items[probe_ids_add(ids, name)->id];

	if (probe->declaration)
		return false;
	probe->declaration = provider_find_probe(provider_find(providers, name->provider), name->name);
	return probe->declaration != NULL;
}

const struct named_probe *probe_ids_at(const struct probe_ids *ids, uint32_t id)
{
	return id < ids->by_id.count ? ids->by_id.items[id] : NULL;
}

void probe_ids_init(struct probe_ids *ids, const struct program *program, const struct builtin_matches *builtins)
{
	*ids = (struct probe_ids){.providers = program->providers};
	vector_push(&ids->by_id, NULL);
	vector_each (match, &builtins->items) {
		struct probe_name name = builtin_name(match->source, &match->probe);

		((struct named_probe *)probe_ids_add(ids, &name))->declaration = match->probe.declaration;
	}
	while (ids->by_id.count < FIRST_FILE_PROBE_ID)
		vector_push(&ids->by_id, NULL);
}

void probe_ids_free(struct probe_ids *ids)
{
	vector_free(&ids->by_id);
	table_free(&ids->by_name, NULL);
	arena_free(&ids->arena);
}
