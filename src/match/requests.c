/* The list of descriptions, and the table of probe ids. */
#include "match/requests.h"

#include <stdarg.h>

enum {
	MAX_REMEMBERED_NOTICES = 4096
};

static void add_demand(struct demands *demands, const struct clause *clause, const struct description *description)
{
	struct probe_query query = {description->provider, description->module, description->function, description->name,
	                            description->is_pair};

	vector_push(&demands->items, (struct demand){.description = description, .clause = clause, .query = query});
}

void demands_init(struct demands *demands, const struct program *program, const struct settings *settings,
                  bool is_listing)
{
	static const struct description everything = {
		.text = ":::", .provider = "", .module = "", .function = "", .name = ""};
	static const struct clause no_clause = {0};

	*demands = (struct demands){.program = program, .settings = settings, .is_listing = is_listing};
	list_each (clause, program->clauses)
		list_each (description, clause->descriptions)
			add_demand(demands, clause, description);
	if (is_listing && !program->clauses)
		add_demand(demands, &no_clause, &everything);
	demands_skip_ids(demands, 1);
}

void demands_free(struct demands *demands)
{
	vector_each (demand, &demands->items)
		vector_free(&demand->hints);
	vector_free(&demands->items);
	vector_free(&demands->probes);
	table_free(&demands->probes_by_name, NULL);
	table_free(&demands->said, NULL);
	table_free(&demands->needs_ends, NULL);
	arena_free(&demands->arena);
}

bool demands_are_open(const struct demands *demands)
{
	vector_each (demand, &demands->items)
		if (!demand->is_closed)
			return true;
	return false;
}

const struct enabled_probe *demands_name_probe(struct demands *demands, const struct probe_name *name)
{
	struct buffer key = {0};

	buffer_add_string(&key, name->provider);
	if (name->pid > 0)
		buffer_format(&key, "%d", name->pid);
	size_t module = key.size + 1;
	size_t function = module + strlen(name->module) + 1;
	buffer_format(&key, "%c%s%c%s%c%s", '\0', name->module, '\0', name->function, '\0', name->name);
	struct table_entry *entry = table_put(&demands->probes_by_name, key.bytes, key.size);
	buffer_free(&key);
	if (entry->value)
		return entry->value;

	struct enabled_probe *probe = arena_new(&demands->arena, sizeof(*probe));
	*probe = (struct enabled_probe){
		.id = demands->probes.count,
		.provider = entry->key,
		.module = entry->key + module,
		.function = entry->key + function,
		.name = entry->key + function + strlen(name->function) + 1,
		.declaration = provider_find_probe(provider_find(demands->program->providers, name->provider), name->name),
	};
	vector_push(&demands->probes, probe);
	entry->value = probe;
	return probe;
}

void demands_skip_ids(struct demands *demands, uint32_t first_id)
{
	while (demands->probes.count < first_id)
		vector_push(&demands->probes, NULL);
}

void demands_say_once(struct demands *demands, const char *format, ...)
{
	char text[sizeof(((struct error *)NULL)->text)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (demands->is_listing || table_find(&demands->said, text, strlen(text)))
		return;
	if (demands->said.count >= MAX_REMEMBERED_NOTICES)
		table_free(&demands->said, NULL);
	table_put(&demands->said, text, strlen(text));
	notice("%s", text);
}

const char *demand_provider(const struct demand *demand)
{
	return demand->query.has_two_fields ? demand->query.function : demand->query.provider;
}

bool demand_is_outright(const struct demand *demand)
{
	return demand->description->id || (*demand->query.name && !strpbrk(demand->query.name, "*?["));
}

int64_t demands_add_site(const struct demands *demands, const struct demand_list *list, struct engine *engine,
                         struct engine_site site, struct error *error)
{
	const struct description **clauses = memory_new(demands->program->clause_count, sizeof(const struct description *));

	vector_each (demand, &list->items)
		if (!clauses[(*demand)->clause->index])
			clauses[(*demand)->clause->index] = (*demand)->description;
	site.clauses = clauses;
	int64_t cookie = engine_add_site(engine, &site, error);
	free(clauses);
	return cookie;
}
