/* Reads .note.stapsdt, and checks each address in it before calling it a site: a uprobe anywhere but on the probe's own
 * nop, or a semaphore anywhere but in writable data, would damage the traced program. */
#include "elf/notes.h"

#include <errno.h>
#include <unistd.h>

#include "elf/operand.h"
#include "util/dashes.h"
#include "util/file.h"
#include "util/table.h"

#define NOTE_OWNER "stapsdt"

enum {
	NOTE_TYPE = 3,
	KEY_NOTE_TYPE = 2, /* with the owner "sdttrace" */
	MAX_SITES = 200000,
	MAX_NAME = 1024,
	SEMAPHORE_SIZE = 2,
	WIDE_NOP_SIZE = 10,
	X86_PAGE_SIZE = 4096,
};

/* Three addresses of the file's own width, then three strings. */
struct probe_note {
	uint64_t address, base, semaphore;
	const char *provider, *name, *arguments;
};

static bool decode_note(const struct elf_note *raw, size_t address_size, struct probe_note *note)
{
	uint64_t *addresses[] = {&note->address, &note->base, &note->semaphore};
	const char **strings[] = {&note->provider, &note->name, &note->arguments};
	const char *at = raw->bytes, *end = raw->bytes + raw->size;

	if (raw->size < ARRAY_SIZE(addresses) * address_size)
		return false;
	*note = (struct probe_note){.provider = "", .name = "", .arguments = ""};
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++, at += address_size)
		memcpy(addresses[i], at, address_size);
	for (size_t i = 0; i < ARRAY_SIZE(strings) && at < end; i++) {
		const char *terminator = memchr(at, '\0', (size_t)(end - at));

		if (!terminator)
			return false;
		*strings[i] = at;
		at = terminator + 1;
	}
	return *note->provider && *note->name && strlen(note->provider) <= MAX_NAME && strlen(note->name) <= MAX_NAME;
}

/* prelink moves sections and leaves notes alone, and .stapsdt.base tells by how much. Linkers can discard that
 * section, or leave 0 for it in the note; then nothing has moved. */
static void undo_prelink(const struct elf_section *base, struct probe_note *note)
{
	if (!base || !base->header.sh_addr || !note->base)
		return;
	note->address += base->header.sh_addr - note->base;
	if (note->semaphore)
		note->semaphore += base->header.sh_addr - note->base;
}

static bool has_code(const struct elf_file *file, uint64_t address, const void *code, size_t size)
{
	unsigned char found[16];
	uint64_t offset = elf_file_code_offset(file, address, size);

	return offset && file_read_at(file->descriptor, offset, found, size) && !memcmp(found, code, size);
}

/* These two return what is wrong, or NULL. */
static const char *locate_nop(const struct object *object, struct site *site)
{
	static const unsigned char arm64_nop[] = {0x1f, 0x20, 0x03, 0xd5};
	static const unsigned char nop[] = {0x90};
	static const unsigned char nop5[] = {0x0f, 0x1f, 0x44, 0, 0};
	/* Assemblers pad with the 10-byte nop too, and other paths may jump to padding. Only <sdttrace/probe.h> puts this
	 * two-byte nop after it. */
	static const unsigned char nop10[] = {0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0, 0x40, 0x90};
	static const char no_nop[] = "the instruction at its address is not a nop";
	const struct elf_file *file = object->file;

	if (!operand_knows_machine(object->machine))
		return "it is for a machine other than x86 and arm64";
	site->offset = elf_file_code_offset(file, site->address, 1);
	if (!site->offset)
		return "its address is not in executable code: the linker discarded its function";
	if (object->machine == EM_AARCH64)
		return site->offset % 4 == 0 && has_code(file, site->address, arm64_nop, sizeof(arm64_nop)) ? NULL : no_nop;
	if (!has_code(file, site->address, nop, sizeof(nop)))
		return has_code(file, site->address, nop5, sizeof(nop5))
		           ? "it is on a 5-byte nop, which some kernels replace with a call that overwrites local variables"
		           : no_nop;
	/* The kernel refuses a uprobe on that nop if it crosses a page boundary. */
	if (object->machine == EM_X86_64 && has_code(file, site->address + 1, nop10, sizeof(nop10)) &&
	    (site->offset + 1) % X86_PAGE_SIZE + WIDE_NOP_SIZE <= X86_PAGE_SIZE)
		site->wide_nop_offset = site->offset + 1;
	return NULL;
}

