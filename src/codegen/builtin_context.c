/* Built-ins that tell about the firing: its probe, thread, process and time. */
#include "codegen/builtin.h"

static void emit_frame_field(struct generator *generator, const struct node *node)
{
	code_load(generator->code, R0, FRAME, (uint32_t)descriptor_of(node->builtin)->number, sizeof(uint32_t));
}

#define FIELD(name) .emit = emit_frame_field, .number = offsetof(struct abi_frame, name)
#define VARIABLE(variable_name, type) \
	.builtin = {.name = (variable_name), .kind = BUILTIN_VARIABLE, .signature = (type)}
#define OF_ENTITY(name, type) \
	.builtin = {name, BUILTIN_VARIABLE, type, BUILTIN_YIELDS, NULL}, .needs = NEED_ENTITIES | NEED_VM_ENTITIES
#define PROBE_NAME(field) RUNTIME_CALL("probe_name", "ftn"), .number = (field)

const struct descriptor builtin_context[] = {
	{VARIABLE("pid", "pid_t"), FIELD(pid)},
	{VARIABLE("tid", "pid_t"), FIELD(tid)},
	{VARIABLE("errno", "int"), FIELD(error_number)},
	{VARIABLE("ppid", "pid_t"), RUNTIME_CALL("task_ppid", "f")},
	{VARIABLE("uid", "uid_t"), RUNTIME_CALL("task_uid", "f")},
	{VARIABLE("gid", "gid_t"), RUNTIME_CALL("task_gid", "f")},
	{VARIABLE("cpu", "int"), RUNTIME_CALL("task_cpu", "")},
	{VARIABLE("execname", "string"), RUNTIME_CALL("task_execname", "ft")},
	{VARIABLE("execargs", "string"), RUNTIME_CALL("task_execargs", "ft!")},
	{VARIABLE("id", "unsigned int"), RUNTIME_CALL("probe_id", "f")},
	{VARIABLE("epid", "uint64_t"), RUNTIME_CALL("probe_enabling", "fc")},
	{VARIABLE("probeprov", "string"), PROBE_NAME(ABI_NAME_PROVIDER)},
	{VARIABLE("probemod", "string"), PROBE_NAME(ABI_NAME_MODULE)},
	{VARIABLE("probefunc", "string"), PROBE_NAME(ABI_NAME_FUNCTION)},
	{VARIABLE("probename", "string"), PROBE_NAME(ABI_NAME_NAME)},
	{VARIABLE("timestamp", "uint64_t"), RUNTIME_CALL("clause_timestamp", "f")},
	{VARIABLE("walltimestamp", "int64_t"), RUNTIME_CALL("clock_wall", "f")},
	{VARIABLE("vtimestamp", "uint64_t"), RUNTIME_CALL("clock_virtual", "f"), .needs = NEED_CPU_TIME},
	{.builtin = {"uregs", BUILTIN_VARIABLE, "uint64_t (int)", 0, check_uregs},
     RUNTIME_CALL("register_read", "f0!"),
     .needs = NEED_REGISTERS},
	{.builtin = {"entity", BUILTIN_VARIABLE, "string", BUILTIN_USES_SELF, NULL},
     RUNTIME_CALL("entity_name", "ft"),
     .needs = NEED_ENTITIES | NEED_ENTITY_KEY},
	{OF_ENTITY("entityname", "string"), RUNTIME_CALL("entity_given_name", "ft")},
	{OF_ENTITY("mailboxlen", "int64_t"), RUNTIME_CALL("erlang_entity_state", "fn!"), .number = true},
	{OF_ENTITY("ingc", "int"), RUNTIME_CALL("erlang_entity_state", "fn!"), .number = false},
	{FUNCTION("entitynameof", "string (string)"), RUNTIME_CALL("entity_given_name_of", "ft0"),
     .needs = NEED_ENTITIES | NEED_VM_ENTITIES},
	{.builtin = {"ucallframe", BUILTIN_VARIABLE, "uint64_t", BUILTIN_YIELDS, NULL}, RUNTIME_CALL("call_frame", "f")},
	{.builtin = {"threadname", BUILTIN_VARIABLE, "string", BUILTIN_YIELDS, NULL},
     RUNTIME_CALL("task_threadname", "ft")},
	{FUNCTION("progenyof", "int (pid_t)"), RUNTIME_CALL("task_descends_from", "f0")},
	{FUNCTION("rand", "int ()"), RUNTIME_CALL("number_random", "")},
	{.emit = NULL},
};
