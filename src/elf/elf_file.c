/* Reads the headers and notes of an ELF file through libelf, checking each size before libelf allocates for it. */
#include "elf/elf_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/file.h"

enum {
	MAX_SEGMENTS = 256,
	MAX_SECTIONS = 4096,
	MAX_NOTE_BYTES = 32 << 20,
	MAX_SECTION_BYTES = 512 << 20,
};

static bool lies_in_file(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->size && size <= file->size - offset;
}

static bool table_fits(const struct elf_file *file, uint64_t offset, uint64_t count, uint64_t entry_size)
{
	return !count || lies_in_file(file, offset, count * entry_size);
}

#define WIDEN_HEADER(narrow)                  \
	((GElf_Ehdr){.e_type = (narrow).e_type,   \
	             .e_phoff = (narrow).e_phoff, \
	             .e_phnum = (narrow).e_phnum, \
	             .e_shoff = (narrow).e_shoff, \
	             .e_shnum = (narrow).e_shnum})

/* Returns what is wrong, or NULL. elf_begin() allocates for as many sections as the file claims, so this comes first.
 */
static const char *check_header(const struct elf_file *file, bool may_be_unlinked)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} raw;
	const unsigned char *ident = raw.wide.e_ident;

	if (!file_read_at(file->descriptor, 0, &raw, SELFMAG) || memcmp(ident, ELFMAG, SELFMAG) != 0)
		return "is not an ELF file: name a compiled program or library (for a script, its interpreter)";
	if (!file_read_at(file->descriptor, 0, &raw, sizeof(raw)))
		return "is truncated: it ends inside its ELF header";
	if (ident[EI_DATA] != ELFDATA2LSB)
		return "is not a little-endian ELF file, so it is not for x86 or arm64";

	bool is_wide = ident[EI_CLASS] != ELFCLASS32;
	GElf_Ehdr header = is_wide ? raw.wide : WIDEN_HEADER(raw.narrow);

	if (header.e_type != ET_EXEC && header.e_type != ET_DYN && !may_be_unlinked)
		return "is an ELF file, but not a program or a shared library: link it first";
	if (header.e_phnum > MAX_SEGMENTS || header.e_shnum > MAX_SECTIONS || (header.e_shoff && !header.e_shnum))
		return "is damaged: it claims more than 256 segments or 4096 sections";
	if (!table_fits(file, header.e_phoff, header.e_phnum, is_wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)) ||
	    !table_fits(file, header.e_shoff, header.e_shnum, is_wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr)))
		return "is truncated or damaged: its header tables lie past its end";
	return NULL;
}

static const char *read_tables(struct elf_file *file)
{
	static const char damaged[] = "is damaged: its ELF headers cannot be read";

	elf_version(EV_CURRENT);
	file->elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return damaged;
	for (int i = 0; i < file->header.e_phnum; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(file->elf, i, &segment))
			return damaged;
		vector_push(&file->segments, segment);
	}
	for (size_t i = 0; i < file->header.e_shnum; i++) {
		struct elf_section section = {0};

		if (!gelf_getshdr(elf_getscn(file->elf, i), &section.header))
			return damaged;
		vector_push(&file->sections, section);
	}
	vector_each (section, &file->sections) {
		const char *name = elf_file_string(file, file->header.e_shstrndx, section->header.sh_name);

		section->name = name ? name : "";
	}
	return NULL;
}

/* Returns whether the notes fill the section. */
static bool read_note_section(struct elf_file *file, Elf_Data *data)
{
	const char *bytes = data->d_buf;
	size_t offset = 0, next, owner, contents;
	GElf_Nhdr header;

	for (; (next = gelf_getnote(data, offset, &header, &owner, &contents)); offset = next) {
		if (header.n_namesz && !bytes[owner + header.n_namesz - 1])
			vector_push(&file->notes,
			            (struct elf_note){bytes + owner, header.n_type, bytes + contents, header.n_descsz});
	}
	return data->d_size - offset < sizeof(header);
}

static const char *read_notes(struct elf_file *file)
{
	uint64_t room = MAX_NOTE_BYTES;

	for (size_t i = 0; i < file->sections.count; i++) {
		const struct elf_section *section = &file->sections.items[i];

		if (section->header.sh_type != SHT_NOTE || !section->header.sh_size)
			continue;
		if (section->header.sh_size > room)
			return "is damaged: it claims more than 32 MiB of notes";
		room -= section->header.sh_size;

		Elf_Data *data = elf_file_data(file, i);
		bool is_whole = data && read_note_section(file, data);

		/* Losing probes must not pass in silence. Other notes are none of our business. */
		if (!is_whole && !strcmp(section->name, ".note.stapsdt"))
			return "is truncated or damaged: a probe note runs past the end of its section or of the file";
	}
	/* A file with no section headers still has its build id. */
	vector_each (segment, &file->segments) {
		if (file->sections.count || segment->p_type != PT_NOTE || segment->p_filesz > MAX_NOTE_BYTES / MAX_SEGMENTS)
			continue;

		Elf_Data *data = elf_file_bytes(file, segment->p_offset, segment->p_filesz,
		                                segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);

		if (data)
			read_note_section(file, data);
	}
	return NULL;
}

