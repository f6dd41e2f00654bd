/* Makes sites of functions, with the arguments where the calling convention has them.
 *
 * A return probe is the kernel's: at the entry it swaps the return address for that of a trampoline. So it needs an
 * entry that is reached by a call, and code that never looks at its return address. */
#include "provider/functions.h"

#include <fnmatch.h>

#include "elf/operand.h"
#include "util/file.h"

struct convention {
	uint16_t machine;
	const char *arguments, *result;
};

static const struct convention conventions[] = {
	{EM_X86_64,
     "-8@%rdi -8@%rsi -8@%rdx -8@%rcx -8@%r8 -8@%r9 -8@8(%rsp) -8@16(%rsp) -8@24(%rsp) -8@32(%rsp) -8@40(%rsp) "
     "-8@48(%rsp)",
     "? -8@%rax"},
	{EM_386,
     "4@4(%esp) 4@8(%esp) 4@12(%esp) 4@16(%esp) 4@20(%esp) 4@24(%esp) 4@28(%esp) 4@32(%esp) 4@36(%esp) 4@40(%esp) "
     "4@44(%esp) 4@48(%esp)",
     "? 4@%eax"},
	{EM_AARCH64, "-8@x0 -8@x1 -8@x2 -8@x3 -8@x4 -8@x5 -8@x6 -8@x7 -8@[sp] -8@[sp,8] -8@[sp,16] -8@[sp,24]", "? -8@x0"},
};

/* These return twice, switch stacks, are not entered by a call, or ask who called them. */
static const char *const unreturning_names[] = {
	"_start",     "_dl_start_user", "*setjmp",        "*longjmp*",       "*vfork",     "*clone",        "*clone3",
	"getcontext", "setcontext",     "swapcontext",    "*start_context",  "__restore*", "_dl_runtime_*", "dlopen",
	"dlmopen",    "dlsym",          "dlvsym",         "dl_iterate_phdr", "backtrace",  "_Unwind_*",     "__cxa_*throw",
	"*mcount",    "__fentry__",     "*get_pc_thunk*", "__x86_*_thunk*",
};

#define SWITCHES "a function that switches stacks, as a coroutine or a fiber does, returns to the wrong caller"
#define WALKS "the virtual machine walks its own stacks, and crashes on a function with a return probe"
#define THROWS "a C++ exception that passes through a function with a return probe aborts the process"

/* What return probes break in a file that defines or uses such a symbol. */
static const struct {
	const char *symbol, *hazard;
} hazards[] = {
	{"gHotSpotVMStructs", WALKS},
	{"_ZN2v87Isolate", WALKS},
	{"swapcontext", SWITCHES},
	{"jump_fcontext", SWITCHES},
	{"rb_fiber_resume", SWITCHES},
	{"zend_fiber_switch_context", SWITCHES},
	{"__gxx_personality", THROWS},
	{"__cxa_throw", THROWS},
	{"rust_eh_personality", "a Rust panic that passes through a function with a return probe aborts the process"},
};

static bool is_go(const struct object *object)
{
	return elf_file_section(object->file, ".go.buildinfo") || elf_file_section(object->file, ".note.go.buildid");
}