static const char *locate_semaphore(const struct elf_file *file, uint64_t address, struct site *site)
{
	const GElf_Phdr *relro = elf_file_segment(file, PT_GNU_RELRO);
	uint64_t offset = elf_file_offset(file, address, SEMAPHORE_SIZE, PF_W);

	if (!offset || (relro && address - relro->p_vaddr < relro->p_memsz))
		return "its semaphore is not in writable bytes of the file, so the kernel cannot raise it; "
			   "put the semaphore in the section .probes";
	if (offset % SEMAPHORE_SIZE)
		return "its semaphore is at an odd address, so the kernel cannot raise it";
	site->semaphore_address = address;
	site->semaphore_offset = offset;
	return NULL;
}

static bool is_in_shared_page(const struct elf_file *file, uint64_t offset)
{
	uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE), page = offset / page_size;
	size_t count = 0;

	vector_each (segment, &file->segments) {
		count += segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && segment->p_filesz &&
		         segment->p_offset / page_size <= page &&
		         page <= (segment->p_offset + segment->p_filesz - 1) / page_size;
	}
	return count > 1;
}

static uint64_t find_global_offset_table(struct object *object)
{
	const struct elf_section *section = elf_file_section(object->file, ".got.plt");
	const struct symbol *symbol;

	if (object->machine != EM_386)
		return 0;
	if (symbols_find(object_symbols(object), "_GLOBAL_OFFSET_TABLE_", &symbol) == SYMBOL_FOUND)
		return symbol->address;
	if (!section)
		section = elf_file_section(object->file, ".got");
	return section ? section->header.sh_addr : 0;
}

static struct operand_context describe_file(struct object *object)
{
	const GElf_Phdr *block = elf_file_segment(object->file, PT_TLS);
	struct operand_context context = {
		.machine = object->machine,
		.is_fixed = object->file->header.e_type == ET_EXEC,
		.is_program = object->is_program,
		.global_offset_table = find_global_offset_table(object),
		.symbols = object_symbols(object),
		.arena = &object->arena,
	};

	/* The block ends at the thread pointer, padded so that its start keeps its alignment. */
	if (block) {
		uint64_t mask = block->p_align ? block->p_align - 1 : 0;

		context.thread_block_size = block->p_memsz + (-(block->p_vaddr + block->p_memsz) & mask);
	}
	return context;
}

/* Folding identical functions leaves several notes for one site, which fires once. */
static bool is_repeat(struct table *seen, const struct site *site)
{
	char *key = memory_format("%llx %s %s", (unsigned long long)site->offset, site->provider, site->name);
	size_t count = seen->count;

	table_put(seen, key, strlen(key));
	free(key);
	return seen->count == count;
}

static void add_site(struct object *object, const struct operand_context *context, const struct probe_note *note,
                     struct table *seen)
{
	const struct symbol *function = symbols_function_at(context->symbols, note->address);
	size_t name_size = strlen(note->name) + 1;
	struct site site = {
		.provider = note->provider,
		.name = dashes_put(note->name, arena_new(&object->arena, name_size), name_size),
		.function = function ? function->name : "",
		.address = note->address,
	};

	operand_parse_all(context, note->arguments, &site);
	site.problem = locate_nop(object, &site);
	if (!site.problem && note->semaphore)
		site.problem = locate_semaphore(object->file, note->semaphore, &site);
	if (site.problem) {
		vector_push(&object->dead_sites, site);
	} else if (!is_repeat(seen, &site)) {
		vector_push(&object->sites, site);
		if (site.semaphore_offset && is_in_shared_page(object->file, site.semaphore_offset))
			object->has_shared_semaphore_page = true;
	}
}

/* The addresses in a key's note. A byte follows them. */
enum {
	KEY_SITE,
	KEY_SECOND_SITE,
	KEY_KEYED,
	KEY_SLOTS,
	KEY_NOPS,
	KEY_ADDRESSES
};

