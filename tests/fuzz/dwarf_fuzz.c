/* Any bytes as an ELF file with DWARF: its lines, types, prototypes and the names that its functions go by. */
#include <sys/mman.h>
#include <unistd.h>

#include "dwarf/prototype.h"
#include "elf/lines.h"
#include "elf/symbols.h"
#include "match/function_names.h"

enum {
	MAX_FUNCTIONS = 64
};

/* What the checker and the code generator rely on. */
static void check_type(const struct type *type)
{
	if (!type->name || !*type->name || (type->kind == TYPE_INTEGER && (!type->size || type->size > 8)))
		abort();
	list_each (member, type_complete(type)->members) {
		if (member->offset + member->size > type->size || member->type->depth >= type->depth)
			abort();
		check_type(member->type);
	}
}

static void read_functions(struct dwarf_types *types, struct object *object)
{
	const struct symbols *symbols = object_symbols(object);
	struct source_line levels[LINES_MAX_LEVELS];

	for (size_t i = 0; i < symbols->functions.count && i < MAX_FUNCTIONS; i++) {
		const struct symbol *function = symbols->functions.items[i];
		const struct prototype *prototype = prototype_find(types, object, function->address);

		function_is_named("shop::(*T)*", function->name);
		lines_at(object_debug_info(object), function->address + function->size / 2, levels);
		for (size_t j = 0; prototype && j < ABI_MAX_ARGUMENTS; j++) {
			const struct probe_parameter *parameter = &prototype->entry.parameters[j];

			if (parameter->argument >= ABI_MAX_ARGUMENTS || parameter->length_index >= ABI_MAX_ARGUMENTS)
				abort();
			check_type(parameter->type);
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int descriptor = memfd_create("input", 0);
	struct dwarf_types types = {0};
	struct error error;

	if (write(descriptor, data, size) != (ssize_t)size)
		abort();

	struct object *object = object_from_descriptor(descriptor, "/input", NULL, &error);

	if (object && object_local_debug_info(object)->dwarf) {
		read_functions(&types, object);
		table_each (entry, &dwarf_types_index(&types, object)->names)
			list_each (name, (struct dwarf_name *)entry->value)
				check_type(dwarf_types_import(&types, object, &name->die));
	}
	dwarf_types_free(&types);
	object_free(object);
	return 0;
}
