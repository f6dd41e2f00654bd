/* The generator's slots, temporaries and ways out of a clause. */
#include "codegen/generator.h"

void generator_exceed(struct generator *generator, const char *what, const char *remedy)
{
	if (!generator->has_failed)
		source_error(generator->error, generator->position, "D_LIMIT", "%s; %s", what, remedy);
	generator->has_failed = true;
}

struct slot generator_save(struct generator *generator, int reg)
{
	struct slot slot = {sizeof(struct abi_frame) + generator->usage.slots++ * sizeof(uint64_t)};

	if (generator->usage.slots > LAYOUT_SLOT_COUNT)
		generator_exceed(generator, "this statement has more than 512 values pending at once",
		                 "compute parts of it into this-> variables");
	generator_update(generator, slot, reg);
	return slot;
}

void generator_restore(struct generator *generator, int reg, struct slot slot)
{
	code_load(generator->code, reg, FRAME, slot.offset, 8);
}

void generator_update(struct generator *generator, struct slot slot, int reg)
{
	code_store(generator->code, FRAME, slot.offset, reg, 8);
}

void generator_frame_address(struct generator *generator, int reg, uint32_t offset)
{
	code_move(generator->code, reg, FRAME_ADDRESS);
	code_operate_number(generator->code, BPF_ADD, reg, (int32_t)offset);
}

uint32_t generator_temporary(struct generator *generator, int reg, uint64_t size)
{
	struct layout *layout = &generator->compiled->layout;
	uint32_t offset = layout->temporaries + (uint32_t)generator->usage.temporaries;

	generator->usage.temporaries += ROUND_UP(size, 8);
	if (generator->usage.temporaries > LAYOUT_MAX_AREA)
		generator_exceed(generator, "this statement needs more than 8 MiB for its strings and structs",
		                 "split it, or lower strsize");
	else if (layout->temporaries_size < generator->usage.temporaries)
		layout->temporaries_size = (uint32_t)generator->usage.temporaries;
	generator_frame_address(generator, reg, offset);
	return offset;
}

void generator_constant(struct generator *generator, int reg, const void *bytes, size_t size)
{
	code_set_linked(generator->code, reg, ABI_CONSTANTS, layout_constant(&generator->compiled->layout, bytes, size));
}

void generator_tag(struct generator *generator, int reg)
{
	code_set(generator->code, R5, (int64_t)ABI_POINTER_TAG);
	code_operate(generator->code, BPF_OR, reg, R5);
}

static void leave_unless(struct generator *generator, struct jump fine)
{
	generator->needs |= NEED_FAULTS;
	code_return(generator->code, generator->position.line ? (int32_t)generator->position.line : 1);
	code_land(generator->code, fine);
}

void generator_check_fault(struct generator *generator)
{
	code_load(generator->code, R1, FRAME_FIELD(fault), FRAME_FIELD_SIZE(fault));
	leave_unless(generator, code_jump_if(generator->code, BPF_JEQ, R1, 0));
}

void generator_call_checked(struct generator *generator, const char *function)
{
	code_move(generator->code, R1, FRAME_ADDRESS);
	code_call(generator->code, function);
	generator_check_fault(generator);
}

void generator_require(struct generator *generator, int condition, int reg, int32_t number, enum abi_fault_kind kind)
{
	struct jump fine = code_jump_if(generator->code, condition, reg, number);

	code_store(generator->code, FRAME_FIELD(fault_value), reg, FRAME_FIELD_SIZE(fault_value));
	code_store_number(generator->code, FRAME_FIELD(fault), kind, FRAME_FIELD_SIZE(fault));
	leave_unless(generator, fine);
}

void generator_allow_kernel(struct generator *generator, bool is_allowed)
{
	code_store_number(generator->code, FRAME_FIELD(may_read_kernel), is_allowed, FRAME_FIELD_SIZE(may_read_kernel));
}

void generator_call_reading(struct generator *generator, const char *function, bool may_read_kernel)
{
	if (!may_read_kernel) {
		generator_call_checked(generator, function);
		return;
	}
	generator_allow_kernel(generator, true);
	code_move(generator->code, R1, FRAME_ADDRESS);
	code_call(generator->code, function);
	generator_allow_kernel(generator, false);
	generator_check_fault(generator);
}
