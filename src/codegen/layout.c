/* Placing variables and constants. */
#include "codegen/layout.h"

#include <stdlib.h>

enum {
	/* self-> variables share one block for each thread or entity, which is allocated whole. Strings and structs that
	 * would grow it beyond this are kept in a hash map instead. */
	MAX_OWNED_BYTES = 2048,
	/* Scalars may fill it further. Task storage cannot be made in a probe if it needs more than 4 KiB in all. */
	MAX_OWNED_WORDS = 384,
	/* Number formatting writes this far past a string's end before it cuts the result. */
	STRING_OVERHANG = 96,
};

bool type_fits_word(const struct type *type)
{
	return type->kind != TYPE_STRING && type->kind != TYPE_STRUCT && type->kind != TYPE_UNION &&
	       type->kind != TYPE_ARRAY;
}

static uint64_t variable_size(const struct layout *layout, const struct type *type)
{
	if (type->kind == TYPE_STRING)
		return 8 + ROUND_UP(layout->strsize + 1, 8);
	return type_fits_word(type) ? 8 : ROUND_UP((uint64_t)type->size, 8);
}

static int take(uint32_t *area, struct home *home, const struct variable *variable, struct error *error)
{
	if (home->size > LAYOUT_MAX_AREA - *area)
		return source_error(error, variable->position, "D_LIMIT",
		                    "with %s the variables need more than %d MiB; use smaller arrays or a lower strsize",
		                    variable->name, LAYOUT_MAX_AREA >> 20);
	home->offset = *area;
	*area += home->size;
	return 0;
}

static int place_element(struct layout *layout, struct home *home, const struct variable *variable, struct error *error)
{
	if (home->size > LAYOUT_MAX_ELEMENT)
		return source_error(error, variable->position, "D_LIMIT",
		                    "%s is larger than %d KiB, the limit for a self-> variable or an array's element",
		                    variable->name, LAYOUT_MAX_ELEMENT >> 10);
	home->element = type_fits_word(variable->type) ? ABI_PLACE_WORD : ABI_PLACE_BLOCK;
	layout->has_words |= home->element == ABI_PLACE_WORD;
	layout->has_owned_elements |= variable->storage == STORAGE_SELF;
	home->offset = home->element == ABI_PLACE_WORD ? ABI_WORD_START : ABI_BLOCK_START;
	if (home->element == ABI_PLACE_BLOCK && layout->block_size < home->offset + home->size + ABI_WRITE_PIECE)
		layout->block_size = home->offset + home->size + ABI_WRITE_PIECE;
	return 0;
}

static int place(struct layout *layout, const struct variable *variable, struct error *error)
{
	struct home *home = &layout->homes[variable->index];
	uint64_t size = variable_size(layout, variable->type);
	uint64_t owned_room = type_fits_word(variable->type) ? MAX_OWNED_WORDS * 8 : MAX_OWNED_BYTES;

	home->size = size > UINT32_MAX / 2 ? UINT32_MAX / 2 : (uint32_t)size;
	if (layout->object_size < home->size)
		layout->object_size = home->size;
	if (variable->storage == STORAGE_SELF && !layout->owned_size)
		layout->owned_size = sizeof(struct abi_owner);
	if (variable->key_count || (variable->storage == STORAGE_SELF && layout->owned_size + size > owned_room))
		return place_element(layout, home, variable, error);
	if (variable->storage == STORAGE_SELF)
		return take(&layout->owned_size, home, variable, error);
	return take(variable->storage == STORAGE_THIS ? &layout->temporaries : &layout->globals_size, home, variable,
	            error);
}

/* Scalars go first, where an instruction's offset reaches them. */
static int place_all(struct layout *layout, const struct program *program, bool scalars, struct error *error)
{
	list_each (variable, program->variables) {
		if (type_fits_word(variable->type) == scalars && place(layout, variable, error))
			return -error->code;
	}
	return 0;
}

int layout_init(struct layout *layout, const struct program *program, uint32_t strsize, struct error *error)
{
	*layout = (struct layout){
		.strsize = strsize,
		.string_room = ROUND_UP(strsize, 8) + STRING_OVERHANG,
		.homes = memory_new(program->variable_count, sizeof(struct home)),
		.temporaries = LAYOUT_LOCALS,
	};
	if (place_all(layout, program, true, error))
		return -error->code;

	uint32_t owned_scalars = layout->owned_size ? layout->owned_size : sizeof(struct abi_owner);

	if (place_all(layout, program, false, error))
		return -error->code;
	if (layout->owned_size > owned_scalars)
		layout->owned_size += ABI_WRITE_PIECE;
	return 0;
}

void layout_free(struct layout *layout)
{
	free(layout->homes);
	buffer_free(&layout->constants);
	table_free(&layout->constant_offsets, free);
}

uint32_t layout_constant(struct layout *layout, const void *bytes, size_t size)
{
	struct table_entry *entry = table_put(&layout->constant_offsets, bytes, size);

	if (!entry->value) {
		size_t room = ROUND_UP(size, 8);

		entry->value = memory_new(1, sizeof(uint32_t));
		*(uint32_t *)entry->value = (uint32_t)layout->constants.size;
		memcpy(memset(buffer_extend(&layout->constants, room), 0, room), bytes, size);
	}
	return *(uint32_t *)entry->value;
}
