/* Generating one clause: what the emitters of expressions, places, records and built-ins share.
 *
 * There is no register allocator. An expression leaves its value in R0 and may use R1 to R5; a value that must outlast
 * another expression waits in a slot of the frame. By type, the value is:
 *
 *   a scalar                 itself, extended to 64 bits
 *   a string or a stack      its address (see abi/memory.h)
 *   a struct, union, array   a D pointer to its bytes
 *
 * Slots and temporaries last until the statement ends. After an error the emitters go on, and their code is dropped. */
#pragma once

#include "codegen/compiled_script.h"

enum pinned_register {
	FRAME_ADDRESS = R6,
	FRAME = R7,
	GLOBALS = R8,
	CURSOR = R9, /* where the record's next value is written */
};

#define FRAME_FIELD(field) FRAME, offsetof(struct abi_frame, field)
#define FRAME_FIELD_SIZE(field) sizeof(((struct abi_frame *)0)->field)

struct slot {
	uint32_t offset;
};

/* How many slots and temporary bytes are taken. Putting back an earlier copy frees what was taken since. */
struct usage {
	uint32_t slots;
	uint64_t temporaries;
};

struct generator {
	struct compiled_script *compiled;
	const struct settings *settings;
	const struct clause *clause;
	struct code *code;
	struct position position; /* of the statement */
	struct usage usage;
	uint64_t record_size;
	bool holds_command;
	bool changes_strings; /* the statement assigns a string, so string operands must be copied */
	unsigned needs;
	struct error *error;
	bool has_failed;
};

/* generator.c */
void generator_exceed(struct generator *generator, const char *what, const char *remedy);
struct slot generator_save(struct generator *generator, int reg);
void generator_restore(struct generator *generator, int reg, struct slot slot);
void generator_update(struct generator *generator, struct slot slot, int reg);
/* Puts the address of fresh temporary bytes in the register, and returns their offset in the frame. */
uint32_t generator_temporary(struct generator *generator, int reg, uint64_t size);
void generator_frame_address(struct generator *generator, int reg, uint32_t offset);
void generator_constant(struct generator *generator, int reg, const void *bytes, size_t size);
/* Turns an address into a D pointer. Uses R5. */
void generator_tag(struct generator *generator, int reg);
/* Calls a runtime function with the frame as its first argument, and leaves the clause if it faults. */
void generator_call_checked(struct generator *generator, const char *function);
/* Around a call that reads through a D pointer: lets that be the kernel's, and then no longer. */
void generator_allow_kernel(struct generator *generator, bool is_allowed);
/* As generator_call_checked(), within that pair if `may_read_kernel`. */
void generator_call_reading(struct generator *generator, const char *function, bool may_read_kernel);
void generator_check_fault(struct generator *generator);
/* Faults, with `reg` as the value, unless `reg condition number` holds. */
void generator_require(struct generator *generator, int condition, int reg, int32_t number, enum abi_fault_kind kind);

/* expression.c */
void emit_value(struct generator *generator, const struct node *node);
/* As emit_value, but a NULL string is a fault. */
void emit_present_value(struct generator *generator, const struct node *node);
/* As emit_value for a stack, but the address lasts for the run, and is the same for equal stacks. */
void emit_kept_stack(struct generator *generator, const struct node *node);
/* R0 = R0 operation R1. */
void emit_arithmetic(struct generator *generator, enum operation operation, bool is_unsigned);

/* place.c */
void emit_load(struct generator *generator, const struct node *node);
void emit_assignment(struct generator *generator, const struct node *node);
void emit_address(struct generator *generator, const struct node *node);
void emit_struct(struct generator *generator, const struct node *node);

/* record.c */
struct saved_key {
	const struct node *parts;
	struct slot first;
};
/* Keys are computed first and packed later, since computing one part may itself need the frame's key. */
struct saved_key emit_key_parts(struct generator *generator, const struct node *parts, bool may_be_null);
/* Leaves the address of the key's end in R0. */
void emit_key(struct generator *generator, struct saved_key key);
/* Adds the action to the schema and its number to the record. Its values must follow, by emit_recorded(). */
void emit_action(struct generator *generator, enum action_kind kind, const struct node *call);
/* Records R0. */
void emit_recorded(struct generator *generator, const struct type *type);
/* Records the R3 bytes, at most `largest`, to which R2 points. */
void emit_recorded_bytes(struct generator *generator, const struct type *type, uint64_t largest);

/* clause.c */
int clause_generate(struct compiled_script *compiled, const struct clause *clause, const struct settings *settings,
                    struct error *error);
