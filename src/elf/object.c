/* Opens an ELF file as an object: what it is called, what kind of file it is, and its sites. */
#include "elf/object.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "abi/machine.h"
#include "elf/debug_file.h"
#include "elf/debug_info.h"
#include "elf/go_table.h"
#include "elf/notes.h"
#include "elf/symbols.h"
#include "util/file.h"

static bool runs_here(uint16_t machine)
{
	return ABI_MACHINE_ARM64 ? machine == EM_AARCH64 : machine == EM_X86_64 || machine == EM_386;
}

/* A colon cannot be written in a field of a description, and a memfd's name starts with "memfd:". */
static const char *module_name(struct arena *arena, const char *path)
{
	static const char memfd[] = "memfd:";
	const char *slash = strrchr(path, '/');
	char *name = arena_string(arena, slash ? slash + 1 : path);

	if (!strncmp(name, memfd, strlen(memfd)) && name[strlen(memfd)])
		name += strlen(memfd);
	for (char *colon = name; (colon = strchr(colon, ':'));)
		*colon = '_';
	return name;
}

static const char *read_interpreter(struct object *object)
{
	const GElf_Phdr *segment = elf_file_segment(object->file, PT_INTERP);

	if (!segment || segment->p_filesz >= PATH_MAX)
		return NULL;

	char *path = arena_new(&object->arena, segment->p_filesz + 1);

	return file_read_at(object->descriptor, segment->p_offset, path, segment->p_filesz) ? path : NULL;
}

static void read_dynamic_section(struct object *object)
{
	const struct elf_section *section = elf_file_section(object->file, ".dynamic");
	Elf_Data *data = section ? elf_file_data(object->file, (size_t)(section - object->file->sections.items)) : NULL;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == DT_SONAME)
			object->soname = elf_file_string(object->file, section->header.sh_link, entry.d_un.d_val);
		if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
			object->is_program = true;
	}
}

static void describe(struct object *object)
{
	const GElf_Ehdr *header = &object->file->header;

	object->machine = header->e_machine;
	object->pointer_size = header->e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	object->is_native = runs_here(object->machine);
	object->entry_offset = header->e_entry ? elf_file_offset(object->file, header->e_entry, 1, PF_X) : 0;
	object->init_offset = elf_file_section_code_offset(object->file, ".init");
	object->interpreter = read_interpreter(object);
	read_dynamic_section(object);
	/* libc has an interpreter too. */
	if (header->e_type == ET_EXEC || (object->interpreter && !object->soname))
		object->is_program = true;
}

struct object *object_from_descriptor(int descriptor, const char *path, const char *root, struct error *error)
{
	struct object *object = memory_new(1, sizeof(*object));
	struct stat status;

	object->descriptor = descriptor;
	object->attach_path = arena_format(&object->arena, "/proc/self/fd/%d", descriptor);
	object->path = arena_string(&object->arena, path);
	object->name = module_name(&object->arena, path);
	object->root = root ? arena_string(&object->arena, root) : NULL;
	if (!fstat(descriptor, &status))
		object->identity = (struct object_identity){status.st_dev, status.st_ino};
	object->file = elf_file_new(descriptor, path, error);
	if (object->file) {
		describe(object);
		if (!notes_read_sites(object, error))
			return object;
	}
	object_free(object);
	return NULL;
}

int object_open_file(const char *path, char real_path[PATH_MAX], struct error *error)
{
	int descriptor = file_open("%s", path);

	if (descriptor == -ENOEXEC)
		return error_set(error, ENOEXEC, "%s is not a regular file: name a compiled program or library", path);
	if (descriptor < 0)
		return error_set(error, -descriptor, "cannot open %s: %s", path, strerror(-descriptor));
	file_real_path(descriptor, path, real_path);
	return descriptor;
}

struct object *object_open(const char *path, struct error *error)
{
	char real_path[PATH_MAX];
	int descriptor = object_open_file(path, real_path, error);

	return descriptor < 0 ? NULL : object_from_descriptor(descriptor, real_path, NULL, error);
}

void object_free(struct object *object)
{
	if (!object)
		return;
	symbols_free(object->symbols);
	symbols_free(object->fetched_symbols);
	debug_info_free(object->debug_info);
	elf_file_free(object->file);
	close(object->descriptor);
	vector_free(&object->sites);
	vector_free(&object->dead_sites);
	arena_free(&object->arena);
	free(object);
}

bool object_is_go(const struct object *object)
{
	return go_is_file(object->file);
}

struct symbols *object_symbols(struct object *object)
{
	if (!object->symbols)
		object->symbols = symbols_new(object->file, object->path, object->root, NULL);
	return object->symbols;
}

struct symbols *object_all_symbols(struct object *object)
{
	if (!object->has_asked_server && object_symbols(object)->is_stripped) {
		struct elf_file *debug = debug_file_fetch(object->file, ".symtab");

		object->fetched_symbols = debug ? symbols_new(object->file, object->path, object->root, debug) : NULL;
		object->has_asked_server = true;
	}
	return object->fetched_symbols ?: object_symbols(object);
}

bool object_find_symbol(struct object *object, const char *glob, struct object_symbol *found)
{
	vector_each (symbol, &object_symbols(object)->all) {
		if (fnmatch(glob, symbol->name, 0))
			continue;
		if (found)
			*found = (struct object_symbol){
				.name = symbol->name,
				.address = symbol->address,
				.size = symbol->size,
				.offset = symbol->type == STT_TLS ? 0 : elf_file_offset(object->file, symbol->address, 1, 0),
				.is_function = symbol->type == STT_FUNC,
			};
		return true;
	}
	return false;
}

uint64_t object_find_export(const struct object *object, const char *name)
{
	const struct elf_section *section = elf_file_section(object->file, ".dynsym");
	Elf_Data *data = section ? elf_file_data(object->file, (size_t)(section - object->file->sections.items)) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *found = elf_file_string(object->file, section->header.sh_link, symbol.st_name);

		if (found && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && !strcmp(found, name))
			return elf_file_code_offset(object->file, symbol.st_value, 1);
	}
	return 0;
}

const void *object_find_note(const struct object *object, const char *owner, uint32_t type, size_t index, size_t *size)
{
	const struct elf_note *note = elf_file_note(object->file, owner, type, index);

	if (!note)
		return NULL;
	*size = note->size;
	return note->bytes;
}
