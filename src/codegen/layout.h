/* Where a script's variables and constants live, and how much room its firings need. See abi/memory.h. */
#pragma once

#include "abi/memory.h"
#include "lang/tree.h"
#include "util/buffer.h"
#include "util/table.h"
#include "util/vector.h"

enum {
	LAYOUT_SLOT_COUNT = 512,
	LAYOUT_LOCALS = sizeof(struct abi_frame) + LAYOUT_SLOT_COUNT * sizeof(uint64_t),
	LAYOUT_MAX_KEY = 384 * 1024,
	LAYOUT_MAX_ELEMENT = 128 * 1024,
	LAYOUT_MAX_AREA = 8 << 20, /* for each of: the globals, the this-> variables, a statement's temporaries, a record */
};

struct home {
	unsigned element; /* ABI_PLACE_WORD or ABI_PLACE_BLOCK for one kept in a hash, else 0 */
	uint32_t offset;  /* in its cell, among the globals, in the frame, or from struct abi_owner */
	uint32_t size;
};

struct layout {
	uint32_t strsize;
	uint32_t string_room; /* for a string that a function builds */
	struct home *homes;   /* by the variable's index */
	struct buffer constants;
	struct table constant_offsets;
	uint32_t globals_size;
	uint32_t temporaries; /* where they start in a frame */
	uint32_t owned_size, block_size;
	bool has_words, has_owned_elements, keeps_stacks;
	/* The largest needs of any statement, which the generator raises as it goes. */
	uint32_t temporaries_size, key_size, record_size, object_size, stack_size;
};

bool type_fits_word(const struct type *type);

/* Fails with a located error if the variables exceed a limit. The layout must be freed either way. */
int layout_init(struct layout *layout, const struct program *program, uint32_t strsize, struct error *error);
void layout_free(struct layout *layout);
/* The offset of these bytes among the constants. It is aligned. */
uint32_t layout_constant(struct layout *layout, const void *bytes, size_t size);
