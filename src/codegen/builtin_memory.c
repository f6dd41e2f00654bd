/* Built-ins that copy memory, and that convert what comes off a network. */
#include "codegen/builtin.h"

enum {
	FAMILY_INET = 2,
	FAMILY_INET6 = 10
};

static void emit_byte_swap(struct generator *generator, const struct node *call)
{
	emit_value(generator, call->arguments);
	code_swap_bytes(generator->code, R0, call->type->size);
}

const struct descriptor builtin_memory[] = {
	{FUNCTION("copyinstr", "string (address, size_t?)"), RUNTIME_CALL("pointer_string", "ft01!"), .number = -1},
	{FUNCTION("copyin", "void * (address, size_t)"), RUNTIME_CALL("scratch_copy_in", "f01!"), .needs = NEED_SCRATCH},
	{FUNCTION("alloca", "void * (size_t)"), RUNTIME_CALL("scratch_allocate", "f0!"), .needs = NEED_SCRATCH},
	{FUNCTION("copyinto", "void (address, size_t, address)"), RUNTIME_CALL("pointer_copy", "f021!")},
	{FUNCTION("bcopy", "void (address, address, size_t)"), RUNTIME_CALL("pointer_copy", "f012!"), .reads_kernel = true},
	{FUNCTION("htons", "uint16_t (uint16_t)"), .emit = emit_byte_swap},
	{FUNCTION("htonl", "uint32_t (uint32_t)"), .emit = emit_byte_swap},
	{FUNCTION("htonll", "uint64_t (uint64_t)"), .emit = emit_byte_swap},
	{FUNCTION("ntohs", "uint16_t (uint16_t)"), .emit = emit_byte_swap},
	{FUNCTION("ntohl", "uint32_t (uint32_t)"), .emit = emit_byte_swap},
	{FUNCTION("ntohll", "uint64_t (uint64_t)"), .emit = emit_byte_swap},
	{FUNCTION("inet_ntoa", "string (address)"), RUNTIME_CALL("address_to_string", "ftn0!"), .number = FAMILY_INET,
     .reads_kernel = true},
	{FUNCTION("inet_ntoa6", "string (address)"), RUNTIME_CALL("address_to_string", "ftn0!"), .number = FAMILY_INET6,
     .reads_kernel = true},
	{FUNCTION("inet_ntop", "string (int, address)"), RUNTIME_CALL("address_to_string", "ft01!"), .reads_kernel = true},
	{.builtin = {PROCESS_LAYOUT, BUILTIN_VARIABLE, "uint32_t", 0, NULL}, RUNTIME_CALL("layout_of_process", "")},
	{.builtin = {OTHER_PROCESS, BUILTIN_VARIABLE, "uintptr_t", 0, NULL}, RUNTIME_CALL("fault_other_process", "f!")},
	{.emit = NULL},
};
