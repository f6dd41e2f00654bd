/* Taking the runtime's functions from libbpf after it has relocated them.
 *
 * Each file of the runtime has a program in the section "export" that calls its functions. libbpf applies CO-RE and
 * appends those functions to it, then calls our handler, which copies them and leaves a stub to be loaded instead. */
#include "load/runtime.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "load/core_types.h"
#include "load/prog.h"
#include "runtime.skel.h"
#include "util/table.h"

struct runtime {
	struct bpf_object *object;
	struct table functions;
	uint32_t entry_type;
};

struct cutting {
	const struct btf *btf;
	const struct bpf_insn *instructions;
	const struct bpf_func_info *starts;
	uint32_t function_count;
};

static const char *name_of(const struct cutting *cutting, const struct bpf_func_info *start)
{
	return btf__name_by_offset(cutting->btf, btf__type_by_id(cutting->btf, start->type_id)->name_off);
}

static const char *name_at(const struct cutting *cutting, size_t offset)
{
	for (uint32_t i = 0; i < cutting->function_count; i++) {
		if (cutting->starts[i].insn_off == offset)
			return name_of(cutting, &cutting->starts[i]);
	}
	return "";
}

/* Makes calls and linked symbols symbolic, as they are in generated code. */
static void copy_code(struct code *code, const struct cutting *cutting, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		const struct bpf_insn *at = &cutting->instructions[i];

		if (code_is_call(at)) {
			code_call(code, name_at(cutting, i + 1 + (size_t)at->imm));
		} else if (code_is_callback(at)) {
			vector_push(&code->instructions, *at);
			code->instructions.items[code->instructions.count - 1].imm = (int32_t)code->callees.count;
			vector_push(&code->callees, name_at(cutting, i + 1 + (size_t)at->imm));
		} else if (code_is_wide_load(at) && (uint32_t)at[1].imm == ABI_LINK_MARK >> 32) {
			code_set_linked(code, at->dst_reg, (enum abi_link)at->imm, 0);
			i++;
		} else {
			vector_push(&code->instructions, *at);
		}
	}
}

/* HOT() puts a move before its call. */
static void mark_hot_functions(struct runtime *runtime, const struct cutting *cutting)
{
	for (size_t i = 1; cutting->function_count > 1 && i < cutting->starts[1].insn_off; i++) {
		const struct bpf_insn *at = &cutting->instructions[i];

		if (code_is_call(at) && at[-1].code == (BPF_ALU64 | BPF_MOV | BPF_K)) {
			const char *name = name_at(cutting, i + 1 + (size_t)at->imm);

			((struct runtime_function *)table_get(&runtime->functions, name, strlen(name)))->is_hot = true;
		}
	}
}

/* Each would keep a descriptor. All at once, they are more than a low limit allows. */
static void close_stubs(const struct runtime *runtime)
{
	for (struct bpf_program *program = NULL; (program = bpf_object__next_program(runtime->object, program));)
		if (bpf_program__fd(program) >= 0)
			bpf_program__unload(program);
}

static int take_functions(struct bpf_program *program, struct bpf_prog_load_opts *options, long cookie)
{
	struct runtime *runtime = (struct runtime *)cookie;
	struct cutting cutting = {bpf_object__btf(runtime->object), bpf_program__insns(program), options->func_info,
	                          options->func_info_cnt};
	struct code stub = {0};

	if (!cutting.function_count || options->func_info_rec_size != sizeof(struct bpf_func_info))
		return -ENOTSUP;
	runtime->entry_type = cutting.starts[0].type_id;
	for (uint32_t i = 1; i < cutting.function_count; i++) {
		const struct bpf_func_info *start = &cutting.starts[i];
		const char *name = name_of(&cutting, start);
		struct table_entry *entry = table_put(&runtime->functions, name, strlen(name));

		if (entry->value)
			continue;

		struct runtime_function *function = entry->value = memory_new(1, sizeof(*function));

		function->type = start->type_id;
		copy_code(&function->code, &cutting, start->insn_off,
		          i + 1 < cutting.function_count ? start[1].insn_off : bpf_program__insn_cnt(program));
	}
	mark_hot_functions(runtime, &cutting);
	close_stubs(runtime);
	options->func_info_cnt = 0;
	code_return(&stub, 0);

	int result = bpf_program__set_insns(program, stub.instructions.items, stub.instructions.count);

	code_free(&stub);
	return result < 0 ? result : prog_guard(program, options);
}

struct runtime *runtime_open(struct error *error)
{
	struct runtime *runtime = memory_new(1, sizeof(*runtime));
	LIBBPF_OPTS(libbpf_prog_handler_opts, handling, .cookie = (long)runtime, .prog_prepare_load_fn = take_functions);
	struct core_types types;
	LIBBPF_OPTS(bpf_object_open_opts, opening, .object_name = "sdttrace", .btf_custom_path = core_types_open(&types));
	int handler = libbpf_register_prog_handler("export", BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &handling);
	size_t size;
	const void *bytes = runtime_bpf__elf_bytes(&size);

	runtime->object = bpf_object__open_mem(bytes, size, &opening);
	if (!runtime->object || core_types_fill(&types, runtime->object) || bpf_object__load(runtime->object)) {
		error_from_errno(error,
		                 "cannot fit the in-kernel runtime to this kernel (sdttrace --check tells what it lacks)");
		runtime_free(runtime);
		runtime = NULL;
	}
	core_types_close(&types);
	core_types_forget_kernel();
	if (runtime)
		close_stubs(runtime);
	prog_register_sections(); /* so that ours is not the last handler */
	libbpf_unregister_prog_handler(handler);
	return runtime;
}

static void free_function(void *value)
{
	code_free(&((struct runtime_function *)value)->code);
	free(value);
}

void runtime_free(struct runtime *runtime)
{
	if (!runtime)
		return;
	table_free(&runtime->functions, free_function);
	bpf_object__close(runtime->object);
	free(runtime);
}

const struct runtime_function *runtime_find(const struct runtime *runtime, const char *name)
{
	return table_get(&runtime->functions, name, strlen(name));
}

uint32_t runtime_entry_type(const struct runtime *runtime)
{
	return runtime->entry_type;
}

int runtime_btf_descriptor(const struct runtime *runtime)
{
	return bpf_object__btf_fd(runtime->object);
}