/* Many probes can share a table, so the last that was found good is not read again. */
static uint64_t locate_nops(const struct object *object, uint64_t address, size_t nop_size, uint64_t *known)
{
	static const unsigned char x86_nop[] = {0x90}, arm64_nop[] = {0x1f, 0x20, 0x03, 0xd5};
	unsigned char code[(KEY_SLOT_COUNT + 1) * sizeof(arm64_nop)];
	size_t size = (KEY_SLOT_COUNT + 1) * nop_size;
	uint64_t offset = elf_file_code_offset(object->file, address, size);

	if (offset == *known)
		return offset;
	if (!offset || offset % nop_size || !file_read_at(object->descriptor, offset, code, size))
		return 0;
	for (size_t at = 0; at < size; at += nop_size)
		if (memcmp(code + at, nop_size == 1 ? x86_nop : arm64_nop, nop_size) != 0)
			return 0;
	return *known = offset;
}

/* A key that does not check out is left out. The probe then works as any other. */
static void add_key(struct object *object, struct site *site, const uint64_t *addresses, uint8_t kind,
                    uint64_t *known_nops)
{
	const uint64_t last_slot = (KEY_SLOT_COUNT - 1ULL) * SEMAPHORE_SIZE;
	struct site second = {.address = addresses[KEY_SECOND_SITE]}, keyed = {0}, first = {0}, last = {0};
	struct site_key key = {
		.argument = kind / 2, .is_text = kind % 2, .nop_size = object->machine == EM_AARCH64 ? 4 : 1};

	key.nops_offset = locate_nops(object, addresses[KEY_NOPS], key.nop_size, known_nops);
	if (key.argument >= site->argument_count || !key.nops_offset || locate_nop(object, &second) ||
	    locate_semaphore(object->file, addresses[KEY_KEYED], &keyed) ||
	    locate_semaphore(object->file, addresses[KEY_SLOTS], &first) ||
	    locate_semaphore(object->file, addresses[KEY_SLOTS] + last_slot, &last) ||
	    last.semaphore_offset != first.semaphore_offset + last_slot)
		return;
	key.address = second.address;
	key.offset = second.offset;
	key.wide_nop_offset = second.wide_nop_offset;
	key.keyed_offset = keyed.semaphore_offset;
	key.slots_offset = first.semaphore_offset;
	site->key = arena_copy(&object->arena, &key, sizeof(key));
	object->has_shared_semaphore_page |=
		is_in_shared_page(object->file, key.keyed_offset) || is_in_shared_page(object->file, key.slots_offset);
}

static void read_keys(struct object *object)
{
	struct table sites = {0};
	uint64_t known_nops = 0;

	if (!elf_file_note(object->file, "sdttrace", KEY_NOTE_TYPE, 0))
		return;
	vector_each (site, &object->sites)
		table_put(&sites, &site->address, sizeof(site->address))->value = site;
	vector_each (raw, &object->file->notes) {
		size_t size = object->pointer_size;
		uint64_t addresses[KEY_ADDRESSES] = {0};

		if (raw->type != KEY_NOTE_TYPE || strcmp(raw->owner, "sdttrace") != 0 || raw->size != KEY_ADDRESSES * size + 1)
			continue;
		for (size_t i = 0; i < KEY_ADDRESSES; i++)
			memcpy(&addresses[i], raw->bytes + i * size, size);

		struct site *site = table_get(&sites, &addresses[KEY_SITE], sizeof(uint64_t));

		if (site && !site->key)
			add_key(object, site, addresses, (uint8_t)raw->bytes[raw->size - 1], &known_nops);
	}
	table_free(&sites, NULL);
}

bool notes_has_probes(const struct elf_file *file)
{
	return elf_file_note(file, NOTE_OWNER, NOTE_TYPE, 0);
}

int notes_read_sites(struct object *object, struct error *error)
{
	if (!notes_has_probes(object->file))
		return 0;

	const struct elf_section *base = elf_file_section(object->file, ".stapsdt.base");
	struct operand_context context = describe_file(object);
	struct table seen = {0};
	size_t count = 0;
	int result = 0;

	vector_each (raw, &object->file->notes) {
		struct probe_note note;

		if (raw->type != NOTE_TYPE || strcmp(raw->owner, NOTE_OWNER) != 0)
			continue;
		if (++count > MAX_SITES) {
			result = error_set(error, ENOEXEC, "%s has more than %d probe sites", object->path, MAX_SITES);
			break;
		}
		if (!decode_note(raw, object->pointer_size, &note)) {
			result = error_set(error, ENOEXEC, "%s is damaged: probe note %zu is malformed", object->path, count);
			break;
		}
		undo_prelink(base, &note);
		add_site(object, &context, &note, &seen);
	}
	table_free(&seen, NULL);
	read_keys(object);
	return result;
}
