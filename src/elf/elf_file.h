/* The headers and notes of an ELF program or library, with every size bounded. The file is read and never mapped, so
 * cutting it short meanwhile gives an error and not SIGBUS. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "util/error.h"
#include "util/vector.h"

struct elf_section {
	GElf_Shdr header;
	const char *name;
};

struct elf_note {
	const char *owner;
	uint32_t type;
	const char *bytes;
	size_t size;
};

struct elf_file {
	int descriptor; /* borrowed */
	uint64_t size;
	Elf *elf;
	GElf_Ehdr header;
	VECTOR(GElf_Phdr) segments;
	VECTOR(struct elf_section) sections; /* by their index */
	VECTOR(struct elf_note) notes;
};

/* `path` is only for messages. */
struct elf_file *elf_file_new(int descriptor, const char *path, struct error *error);
/* The same for a debug file, which need not be linked: dwz's is not. */
struct elf_file *elf_file_new_debug(int descriptor);
void elf_file_free(struct elf_file *file);

/* These return NULL when there is none. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);
const struct elf_note *elf_file_note(const struct elf_file *file, const char *owner, uint32_t type, size_t index);
/* A section's contents, which last as long as the file; NULL if it is empty, damaged or absurdly large. */
Elf_Data *elf_file_data(const struct elf_file *file, size_t section_index);
/* The same for any part of the file. */
Elf_Data *elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size, Elf_Type type);
/* A terminated string from a string table, or NULL. */
const char *elf_file_string(const struct elf_file *file, size_t section_index, size_t offset);

/* The file offset of `size` bytes at an address, through a loaded segment with all these PF_ flags; or 0. */
uint64_t elf_file_offset(const struct elf_file *file, uint64_t address, uint64_t size, uint32_t flags);
/* The same for instructions. Headers and constants can share an executable segment, so the section must agree. */
uint64_t elf_file_code_offset(const struct elf_file *file, uint64_t address, uint64_t size);
/* That of the start of a section. */
uint64_t elf_file_section_code_offset(const struct elf_file *file, const char *name);
