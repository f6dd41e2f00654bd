/* Any bytes as an ELF file: headers, notes, symbols, spare instructions, functions and unwind tables. */
#include <elf.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "elf/cfi.h"
#include "provider/providers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int descriptor = memfd_create("input", 0);
	struct cfi_table table = {0};
	struct site_list sites = {0};
	struct error error;

	if (write(descriptor, data, size) != (ssize_t)size)
		abort();

	struct object *object = object_from_descriptor(descriptor, "/input", NULL, &error);

	if (!object)
		return 0;
	vector_each (site, &object->sites) {
		if (site->offset >= size || site->semaphore_offset >= size)
			abort();
		if (data[site->offset] != (object->machine == EM_AARCH64 ? 0x1f : 0x90))
			abort();
	}
	if (object_spare_instruction(object, 4) >= size)
		abort();
	object_find_symbol(object, "m*n", &(struct object_symbol){0});
	for (size_t i = 0; i < provider_sources.count; i++)
		if (provider_sources.items[i]->list_sites)
			provider_sources.items[i]->list_sites(object, &sites);
	site_list_free(&sites);
	cfi_read(object->file, &table);
	vector_free(&table.rows);
	object_free(object);
	return 0;
}
