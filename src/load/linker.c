/* Resolving calls, maps and constants, and explaining a refusal by the verifier. */
#include "load/linker.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "load/inliner.h"
#include "load/prog.h"

enum {
	LOG_SIZE = 16 << 20,
	LOG_TAIL = 1200,
	LOG_INSTRUCTIONS = 1, /* bits of log_level */
	LOG_STATISTICS = 4,
	INLINED_INSTRUCTIONS = 4000, /* generated jumps leave room for this much */
};

struct linked_function {
	const char *name;
	const struct code *code;
};

struct linking {
	const struct runtime *runtime;
	const struct linker_request *request;
	struct maps *maps;
	VECTOR(struct linked_function) functions;
	VECTOR(struct bpf_func_info) starts; /* one for each function */
	struct code entry;                   /* with its hot calls inlined */
	uint32_t length;
	VECTOR(struct bpf_insn) instructions;
};

static const struct code *find_generated(const struct linking *linking, const char *name)
{
	return linking->request->generated ? table_get(linking->request->generated, name, strlen(name)) : NULL;
}

static const struct code *find_hot(void *context, const char *name)
{
	const struct linking *linking = context;
	const struct runtime_function *function = runtime_find(linking->runtime, name);

	if (function)
		return function->is_hot ? &function->code : NULL;
	return strcmp(name, ERROR_FUNCTION) == 0 ? NULL : find_generated(linking, name);
}

/* Gives the function a place in the program, if it has none yet, and returns its offset. */
static int64_t place_function(struct linking *linking, const char *name, struct error *error)
{
	for (size_t i = 0; i < linking->functions.count; i++) {
		if (linking->functions.items[i].name == name || strcmp(linking->functions.items[i].name, name) == 0)
			return linking->starts.items[i].insn_off;
	}

	const struct code *code = find_generated(linking, name);
	const struct runtime_function *function = runtime_find(linking->runtime, code ? "generated_function" : name);
	uint32_t offset = linking->length;

	if (!function)
		return error_set(error, ENOENT, "the runtime has no function %s; this is a bug in sdttrace", name);
	if (!code)
		code = &function->code;
	if (offset == 0 && linking->entry.instructions.count)
		code = &linking->entry;
	vector_push(&linking->functions, (struct linked_function){name, code});
	vector_push(&linking->starts,
	            (struct bpf_func_info){offset, offset ? function->type : runtime_entry_type(linking->runtime)});
	linking->length += (uint32_t)code->instructions.count;
	return offset;
}

static int resolve_symbol(struct linking *linking, struct bpf_insn load[2], struct error *error)
{
	enum abi_link symbol = (enum abi_link)load[0].imm;

	if (symbol >= ABI_MAP_COUNT) {
		uint64_t value = symbol == ABI_MAY_SLEEP     ? linking->request->is_sleepable
		                 : symbol == ABI_HAS_SUBJECT ? linking->request->has_subject
		                 : symbol == ABI_IS_SNAPSHOT ? linking->request->is_snapshot
		                                             : linking->maps->constants[symbol] + (uint32_t)load[1].imm;

		load[0].src_reg = 0;
		load[0].imm = (int32_t)(uint32_t)value;
		load[1].imm = (int32_t)(uint32_t)(value >> 32);
		return 0;
	}
	load[0].src_reg = symbol <= ABI_MAP_RING ? BPF_PSEUDO_MAP_VALUE : BPF_PSEUDO_MAP_FD;
	load[0].imm = maps_descriptor(linking->maps, symbol, error);
	return load[0].imm < 0 ? load[0].imm : 0;
}

static int append_function(struct linking *linking, const struct code *code, struct error *error)
{
	size_t first = linking->instructions.count;

	vector_each (instruction, &code->instructions)
		vector_push(&linking->instructions, *instruction);
	for (size_t i = first; i < linking->instructions.count; i++) {
		struct bpf_insn *at = &linking->instructions.items[i];

		if (code_is_call(at) || code_is_callback(at)) {
			int64_t target = place_function(linking, code->callees.items[at->imm], error);

			if (target < 0)
				return (int)target;
			at->imm = (int32_t)(target - (int64_t)i - 1);
		} else if (code_is_wide_load(at) && at->src_reg == CODE_LINK_SOURCE) {
			if (resolve_symbol(linking, at, error))
				return -error->code;
		} else if (at->code == (BPF_JMP | BPF_CALL) && at->imm == BPF_FUNC_copy_from_user_task &&
		           !linking->request->is_sleepable) {
			at->imm = BPF_FUNC_probe_read_user;
		}
	}
	return 0;
}

