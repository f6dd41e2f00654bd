/* A file's code: its bytes, its instructions, and what symbols and unwind tables say of an address. */
#pragma once

#include "disasm/instruction.h"
#include "elf/cfi.h"
#include "elf/object.h"
#include "elf/symbols.h"

enum {
	CODE_LARGEST_FUNCTION = 4 << 20
};

/* Zero it, and set `object`. It keeps what is slow to make, so one should serve all functions of the file. */
struct code_reader {
	struct object *object;
	struct x86_decoder *decoder;
	struct cfi_table unwind;
	bool has_read_unwind;
	VECTOR(uint8_t) bytes;
};

/* A function, or a part of one that the compiler has put elsewhere. */
struct code_region {
	uint64_t start, end;         /* both 0 if there is none */
	const struct symbol *symbol; /* or NULL */
	bool is_guess;               /* nothing tells its end, so it runs up to the next symbol */
};

enum frame_state {
	FRAME_UNKNOWN,
	FRAME_EMPTY, /* the stack is as it was at the function's first instruction */
	FRAME_IN_USE,
};

void code_reader_free(struct code_reader *reader);

/* The region that holds the address. The stubs of the PLT have none. */
struct code_region code_region_at(struct code_reader *reader, uint64_t address);
enum frame_state code_frame_at(struct code_reader *reader, uint64_t address);
/* Appends the region's instructions. Returns NULL, or what is wrong as a phrase about a function. */
const char *code_decode(struct code_reader *reader, struct code_region region, struct instruction_list *list);
/* False means that the region has no jump to its own start. It loads no library. */
bool code_may_loop_to_start(struct code_reader *reader, struct code_region region);
/* Where an entry of the table leads, or 0. */
uint64_t code_table_target(struct code_reader *reader, const struct jump_table *table, uint32_t index);

static inline bool code_region_holds(struct code_region region, uint64_t address)
{
	return address >= region.start && address < region.end;
}