static struct elf_file *open_file(int descriptor, const char *path, bool may_be_unlinked, struct error *error)
{
	struct stat status;

	if (fstat(descriptor, &status)) {
		error_from_errno(error, "cannot read %s", path);
		return NULL;
	}

	struct elf_file *file = memory_new(1, sizeof(*file));

	file->descriptor = descriptor;
	file->size = (uint64_t)status.st_size;

	const char *problem = S_ISREG(status.st_mode) ? check_header(file, may_be_unlinked) : "is not a regular file";

	if (!problem)
		problem = read_tables(file);
	if (!problem)
		problem = read_notes(file);
	if (!problem)
		return file;
	error_set(error, ENOEXEC, "%s %s", path, problem);
	elf_file_free(file);
	return NULL;
}

struct elf_file *elf_file_new(int descriptor, const char *path, struct error *error)
{
	return open_file(descriptor, path, false, error);
}

struct elf_file *elf_file_new_debug(int descriptor)
{
	struct error ignored;

	return open_file(descriptor, "", true, &ignored);
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	vector_free(&file->segments);
	vector_free(&file->sections);
	vector_free(&file->notes);
	free(file);
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
	vector_each (section, &file->sections) {
		if (!strcmp(section->name, name))
			return section;
	}
	return NULL;
}

const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
	vector_each (segment, &file->segments) {
		if (segment->p_type == type)
			return segment;
	}
	return NULL;
}

const struct elf_note *elf_file_note(const struct elf_file *file, const char *owner, uint32_t type, size_t index)
{
	vector_each (note, &file->notes) {
		if (note->type == type && !strcmp(note->owner, owner) && index-- == 0)
			return note;
	}
	return NULL;
}

Elf_Data *elf_file_data(const struct elf_file *file, size_t section_index)
{
	if (section_index >= file->sections.count)
		return NULL;

	const GElf_Shdr *header = &file->sections.items[section_index].header;

	if (header->sh_size > MAX_SECTION_BYTES || (header->sh_flags & SHF_COMPRESSED) ||
	    !lies_in_file(file, header->sh_offset, header->sh_size))
		return NULL;

	Elf_Data *data = elf_getdata(elf_getscn(file->elf, section_index), NULL);

	return data && data->d_buf && data->d_size ? data : NULL;
}

Elf_Data *elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size, Elf_Type type)
{
	if (!size || size > MAX_SECTION_BYTES || !lies_in_file(file, offset, size))
		return NULL;
	return elf_getdata_rawchunk(file->elf, (int64_t)offset, size, type);
}

const char *elf_file_string(const struct elf_file *file, size_t section_index, size_t offset)
{
	const Elf_Data *data = elf_file_data(file, section_index);

	if (!data || offset >= data->d_size || ((const char *)data->d_buf)[data->d_size - 1])
		return NULL;
	return (const char *)data->d_buf + offset;
}

static bool range_holds(uint64_t start, uint64_t length, uint64_t address, uint64_t size)
{
	return address >= start && size <= length && address - start <= length - size;
}

uint64_t elf_file_offset(const struct elf_file *file, uint64_t address, uint64_t size, uint32_t flags)
{
	vector_each (segment, &file->segments) {
		if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
		    range_holds(segment->p_vaddr, segment->p_filesz, address, size) &&
		    lies_in_file(file, segment->p_offset, segment->p_filesz))
			return address - segment->p_vaddr + segment->p_offset;
	}
	return 0;
}

uint64_t elf_file_code_offset(const struct elf_file *file, uint64_t address, uint64_t size)
{
	vector_each (section, &file->sections) {
		const GElf_Shdr *header = &section->header;

		if ((header->sh_flags & SHF_EXECINSTR) && range_holds(header->sh_addr, header->sh_size, address, size))
			return elf_file_offset(file, address, size, PF_X);
	}
	return 0;
}

uint64_t elf_file_section_code_offset(const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_file_section(file, name);

	return section ? elf_file_code_offset(file, section->header.sh_addr, 1) : 0;
}
