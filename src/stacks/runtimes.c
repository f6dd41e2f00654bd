/* The table of languages, and what they share in reading their runtimes' files. */
#include "stacks/runtimes.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "abi/machine.h"
#include "stacks/language.h"

static const struct language *const languages[] = {&language_erlang, &language_perl, &language_python};

static const struct symbol *find_symbol(const struct region *region, const char *name)
{
	const struct symbol *symbol = NULL;

	return region && symbols_find(object_symbols(region->object), name, &symbol) == SYMBOL_FOUND ? symbol : NULL;
}

const struct symbol *runtime_symbol(const struct runtime_file *file, const char *name)
{
	return find_symbol(file->region, name);
}

/* A copy relocation moves a library's variable into the program. */
uint64_t runtime_address(const struct runtime_file *file, const char *name)
{
	const struct symbol *own = runtime_symbol(file, name), *copy = own ? find_symbol(file->program, name) : NULL;

	if (copy && !copy->is_local)
		return file->program->bias + copy->address;
	return own ? file->region->bias + own->address : 0;
}

bool runtime_read(const struct runtime_file *file, const char *name, uint64_t offset, void *bytes, size_t size)
{
	const struct symbol *symbol = runtime_symbol(file, name);
	const struct object *object = file->region->object;
	uint64_t place =
		symbol && offset + size <= symbol->size ? elf_file_offset(object->file, symbol->address + offset, size, 0) : 0;

	return place && pread(object->descriptor, bytes, size, (off_t)place) == (ssize_t)size;
}

void runtime_set_landmark(const struct runtime_file *file, struct abi_runtime *runtime, enum abi_landmark landmark,
                          const char *name)
{
	const struct symbol *symbol = runtime_symbol(file, name);

	if (!symbol)
		return;
	runtime->landmarks[landmark].start = file->region->bias + symbol->address;
	runtime->landmarks[landmark].size = symbol->size;
}

bool runtime_refuse(const struct runtime_file *file, const char *known, const char *format, ...)
{
	char name[128];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	diagnostics_notice_once(
		file->diagnostics, "%s is %s, which sdttrace cannot read, so %s\n  it knows %s", file->region->object->path,
		name, file->wants_frames ? "its stacks have only native frames" : "its processes have no names", known);
	return false;
}

/* glibc tells debuggers where a member of its struct pthread is by three numbers: its bits, a count and its offset. On
 * arm64 the thread pointer points to the end of that struct. */
static int64_t find_thread_keys(const struct address_space *space)
{
	vector_each (region, &space->regions) {
		const char *soname = region->object ? region->object->soname : NULL;
		struct runtime_file libc = {.region = region};
		uint32_t member[3], size = 0;

		if (soname && (!strcmp(soname, "libc.so.6") || !strcmp(soname, "libpthread.so.0")) &&
		    runtime_read(&libc, "_thread_db_pthread_specific", 0, member, sizeof(member)) &&
		    (ABI_MACHINE_X86 || runtime_read(&libc, "_thread_db_sizeof_pthread", 0, &size, sizeof(size))))
			return (int64_t)member[2] - size;
	}
	return 0;
}

static bool holds_runtime(const struct region *region, const struct language *language)
{
	const struct object *object = region->object;

	return object && region->is_executable && object->pointer_size == sizeof(uint64_t) &&
	       (object->is_program || !strncmp(object->name, language->library, strlen(language->library))) &&
	       object_find_export(object, language->symbol);
}

/* Whether glibc's loader has yet to map the C library. */
static bool is_starting(const struct address_space *space, const struct region *program)
{
	vector_each (region, &space->regions)
		if (region->object && region->object->soname && !strcmp(region->object->soname, "libc.so.6"))
			return false;
	return program && program->object->interpreter && strstr(program->object->interpreter, "ld-linux");
}

/* A process is read again and again, and forked ones are alike, so each answer is kept. */
static const struct abi_runtime *describe(struct runtimes *runtimes, const struct language *language,
                                          const struct runtime_file *file, int64_t thread_keys)
{
	uint64_t key[] = {(uintptr_t)file->region->object, file->region->bias, file->program ? file->program->bias : 0,
	                  (uint64_t)thread_keys};
	struct table_entry *entry = table_put(&runtimes->known, key, sizeof(key));
	struct abi_runtime *runtime = entry->value;

	if (!runtime) {
		runtime = entry->value = memory_new(1, sizeof(*runtime));
		runtime->thread_keys = thread_keys;
		runtime->entity_space = runtimes->entity_space;
		language->describe(file, runtime);
	}
	return runtime->language ? runtime : NULL;
}

const struct abi_runtime *runtimes_describe(struct runtimes *runtimes, const struct address_space *space,
                                            const struct diagnostics *diagnostics)
{
	struct runtime_file file = {.diagnostics = diagnostics, .wants_frames = runtimes->wants_frames};

	vector_each (region, &space->regions)
		if (region->object && region->object->is_program && !file.program)
			file.program = region;
	if (is_starting(space, file.program))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(languages) && (file.wants_frames || languages[i] == &language_erlang); i++) {
		vector_each (region, &space->regions) {
			if (!holds_runtime(region, languages[i]))
				continue;
			file.region = region;
			return describe(runtimes, languages[i], &file, find_thread_keys(space));
		}
	}
	return NULL;
}

void runtimes_free(struct runtimes *runtimes)
{
	table_free(&runtimes->known, free);
}

void runtimes_advise(const struct address_space *space, uint64_t address, const struct diagnostics *diagnostics)
{
	static const char node[] = "Node.js names its code only if it is started with --perf-basic-prof "
							   "--interpreted-frames-native-stack";
	static const struct {
		const char *file, *advice;
	} compilers[] = {
		{"libjvm.so", "a JVM names its code if you run `jcmd PID Compiler.perfmap` before the trace ends\n"
	                  "  for whole stacks, start it with -XX:+PreserveFramePointer"},
		{"libnode.so*", node},
		{"node", node},
		{"beam*.smp", "jstack() names Erlang's code, where ustack() needs a VM that was started with +JPperf true"},
	};
	bool is_generated = false;

	vector_each (region, &space->regions)
		is_generated |= !region->object && address >= region->start && address < region->end;
	for (size_t i = 0; is_generated && i < ARRAY_SIZE(compilers); i++)
		vector_each (region, &space->regions)
			if (region->object && !fnmatch(compilers[i].file, region->object->name, 0))
				diagnostics_notice_once(diagnostics, "some frames have no name: %s", compilers[i].advice);
}