static int load(const struct linking *linking, char *log)
{
	const struct linker_request *request = linking->request;
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = request->attach_type,
	            .attach_btf_id = request->attach_btf_id, .prog_flags = request->is_sleepable ? BPF_F_SLEEPABLE : 0,
	            .prog_btf_fd = runtime_btf_descriptor(linking->runtime), .func_info = linking->starts.items,
	            .func_info_cnt = linking->starts.count, .func_info_rec_size = sizeof(struct bpf_func_info),
	            .log_buf = log, .log_size = log ? LOG_SIZE : 0,
	            .log_level = log ? LOG_INSTRUCTIONS | LOG_STATISTICS : 0);

	return prog_load(request->type, request->name, linking->instructions.items, linking->instructions.count, &options);
}

static int explain_refusal(const char *log, int code, struct error *error)
{
	size_t length = strlen(log);

	if (strstr(log, "too large") || strstr(log, "too complex"))
		return error_set(error, E2BIG,
		                 "the script has more branches than this kernel will verify; split its longest clause");
	if (code == EPERM || code == ENOMEM)
		return error_set(error, code, "cannot load the script: %s", strerror(code));
	return error_set(error, code,
	                 "the kernel refused the compiled script (%s); this is a bug in sdttrace, please report "
	                 "it with what -x debug prints:\n%s",
	                 strerror(code), log + (length > LOG_TAIL ? length - LOG_TAIL : 0));
}

/* A log slows the verifier, so it is asked for only under -x debug, or after a failure that will be shown. That second
 * attempt succeeds if a signal had cut the first short. */
static int load_and_explain(const struct linking *linking, bool is_last_try, struct error *error)
{
	const struct linker_request *request = linking->request;
	bool wants_log = request->diagnostics && request->diagnostics->wants_debug;
	int program = wants_log ? -1 : load(linking, NULL);

	if (program >= 0 || (!wants_log && !is_last_try))
		return program;

	char *log = memory_new(LOG_SIZE, 1);

	program = load(linking, log);
	diagnostics_debug(request->diagnostics, "the verifier's log for %s, %s, of %zu instructions:\n%s", request->name,
	                  linking->entry.instructions.count ? "inlined" : "not inlined", linking->instructions.count, log);
	if (program < 0)
		program = explain_refusal(log, -program, error);
	free(log);
	return program;
}

static int link_program(struct linking *linking, struct error *error)
{
	int result = (int)place_function(linking, linking->request->entry, error);

	for (size_t i = 0; result == 0 && i < linking->functions.count; i++)
		result = append_function(linking, linking->functions.items[i].code, error);
	return result;
}

static int link_and_load(struct linking linking, bool inlines, struct error *error)
{
	struct inliner inliner = {find_hot, &linking, INLINED_INSTRUCTIONS};

	if (inlines)
		inliner_expand(&inliner, &linking.entry, find_generated(&linking, linking.request->entry));

	int result = link_program(&linking, error);

	if (result == 0)
		result = load_and_explain(&linking, !inlines || linking.request->inlining == INLINING_ON, error);
	code_free(&linking.entry);
	vector_free(&linking.functions);
	vector_free(&linking.starts);
	vector_free(&linking.instructions);
	return result;
}

int linker_load(const struct runtime *runtime, struct maps *maps, const struct linker_request *request,
                struct error *error)
{
	const struct linking linking = {.runtime = runtime, .request = request, .maps = maps};
	int program = link_and_load(linking, request->inlining != INLINING_OFF, error);

	if (program >= 0 || request->inlining != INLINING_AUTO)
		return program;
	/* Inlining can take a program over one of the verifier's limits, which the plain one stays within. */
	diagnostics_debug(request->diagnostics, "fallback: %s is loaded without inlining", request->name);
	return link_and_load(linking, false, error);
}
