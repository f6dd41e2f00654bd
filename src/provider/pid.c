/* The provider `pid`: the entry and the return of each function that has a symbol. */
#include "provider/pid.h"

#include <fnmatch.h>

#include "elf/conventions.h"
#include "elf/instructions.h"
#include "elf/symbols.h"
#include "provider/function_sites.h"
#include "provider/provider.h"
#include "uprobe/attachment_set.h"

/* These switch stacks, or are not entered by a call. */
static const char *const unreturning_names[] = {
	"_start",
	"_dl_start_user",
	"*longjmp*",
	"clone",
	"__clone",
	"__clone3",
	"setcontext",
	"swapcontext",
	"*start_context",
	"__restore*",
	"_dl_runtime_*",
	"_Unwind_Resume*",
	"_Unwind_RaiseException",
	"_Unwind_ForcedUnwind",
	"__x86_*_thunk*",
	NULL,
};

/* These return twice, or ask who called them. */
static const char *const inquisitive_names[] = {
	"*setjmp",   "*vfork",    "getcontext",   "dlopen",  "dlmopen",    "dlsym",          "dlvsym", "dl_iterate_phdr",
	"backtrace", "_Unwind_*", "__cxa_*throw", "*mcount", "__fentry__", "*get_pc_thunk*", NULL,
};

static bool is_among(const char *const *globs, const char *name)
{
	while (*globs && fnmatch(*globs, name, 0) != 0)
		globs++;
	return *globs != NULL;
}

static const char *entry_problem(const struct object *object, const struct symbol *symbol, uint64_t offset)
{
	if (symbol->type == STT_GNU_IFUNC)
		return "the name is an indirect function, which picks an implementation at start-up; trace that one";
	return instruction_problem(object, offset);
}

static const char *return_problem(const struct object *object, const struct site *entry)
{
	if (entry->offset == object->entry_offset && object->is_program)
		return "a program's entry point has no caller";
	return is_among(unreturning_names, entry->function) ? "it does not return to its caller as a function does"
	                                                    : entry->problem;
}

