/* Answers the compiler's questions from the symbols and the DWARF of the targets' files. The first file that has a name
 * gives it. What stands before a backquote is a file, or else a namespace or a Go package. */
#include "session/program_names.h"

#include <dwarf.h>

#include "elf/package.h"
#include "elf/symbols.h"
#include "match/requests.h"
#include "util/demangle.h"

enum {
	MAX_LAYOUTS = 64 /* processes in which one variable can be read, apart from their forks */
};

struct search {
	struct program_names *names;
	const char *name;
	const char *file, *scope; /* at most one of them */
};

static struct search start_search(struct program_names *names, const char *module, const char *name)
{
	struct search search = {names, name, NULL, module && *module ? module : NULL};

	names->problem = NULL;
	vector_each (object, &target_files_get(names->files)->objects)
		if (search.scope && match_module(module, *object))
			search = (struct search){names, name, module, NULL};
	return search;
}

static bool is_searched(const struct search *search, const struct object *object)
{
	return !search->file || match_module(search->file, object);
}

static bool is_kernels(const char *module)
{
	return module && !strcmp(module, "vmlinux");
}

static void note_lack(struct program_names *names, struct object *object)
{
	const struct debug_info *info = object_debug_info(object);
	struct buffer advice = {0};

	if (names->problem || info->dwarf)
		return;
	if (info->problem)
		buffer_format(&advice, "the DWARF of %s cannot be read: %s", object->path, info->problem);
	else
		buffer_format(&advice, "%s has no DWARF: ", object->path);
	if (!info->problem)
		package_add_debug_advice(&advice, object);
	names->problem = arena_string(&names->types.arena, buffer_text(&advice));
	buffer_free(&advice);
}

/* No library's debug file is downloaded on the chance that it has the name. */
static struct dwarf_name *definitions_in(const struct search *search, struct object *object)
{
	bool is_meant = object->is_program || search->file;

	if (!is_searched(search, object))
		return NULL;
	if (is_meant)
		note_lack(search->names, object);
	if (!object_local_debug_info(object)->dwarf)
		return NULL;
	return table_get(&dwarf_types_index(&search->names->types, object)->names, search->name, strlen(search->name));
}

/* Outside C, a struct's name needs no keyword. */
static bool is_candidate(const struct search *search, struct dwarf_name *name, int tag)
{
	bool needs_no_keyword =
		tag == DW_TAG_typedef && name->tag != DW_TAG_enumerator && die_language(&name->die) != LANGUAGE_C;

	return (name->tag == tag || needs_no_keyword) && (!search->scope || !strcmp(name->scope, search->scope));
}

static bool are_alike(const struct search *search, struct object *object, struct dwarf_name *left,
                      struct dwarf_name *right)
{
	struct dwarf_types *types = &search->names->types;

	if (left->tag == DW_TAG_enumerator)
		return left->size == right->size;
	return type_equals(dwarf_types_import(types, object, &left->die), dwarf_types_import(types, object, &right->die));
}

/* The definition in the outermost scope, unless there are several there that differ. */
static struct dwarf_name *choose(const struct search *search, struct object *object, int tag, bool *is_ambiguous)
{
	struct dwarf_name *best = NULL;

	list_each (name, definitions_in(search, object)) {
		if (!is_candidate(search, name, tag) || (best && name->depth > best->depth))
			continue;
		*is_ambiguous = best && name->depth == best->depth && (*is_ambiguous || !are_alike(search, object, best, name));
		best = name;
	}
	if (*is_ambiguous)
		search->names->problem =
			arena_format(&search->names->types.arena,
		                 "%s has several definitions of %s that differ: write NAMESPACE`%s, or use args[]",
		                 object->name, search->name, search->name);
	return *is_ambiguous ? NULL : best;
}

