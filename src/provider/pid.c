/* The provider `pid`: the entry and the return of each function that has a symbol.
 *
 * A return probe is the kernel's: at the entry it swaps the return address for that of a trampoline. So it needs an
 * entry that is reached by a call, and code that never looks at its return address. The programs in which that
 * does not hold are in scripts/profiles/pid.d. */
#include "provider/pid.h"

#include <fnmatch.h>

#include "elf/conventions.h"
#include "elf/instructions.h"
#include "elf/symbols.h"
#include "provider/provider.h"
#include "uprobe/attachment_set.h"

/* These return twice, switch stacks, are not entered by a call, or ask who called them. */
static const char *const unreturning_names[] = {
	"_start",     "_dl_start_user", "*setjmp",        "*longjmp*",       "*vfork",     "*clone",        "*clone3",
	"getcontext", "setcontext",     "swapcontext",    "*start_context",  "__restore*", "_dl_runtime_*", "dlopen",
	"dlmopen",    "dlsym",          "dlvsym",         "dl_iterate_phdr", "backtrace",  "_Unwind_*",     "__cxa_*throw",
	"*mcount",    "__fentry__",     "*get_pc_thunk*", "__x86_*_thunk*",
};

static bool is_go(const struct object *object)
{
	return elf_file_section(object->file, ".go.buildinfo") || elf_file_section(object->file, ".note.go.buildid");
}

static const char *entry_problem(const struct object *object, const struct symbol *symbol, uint64_t offset)
{
	if (symbol->type == STT_GNU_IFUNC)
		return "the name is an indirect function, which picks an implementation at start-up; trace that one";
	return instruction_problem(object, offset);
}

static const char *return_problem(const struct object *object, const struct site *entry)
{
	if (is_go(object))
		return "Go moves its stacks, and a return probe would crash it";
	if (entry->offset == object->entry_offset && object->is_program)
		return "a program's entry point has no caller";
	for (size_t i = 0; i < ARRAY_SIZE(unreturning_names); i++) {
		if (!fnmatch(unreturning_names[i], entry->function, 0))
			return "it uses its own return address, which a return probe replaces";
	}
	return entry->problem;
}

static bool is_traceable(const struct symbol *symbol)
{
	/* A cold part is jumped to from the middle of its function. */
	return (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC) && !strstr(symbol->name, ".cold");
}

/* A name comes once from each symbol table, and once for each version. */
static bool is_listed(const struct site_list *list, size_t first, const struct site *entry)
{
	for (size_t i = list->sites.count; i > first && list->sites.items[i - 1].offset == entry->offset; i--) {
		if (!strcmp(list->sites.items[i - 1].function, entry->function))
			return true;
	}
	return false;
}

/* All names of one function come together, and the best known first. What is unsafe under one is unsafe under all. */
static void link_aliases(struct site *sites, size_t count)
{
	for (size_t i = 2; i < count; i++) {
		if (sites[i].offset == sites[i - 2].offset)
			sites[i].better_alias = 2;
		if (sites[i].better_alias && sites[i].kind == SITE_RETURN && !sites[i].problem)
			sites[i].problem = sites[i - 2].problem;
	}
	for (size_t i = count; i-- > 2;) {
		if (sites[i].better_alias && sites[i].kind == SITE_RETURN && !sites[i - 2].problem)
			sites[i - 2].problem = sites[i].problem;
	}
}

static bool describe_arguments(uint16_t machine, struct arena *arena, struct site *entry, struct site *leaving)
{
	entry->argument_count = ABI_MAX_ARGUMENTS;
	entry->arguments = arena_new(arena, entry->argument_count * sizeof(*entry->arguments));
	leaving->argument_count = 2;
	leaving->arguments = arena_new(arena, leaving->argument_count * sizeof(*leaving->arguments));
	leaving->arguments[0] = (struct site_argument){
		.text = "?",
		.problem = "Linux does not tell at which offset a function returned; its result is arg1",
		.operand = {.kind = ABI_OPERAND_UNREADABLE},
	};
	return convention_arguments(machine, arena, entry->arguments) &&
	       convention_result(machine, arena, &leaving->arguments[1]);
}

void pid_list_sites(struct object *object, struct site_list *list)
{
	struct site entry = {.kind = SITE_ENTRY, .provider = "pid", .name = "entry", .flags = ABI_SITE_UNCOUNTED_ARGUMENTS};
	struct site leaving = {.kind = SITE_RETURN, .provider = "pid", .name = "return", .flags = entry.flags};
	size_t first = list->sites.count;

	if (!describe_arguments(object->machine, &list->arena, &entry, &leaving))
		return;
	if (features_return_probes_meet_seccomp())
		leaving.hazard =
			"on this kernel a return probe makes a system call, for which a seccomp filter may kill the process";
	vector_each (symbol, &object_symbols(object)->all) {
		entry.offset = is_traceable(symbol) ? elf_file_code_offset(object->file, symbol->address, 1) : 0;
		if (!entry.offset)
			continue;
		entry.function = arena_copy(&list->arena, symbol->name, strcspn(symbol->name, "@"));
		if (is_listed(list, first, &entry))
			continue;
		entry.address = symbol->address;
		entry.problem = entry_problem(object, symbol, entry.offset);
		leaving.function = entry.function;
		leaving.address = entry.address;
		leaving.offset = entry.offset;
		leaving.problem = return_problem(object, &entry);
		vector_push(&list->sites, entry);
		vector_push(&list->sites, leaving);
	}
	if (list->sites.count > first)
		link_aliases(list->sites.items + first, list->sites.count - first);
}

const struct provider_descriptor provider_pid = {
	.probes = {.name = "pid", .list_sites = pid_list_sites, .program = &program_uprobe},
};
