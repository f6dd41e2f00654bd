/* Walks BTF for prototypes, and makes declarations of them. */
#include "kernel/probes.h"

#include <bpf/btf.h>

#include "abi/site.h"
#include "process/tracefs.h"

/* The rest of the type's name, if it is of that kind and has that prefix; else NULL. */
static const char *name_after(const struct btf *btf, uint32_t id, uint16_t kind, const char *prefix)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const char *name = btf_kind(type) == kind ? btf__name_by_offset(btf, type->name_off) : NULL;

	return name && strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/* A tracepoint has a typedef btf_trace_NAME of a pointer to its prototype, and a function __traceiter_NAME. */
void kernel_each_tracepoint(struct kernel_types *types, kernel_probe_callback *callback, void *context)
{
	const struct btf *btf = kernel_types_btf(types);
	uint32_t count = btf ? btf__type_cnt(btf) : 0;
	struct table iterators = {0};
	const char *name;

	for (uint32_t id = 1; id < count; id++)
		if ((name = name_after(btf, id, BTF_KIND_FUNC, "__traceiter_")))
			table_put(&iterators, name, strlen(name))->value = (void *)btf__type_by_id(btf, id);
	for (uint32_t id = 1; id < count; id++) {
		if (!(name = name_after(btf, id, BTF_KIND_TYPEDEF, "btf_trace_")))
			continue;

		const struct btf_type *iterator = table_get(&iterators, name, strlen(name));
		uint32_t prototype = btf__type_by_id(btf, btf__type_by_id(btf, id)->type)->type;

		if (btf_is_func_proto(btf__type_by_id(btf, prototype)))
			callback(context, &(struct kernel_probe){name, id, prototype, iterator ? iterator->type : 0, true});
	}
	table_free(&iterators, NULL);
}

static bool fits_registers(const struct btf *btf, const struct btf_type *prototype)
{
	for (uint32_t i = 0; i < btf_vlen(prototype); i++)
		if (!btf_params(prototype)[i].type || btf__resolve_size(btf, btf_params(prototype)[i].type) > 8)
			return false;
	return btf_vlen(prototype) <= ABI_MAX_ARGUMENTS && btf__resolve_size(btf, prototype->type) <= 8;
}

void kernel_each_function(struct kernel_types *types, kernel_probe_callback *callback, void *context)
{
	const struct btf *btf = kernel_types_btf(types);
	uint32_t count = btf ? btf__type_cnt(btf) : 0;

	for (uint32_t id = 1; id < count; id++) {
		const char *name = name_after(btf, id, BTF_KIND_FUNC, "");
		uint32_t prototype = btf__type_by_id(btf, id)->type;

		if (name && fits_registers(btf, btf__type_by_id(btf, prototype)))
			callback(context, &(struct kernel_probe){name, id, prototype, prototype, false});
	}
}

static struct probe_declaration *new_declaration(struct kernel_types *types, const char *name, uint32_t room)
{
	struct probe_declaration declaration = {
		.name = name, .spelling = name, .parameters = arena_new(&types->arena, room * sizeof(struct probe_parameter))};

	return arena_copy(&types->arena, &declaration, sizeof(declaration));
}

static struct probe_parameter *add_parameter(struct probe_declaration *declaration, const char *name,
                                             const struct type *type)
{
	struct probe_parameter *parameter = &declaration->parameters[declaration->parameter_count];

	if (!type_is_scalar(type))
		type = type->size == sizeof(unsigned) ? &type_unsigned : &type_uint64;
	*parameter = (struct probe_parameter){.name = name && *name ? name : NULL,
	                                      .type = type,
	                                      .length_index = -1,
	                                      .argument = declaration->parameter_count++};
	return parameter;
}

struct probe_declaration *kernel_declare_parameters(struct kernel_types *types, const struct kernel_probe *probe)
{
	const struct btf_type *prototype = btf__type_by_id(types->btf, probe->prototype);
	const struct btf_type *named = btf__type_by_id(types->btf, probe->named_prototype);
	uint32_t count = btf_vlen(prototype);
	struct probe_declaration *declaration = new_declaration(types, probe->name, count);

	/* A tracepoint's first is the attached function's own data. */
	for (uint32_t i = probe->is_tracepoint; i < count && declaration->parameter_count < ABI_MAX_ARGUMENTS; i++)
		add_parameter(declaration,
		              btf_vlen(named) == count ? btf__name_by_offset(types->btf, btf_params(named)[i].name_off) : NULL,
		              kernel_types_import(types, btf_params(prototype)[i].type));
	return declaration;
}

struct probe_declaration *kernel_declare_result(struct kernel_types *types, const struct kernel_probe *probe)
{
	struct probe_declaration *declaration = new_declaration(types, probe->name, 2);
	uint32_t result = btf__type_by_id(types->btf, probe->prototype)->type;

	add_parameter(declaration, "offset", &type_int);
	if (result)
		add_parameter(declaration, "result", kernel_types_import(types, result));
	return declaration;
}

/* The type keeps its spelling. A pointer is only ever shown, so its target does not matter. */
static const struct type *parse_type(struct kernel_types *types, const char *spelling)
{
	const char *plain = strncmp(spelling, "const ", strlen("const ")) ? spelling : spelling + strlen("const ");
	const struct type *known =
		strchr(plain, '*') ? type_pointer_to(&types->arena, &type_void) : type_find_predefined(plain);

	if (!known)
		known = kernel_types_find(types, OUTSIDE_TYPEDEF, plain);

	struct type *type = arena_copy(&types->arena, known && type_is_scalar(known) ? known : &type_long, sizeof(*type));

	type->name = arena_string(&types->arena, spelling);
	return type;
}

/* A few calls have another name inside the kernel. */
static int read_syscall_format(struct buffer *text, const char *name)
{
	static const char *const spellings[][2] = {{"", ""}, {"new", ""}, {"", "64"}};
	int result = -1;

	for (size_t i = 0; result < 0 && i < ARRAY_SIZE(spellings); i++)
		result = tracefs_read(text, "events/syscalls/sys_enter_%s%s%s/format", spellings[i][0],
		                      strcmp(name, "umount2") ? name : "umount", spellings[i][1]);
	return result;
}

struct probe_declaration *kernel_declare_syscall(struct kernel_types *types, const char *name, bool is_return)
{
	const uint32_t most = 6;
	struct probe_declaration *declaration = new_declaration(types, name, most);
	struct buffer text = {0};
	struct tracefs_field field;

	if (is_return) {
		add_parameter(declaration, "result", &type_long);
		return declaration;
	}

	int result = read_syscall_format(&text, name);

	for (const char *rest = buffer_text(&text);
	     declaration->parameter_count < most && tracefs_next_field(&rest, &field);) {
		if (strncmp(field.name, "__", 2) == 0)
			continue;

		struct probe_parameter *parameter =
			add_parameter(declaration, arena_string(&types->arena, field.name), parse_type(types, field.type));

		parameter->is_text = strncmp(field.type, "const char *", sizeof("const char *")) == 0 &&
		                     !strstr(field.name, "buf") && !strstr(field.name, "msg");
	}
	buffer_free(&text);
	return result < 0 ? NULL : declaration;
}