static const struct type *find_type(void *context, const char *module, enum outside_name kind, const char *name)
{
	static const int tags[] = {
		[OUTSIDE_TYPEDEF] = DW_TAG_typedef,
		[OUTSIDE_STRUCT] = DW_TAG_structure_type,
		[OUTSIDE_UNION] = DW_TAG_union_type,
		[OUTSIDE_ENUM] = DW_TAG_enumeration_type,
	};
	struct program_names *names = context;
	bool is_ambiguous = false;

	if (is_kernels(module))
		return NULL;

	struct search search = start_search(names, module, name);

	vector_each (object, &names->files->list.objects) {
		struct dwarf_name *found = is_ambiguous ? NULL : choose(&search, *object, tags[kind], &is_ambiguous);

		if (found) {
			names->problem = NULL;
			return dwarf_types_import(&names->types, *object, &found->die);
		}
	}
	return NULL;
}

/* A library's needs a backquote, or a misspelt variable could find one. */
static const struct type *find_constant(void *context, const char *module, const char *name, int64_t *value)
{
	struct program_names *names = context;
	bool is_ambiguous = false;

	if (is_kernels(module))
		return NULL;

	struct search search = start_search(names, module, name);

	vector_each (object, &names->files->list.objects) {
		bool is_meant = !is_ambiguous && ((*object)->is_program || (module && *module));
		struct dwarf_name *found = is_meant ? choose(&search, *object, DW_TAG_enumerator, &is_ambiguous) : NULL;

		if (found) {
			*value = (int64_t)found->size;
			return *value == (int32_t)*value ? &type_int : &type_int64;
		}
	}
	if (!is_ambiguous)
		names->problem = NULL;
	return NULL;
}

/* Whether the symbol is "scope::name" or "path/scope.name", once it is demangled. */
static bool has_written_name(const struct search *search, const struct symbol *symbol)
{
	struct buffer demangled = {0};
	const char *text = demangle(symbol->name, DEMANGLE_NAME, &demangled) ? buffer_text(&demangled) : symbol->name;
	char *ending = memory_format("%s%s%s", search->scope ?: "",
	                             !search->scope   ? ""
	                             : demangled.size ? "::"
	                                              : ".",
	                             search->name);
	const char *start = text + strlen(text) - (strlen(ending) <= strlen(text) ? strlen(ending) : 0);
	bool is_named = !strcmp(start, ending) && (start == text || (search->scope && strchr(":/", start[-1])));

	free(ending);
	buffer_free(&demangled);
	return is_named;
}

static const struct symbol *find_variable(const struct search *search, struct object *object, bool *is_ambiguous)
{
	const struct symbol *found = NULL;
	struct symbols *symbols = object->is_program || search->file ? object_all_symbols(object) : object_symbols(object);

	vector_each (symbol, &symbols->all) {
		if ((symbol->type != STT_OBJECT && symbol->type != STT_TLS) || !strstr(symbol->name, search->name) ||
		    !has_written_name(search, symbol))
			continue;
		*is_ambiguous |= found && found->address != symbol->address;
		if (!found || found->is_local)
			found = symbol;
	}
	return found;
}

/* Forks have their parent's layout. */
static struct outside_place *find_places(struct program_names *names, const struct object *object, uint64_t address)
{
	struct outside_place *places = NULL;
	size_t count = 0;

	vector_each (pid, &names->files->processes.pids) {
		struct outside_place place = {.next = places, .layout = process_layout(*pid)};
		struct mappings mappings = {0};
		struct error ignored;
		bool is_new = count < MAX_LAYOUTS;

		list_each (known, places)
			is_new = is_new && known->layout != place.layout;
		if (is_new && !process_read_mappings(*pid, &mappings, &ignored) &&
		    mappings_find_bias(&mappings, object, &place.address)) {
			place.address += address;
			places = arena_copy(&names->types.arena, &place, sizeof(place));
			count++;
		}
		mappings_free(&mappings);
	}
	return places;
}