/* What arch/arm64/kernel/probes/decode-insn.c can neither step nor simulate. The first row that matches decides. */
static bool can_probe_arm64(uint32_t instruction)
{
	static const struct {
		uint32_t mask, value;
		bool is_allowed;
	} rows[] = {
		{0xffffffff, 0xd503201f, true},  /* nop */
		{0xffffff3f, 0xd503241f, true},  /* bti */
		{0xffffff9f, 0xd503231f, true},  /* paciasp and its kin */
		{0xfffff01f, 0xd503201f, false}, /* other hints */
		{0xff000000, 0xd4000000, false}, /* brk, svc, hlt */
		{0xfff8f01f, 0xd500401f, false}, /* msr from an immediate */
		{0xfff00000, 0xd5100000, false}, /* msr from a register */
		{0xfe1ff800, 0xd61f0800, false}, /* authenticated branches and returns */
		{0x3b000000, 0x18000000, false}, /* loads of literals */
		{0x3f800000, 0x08000000, false}, /* exclusive loads and stores */
		{0x3b200c00, 0x19000400, false}, /* memory copy and set */
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if ((instruction & rows[i].mask) == rows[i].value)
			return rows[i].is_allowed;
	return true;
}

/* On x86 the kernel refuses lock and segment prefixes, traps and halts, and misreads some vector instructions as jumps.
 */
static bool can_probe_instruction(const struct object *object, uint64_t offset)
{
	static const unsigned char refused[] = {0x26, 0x2e, 0x36, 0x3e, 0xf0, 0xcc, 0xcd, 0xf4, 0xc4, 0xc5, 0x62};
	unsigned char code[4];

	if (!file_read_at(object->descriptor, offset, code, sizeof(code)))
		return false;
	if (object->machine == EM_AARCH64)
		return offset % sizeof(code) == 0 &&
		       can_probe_arm64(code[0] | code[1] << 8 | code[2] << 16 | (uint32_t)code[3] << 24);

	size_t first = 0;

	while (first < sizeof(code) - 1 && code[first] == 0x66)
		first++;
	return !memchr(refused, code[first], sizeof(refused));
}

static const char *entry_problem(const struct object *object, const struct symbol *symbol, uint64_t offset)
{
	static const unsigned char nop5[] = {0x0f, 0x1f, 0x44, 0, 0};
	unsigned char code[sizeof(nop5)];

	if (symbol->type == STT_GNU_IFUNC)
		return "the name is an indirect function, which picks an implementation at start-up; trace that one";
	if (!can_probe_instruction(object, offset))
		return "the kernel cannot probe its first instruction";
	if (file_read_at(object->descriptor, offset, code, sizeof(code)) && !memcmp(code, nop5, sizeof(code)))
		return "it starts with a 5-byte nop, which some kernels replace with a call";
	return NULL;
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

static const char *return_hazard(struct object *object)
{
	/* It defines swapcontext for others. */
	if (object->soname && !fnmatch("libc.so*", object->soname, 0))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(hazards); i++) {
		if (symbols_mention(object_symbols(object), hazards[i].symbol))
			return hazards[i].hazard;
	}
	return NULL;
}

static bool is_traceable(const struct symbol *symbol)
{
	/* A cold part is jumped to from the middle of its function. */
	return (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC) && !strstr(symbol->name, ".cold");
}

/* A name comes once from each symbol table, and once for each version. */
static bool is_listed(const struct object *object, const struct site *entry)
{
	for (size_t i = object->function_sites.count; i && object->function_sites.items[i - 1].offset == entry->offset;
	     i--) {
		if (!strcmp(object->function_sites.items[i - 1].function, entry->function))
			return true;
	}
	return false;
}

/* All names of one function come together, and the best known first. What is unsafe under one is unsafe under all. */
static void link_aliases(struct object *object)
{
	struct site *sites = object->function_sites.items;
	size_t count = object->function_sites.count;

	for (size_t i = 2; i < count; i++) {
		if (sites[i].offset == sites[i - 2].offset)
			sites[i].better_alias = &sites[i - 2];
		if (sites[i].better_alias && sites[i].kind == SITE_RETURN && !sites[i].problem)
			sites[i].problem = sites[i - 2].problem;
	}
	for (size_t i = count; i-- > 2;) {
		if (sites[i].better_alias && sites[i].kind == SITE_RETURN && !sites[i - 2].problem)
			sites[i - 2].problem = sites[i].problem;
	}
}

static void add_functions(struct object *object, const struct convention *convention)
{
	struct operand_context context = {
		.machine = object->machine, .symbols = object_symbols(object), .arena = &object->arena};
	struct site entry = {.kind = SITE_ENTRY, .provider = FUNCTIONS_PROVIDER, .name = "entry"};
	struct site leaving = {.kind = SITE_RETURN, .provider = FUNCTIONS_PROVIDER, .name = "return"};

	entry.flags = leaving.flags = ABI_SITE_UNCOUNTED_ARGUMENTS;
	leaving.hazard = return_hazard(object);
	operand_parse_all(&context, convention->arguments, &entry);
	operand_parse_all(&context, convention->result, &leaving);
	leaving.arguments[0].problem = "Linux does not tell at which offset a function returned; its result is arg1";
	vector_each (symbol, &context.symbols->all) {
		entry.offset = is_traceable(symbol) ? elf_file_code_offset(object->file, symbol->address, 1) : 0;
		if (!entry.offset)
			continue;
		entry.function = arena_copy(&object->arena, symbol->name, strcspn(symbol->name, "@"));
		if (is_listed(object, &entry))
			continue;
		entry.address = symbol->address;
		entry.problem = entry_problem(object, symbol, entry.offset);
		leaving.function = entry.function;
		leaving.address = entry.address;
		leaving.offset = entry.offset;
		leaving.problem = return_problem(object, &entry);
		vector_push(&object->function_sites, entry);
		vector_push(&object->function_sites, leaving);
	}
	link_aliases(object);
}

void functions_read_sites(struct object *object)
{
	for (size_t i = 0; i < ARRAY_SIZE(conventions) && !object->function_sites.count; i++) {
		if (conventions[i].machine == object->machine)
			add_functions(object, &conventions[i]);
	}
}
