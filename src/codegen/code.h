/* A BPF function before linking, and an assembler for it. A zeroed code is empty.
 *
 * Two things are still symbolic. A call's `imm` is an index into `callees`. A 64-bit load whose source is
 * CODE_LINK_SOURCE has an enum abi_link in its first `imm`, and what to add to it in its second. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "abi/memory.h"
#include "util/vector.h"

enum {
	CODE_LINK_SOURCE = 0xf
};

enum bpf_register {
	R0,
	R1,
	R2,
	R3,
	R4,
	R5,
	R6,
	R7,
	R8,
	R9
};

struct code {
	VECTOR(struct bpf_insn) instructions;
	VECTOR(const char *) callees; /* borrowed */
	bool jumps_too_far;
};

/* A forward jump whose target is not known yet. code_land() sets it to the next instruction. */
struct jump {
	size_t index;
};

void code_free(struct code *code);
void code_append(struct code *code, const struct code *more);
bool code_is_call(const struct bpf_insn *instruction);
/* A 64-bit load of a function's address, for a helper to call back. Its `imm` is as a call's. */
bool code_is_callback(const struct bpf_insn *instruction);
bool code_is_wide_load(const struct bpf_insn *instruction);

/* `operation` is BPF_ADD, BPF_MOV and so on; all are 64 bits wide. */
void code_operate(struct code *code, int operation, int to, int from);
void code_operate_number(struct code *code, int operation, int to, int32_t number);
void code_move(struct code *code, int to, int from);
void code_set(struct code *code, int to, int64_t number);
void code_set_linked(struct code *code, int to, enum abi_link symbol, uint32_t addend);
/* Cuts a register to `size` bytes, and extends it again. */
void code_narrow(struct code *code, int reg, uint32_t size, bool is_signed);
void code_swap_bytes(struct code *code, int reg, uint32_t size);

/* These use R5 when the offset is large. */
void code_load(struct code *code, int to, int base, uint32_t offset, uint32_t size);
void code_store(struct code *code, int base, uint32_t offset, int from, uint32_t size);
void code_store_number(struct code *code, int base, uint32_t offset, int32_t number, uint32_t size);
/* Adds `reg` to a word atomically, and leaves the old value in it. */
void code_fetch_add(struct code *code, int base, uint32_t offset, int reg);

/* `condition` is BPF_JEQ and so on. */
struct jump code_jump(struct code *code);
struct jump code_jump_if(struct code *code, int condition, int reg, int32_t number);
struct jump code_jump_if_registers(struct code *code, int condition, int left, int right);
void code_land(struct code *code, struct jump jump);

void code_call(struct code *code, const char *function);
void code_call_helper(struct code *code, enum bpf_func_id helper);
void code_return(struct code *code, int32_t result);
/* Turns an offset into the shared memory (abi/memory.h), in the register `address`, into a BPF pointer in `to`. Uses
 * R5. */
void code_point_at(struct code *code, int to, int address);

void code_dump(const struct code *code, FILE *out);