static const struct type *type_of_variable(struct program_names *names, struct object *object, uint64_t address)
{
	note_lack(names, object);
	if (!object_debug_info(object)->dwarf)
		return NULL;

	Dwarf_Die *die = table_get(&dwarf_types_index(&names->types, object)->variables, &address, sizeof(address));

	return die ? dwarf_types_of(&names->types, object, die) : NULL;
}

/* A program gets its own copy of a library's variable that it uses, and the library then uses that one too. */
static struct outside_place *find_copies(struct program_names *names, const struct symbol *symbol)
{
	const struct symbol *copy;

	vector_each (object, &names->files->list.objects)
		if ((*object)->is_program && !symbol->is_local &&
		    symbols_find(object_symbols(*object), symbol->name, &copy) == SYMBOL_FOUND && !copy->is_local)
			return find_places(names, *object, copy->address);
	return NULL;
}

static bool find_symbol(void *context, const char *module, const char *name, struct outside_symbol *result)
{
	struct program_names *names = context;

	if (is_kernels(module))
		return false;

	struct search search = start_search(names, module, name);

	vector_each (object, &names->files->list.objects) {
		bool is_ambiguous = false;
		const struct symbol *symbol =
			is_searched(&search, *object) ? find_variable(&search, *object, &is_ambiguous) : NULL;

		if (!symbol)
			continue;
		if (is_ambiguous)
			names->problem =
				arena_format(&names->types.arena, "%s has several static variables of that name", (*object)->name);
		else if (symbol->type == STT_TLS)
			names->problem = "it is thread-local, and only global variables can be read";
		else if (!(result->places = ((*object)->is_program ? NULL : find_copies(names, symbol))
		                                ?: find_places(names, *object, symbol->address)))
			names->problem = "its address is known only in a running process: give -p or -c";
		else
			result->type = type_of_variable(names, *object, symbol->address);
		return result->places != NULL;
	}
	return false;
}

/* Returns whether DWARF describes any of the functions. */
static bool add_prototypes(struct program_names *names, const struct probe_query *query,
                           const struct probe_source *source, struct object *object)
{
	struct site_list list = {0};
	bool has_any = false;

	source->list_sites(object, &list);
	vector_each (site, &list.sites) {
		if (site->problem || !match_site(query, object, site, MATCH_ANY_PID))
			continue;

		const struct prototype *prototype = prototype_find(&names->types, object, site->address);

		has_any |= prototype != NULL;
		if (!prototype) {
			note_lack(names, object);
			prototype = prototype_unknown(&names->types, site->function);
		}
		vector_push(&names->matched, site->kind == SITE_ENTRY ? &prototype->entry : &prototype->leaving);
	}
	site_list_free(&list);
	return has_any;
}

/* Where no function has a prototype, args[N] stays argN. */
static void find_probes(void *context, const struct description *description, outside_probe_callback *callback,
                        void *callback_context)
{
	struct program_names *names = context;
	struct probe_query query = query_of(description);
	const struct probe_source *source = query_named_source(&query, names->sources);
	bool has_any = false;

	names->problem = NULL;
	names->matched.count = 0;
	if (!source || !source->has_prototypes)
		return;
	vector_each (object, &target_files_get(names->files)->objects)
		if (match_module(query.module, *object))
			has_any |= add_prototypes(names, &query, source, *object);
	for (size_t i = 0; has_any && i < names->matched.count; i++)
		callback(callback_context, source->name, names->matched.items[i]);
}

static const char *problem(void *context)
{
	return ((const struct program_names *)context)->problem;
}

struct outside_source program_names_source(struct program_names *names)
{
	return (struct outside_source){
		.context = names,
		.space = SPACE_PROCESS,
		.find_type = find_type,
		.find_constant = find_constant,
		.find_symbol = find_symbol,
		.find_probes = find_probes,
		.problem = problem,
	};
}

void program_names_free(struct program_names *names)
{
	vector_free(&names->matched);
	dwarf_types_free(&names->types);
}