static const char *uretprobe_problem(bool is_go, const char *function)
{
	if (is_go)
		return "Go moves its stacks, and would crash on one";
	return is_among(inquisitive_names, function) ? "the function uses the return address, which that replaces" : NULL;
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

static void share_problems(struct site *to, const struct site *from)
{
	to->problem = to->problem ? to->problem : from->problem;
	to->uretprobe_problem = to->uretprobe_problem ? to->uretprobe_problem : from->uretprobe_problem;
}

/* All names of one function come together, and the best known first. What is unsafe under one is unsafe under all. */
static void link_aliases(struct site *sites, size_t count)
{
	for (size_t i = 2; i < count; i++) {
		if (sites[i].offset == sites[i - 2].offset)
			sites[i].better_alias = 2;
		if (sites[i].better_alias && sites[i].kind == SITE_RETURN)
			share_problems(&sites[i], &sites[i - 2]);
	}
	for (size_t i = count; i-- > 2;) {
		if (sites[i].better_alias && sites[i].kind == SITE_RETURN)
			share_problems(&sites[i - 2], &sites[i]);
	}
}

static void make_unreadable(struct site_argument *argument, const char *problem)
{
	argument->operand.kind = ABI_OPERAND_UNREADABLE;
	argument->problem = problem;
}

/* What the functions of one calling convention share. */
struct function_arguments {
	struct site_argument entry[ABI_MAX_ARGUMENTS], leaving[ABI_MAX_ARGUMENTS];
	uint32_t leaving_count;
};

static bool describe_arguments(uint16_t machine, enum convention_kind kind, struct arena *arena,
                               struct function_arguments *arguments)
{
	static const char unknown[] = "the calling convention is not known: this is Go's assembly, or Go before 1.18";
	size_t results = convention_results(machine, kind, arena, arguments->leaving + 1, ABI_MAX_ARGUMENTS - 1);

	if (!convention_arguments(machine, kind, arena, arguments->entry))
		return false;
	arguments->leaving[0] = (struct site_argument){
		.text = "offset",
		.operand = {.size = 8, .flags = ABI_OPERAND_SIGNED, .base = ABI_REGISTER_ZERO, .index = ABI_REGISTER_ZERO},
	};
	arguments->leaving_count = 1 + (results ? (uint32_t)results : 1);
	if (!results) {
		arguments->leaving[1].text = "stack";
		make_unreadable(&arguments->leaving[1], "32-bit Go returns its results on the stack");
	}
	for (size_t i = 0; kind == CONVENTION_UNKNOWN && i < ABI_MAX_ARGUMENTS; i++)
		make_unreadable(&arguments->entry[i], unknown);
	if (kind == CONVENTION_UNKNOWN)
		make_unreadable(&arguments->leaving[1], unknown);
	return true;
}

void pid_list_sites(struct object *object, struct site_list *list)
{
	struct site entry = {.kind = SITE_ENTRY, .provider = "pid", .name = "entry"};
	struct site leaving = {.kind = SITE_RETURN, .provider = "pid", .name = "return"};
	struct function_arguments *arguments = arena_new(&list->arena, CONVENTION_COUNT * sizeof(*arguments));
	size_t first = list->sites.count;
	bool is_go = object_is_go(object);

	for (enum convention_kind kind = 0; kind < (is_go ? CONVENTION_COUNT : CONVENTION_C + 1); kind++)
		if (!describe_arguments(object->machine, kind, &list->arena, &arguments[kind]))
			return;
	entry.argument_count = ABI_MAX_ARGUMENTS;
	leaving.flags = entry.flags = ABI_SITE_UNCOUNTED_ARGUMENTS | (is_go ? ABI_SITE_IN_GO : 0);
	if (features_return_probes_meet_seccomp())
		leaving.uretprobe_hazard =
			"on this kernel it makes a system call, for which a seccomp filter may kill the process";
	vector_each (symbol, &object_all_symbols(object)->all) {
		entry.offset = is_traceable(symbol) ? elf_file_code_offset(object->file, symbol->address, 1) : 0;
		if (!entry.offset)
			continue;
		entry.function = arena_copy(&list->arena, symbol->name, strcspn(symbol->name, "@"));
		if (is_listed(list, first, &entry))
			continue;

		struct function_arguments *own = &arguments[is_go ? convention_of(object, symbol) : CONVENTION_C];

		entry.arguments = own->entry;
		leaving.arguments = own->leaving;
		leaving.argument_count = own->leaving_count;
		entry.address = symbol->address;
		entry.problem = entry_problem(object, symbol, entry.offset);
		leaving.function = entry.function;
		leaving.address = entry.address;
		leaving.offset = entry.offset;
		leaving.problem = return_problem(object, &entry);
		leaving.uretprobe_problem = uretprobe_problem(is_go, entry.function);
		vector_push(&list->sites, entry);
		vector_push(&list->sites, leaving);
	}
	if (list->sites.count > first)
		link_aliases(list->sites.items + first, list->sites.count - first);
}

/* arg0 is the offset of the instruction that ends the call. After a tail call, the note has that of the jump. */
static void describe_exit(struct site *site, struct arena *arena)
{
	size_t size = site->argument_count * sizeof(*site->arguments);

	site->arguments = memcpy(arena_new(arena, size), site->arguments, size);
	if (site->jump.flags & ABI_JUMP_NEEDS_NOTE)
		site->arguments[0].operand.base = ABI_REGISTER_EXTRA;
	else if (site->jump.offset != FUNCTION_OFFSET_UNKNOWN)
		site->arguments[0].operand.offset = site->jump.offset;
	else
		make_unreadable(&site->arguments[0],
		                "reading arg0 is a fault, since the instructions that return are not all known");
	for (size_t i = 1; (site->jump.flags & ABI_JUMP_IS_EARLY) && i < site->argument_count; i++)
		make_unreadable(&site->arguments[i], "reading arg1 is a fault at a tail call");
}

static const char *place_site(struct code_reader *reader, const struct site *site, bool allows_uretprobe,
                              struct site_list *list)
{
	size_t first = list->sites.count;
	const char *problem = function_sites_place(reader, site, allows_uretprobe, list);

	for (size_t i = first; site->kind == SITE_RETURN && i < list->sites.count; i++)
		describe_exit(&list->sites.items[i], &list->arena);
	return problem;
}

const struct provider_descriptor provider_pid = {
	.probes = {.name = "pid",
               .list_sites = pid_list_sites,
               .place_site = place_site,
               .program = &program_uprobe,
               .has_prototypes = true},
	.filters = {{FUNCTION_SITES_FILTER}},
};
