/* Making a relocatable ELF file that changes nothing in a link. */
#include "header/empty_object.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/machine.h"
#include "util/file.h"

/* An object without the second would make the stack executable, and one without the third would turn off the
 * program's control-flow protection. */
static const char section_names[] = "\0.shstrtab\0.note.GNU-stack\0.note.gnu.property";
enum {
	NAME_OF_NAMES = 1,
	NAME_OF_STACK = NAME_OF_NAMES + sizeof(".shstrtab"),
	NAME_OF_PROPERTY = NAME_OF_STACK + sizeof(".note.GNU-stack"),
};

struct property_note {
	Elf64_Nhdr header;
	char owner[4];
	uint32_t type, size, features, padding;
};

static GElf_Ehdr native_header(bool is_32_bit)
{
	GElf_Ehdr header = {.e_ident = {[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB}, .e_machine = EM_AARCH64};

	if (ABI_MACHINE_X86) {
		header.e_ident[EI_CLASS] = is_32_bit ? ELFCLASS32 : ELFCLASS64;
		header.e_machine = is_32_bit ? EM_386 : EM_X86_64;
	}
	return header;
}

static int read_model(const char *path, GElf_Ehdr *header, struct error *error)
{
	int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	GElf_Ehdr found;

	if (descriptor < 0)
		return error_from_errno(error, "cannot open %s", path);
	Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
	if (gelf_getehdr(elf, &found))
		*header = found;
	elf_end(elf);
	close(descriptor);
	return 0;
}

static bool add_section(Elf *elf, GElf_Shdr header, const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (!data)
		return false;
	*data = (Elf_Data){(void *)bytes, ELF_T_BYTE, EV_CURRENT, size, 0, header.sh_addralign};
	return gelf_update_shdr(section, &header);
}

static bool fill(Elf *elf, const GElf_Ehdr *model)
{
	GElf_Ehdr header = {.e_type = ET_REL,
	                    .e_machine = model->e_machine,
	                    .e_version = EV_CURRENT,
	                    .e_flags = model->e_flags,
	                    .e_shstrndx = 1};
	GElf_Shdr names = {.sh_name = NAME_OF_NAMES, .sh_type = SHT_STRTAB, .sh_addralign = 1};
	GElf_Shdr stack = {.sh_name = NAME_OF_STACK, .sh_type = SHT_PROGBITS, .sh_addralign = 1};
	GElf_Shdr property = {.sh_name = NAME_OF_PROPERTY, .sh_type = SHT_NOTE, .sh_flags = SHF_ALLOC, .sh_addralign = 8};
	bool is_x86 = model->e_machine == EM_X86_64;
	bool has_property = (is_x86 || model->e_machine == EM_AARCH64) && model->e_ident[EI_CLASS] == ELFCLASS64 &&
	                    model->e_ident[EI_DATA] == ELFDATA2LSB;
	struct property_note note = {
		.header = {sizeof(note.owner), 4 * sizeof(uint32_t), NT_GNU_PROPERTY_TYPE_0},
		.owner = "GNU",
		.type = is_x86 ? GNU_PROPERTY_X86_FEATURE_1_AND : GNU_PROPERTY_AARCH64_FEATURE_1_AND,
		.size = sizeof(note.features),
		.features = 3, /* IBT and SHSTK, or BTI and PAC */
	};

	header.e_ident[EI_DATA] = model->e_ident[EI_DATA];
	return gelf_newehdr(elf, model->e_ident[EI_CLASS]) && gelf_update_ehdr(elf, &header) &&
	       add_section(elf, names, section_names, sizeof(section_names)) && add_section(elf, stack, "", 0) &&
	       (!has_property || add_section(elf, property, &note, sizeof(note))) && elf_update(elf, ELF_C_WRITE) >= 0;
}

int empty_object_write(struct buffer *out, const char *model, bool is_32_bit, struct error *error)
{
	GElf_Ehdr header = native_header(is_32_bit);

	elf_version(EV_CURRENT);
	if (model && read_model(model, &header, error))
		return -error->code;
	int descriptor = memfd_create("object", MFD_CLOEXEC);
	if (descriptor < 0)
		return error_from_errno(error, "cannot make an object file");

	Elf *elf = elf_begin(descriptor, ELF_C_WRITE, NULL);
	bool is_made = elf && fill(elf, &header) && !file_read_all(descriptor, SIZE_MAX, out);
	elf_end(elf);
	close(descriptor);
	return is_made ? 0 : error_set(error, EIO, "cannot make an object file: %s", elf_errmsg(-1));
}
