/* Puts the unreachable tail call in front of a program. */
#include "load/prog.h"

#include <errno.h>

#include "util/vector.h"

/* The verifier notes the call before it finds it dead, so the call needs no map and leaves no code. */
static const struct bpf_insn guard[] = {
	{.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_2},
	{.code = BPF_JMP | BPF_JEQ | BPF_K, .dst_reg = BPF_REG_2, .off = 1},
	{.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_tail_call},
};

/* Jumps and calls are relative, so only the table of functions has to follow. The caller frees the result. */
static struct bpf_insn *guard_instructions(const struct bpf_insn *instructions, size_t count)
{
	struct bpf_insn *guarded = memory_new(ARRAY_SIZE(guard) + count, sizeof(*guarded));

	memcpy(guarded, guard, sizeof(guard));
	memcpy(guarded + ARRAY_SIZE(guard), instructions, count * sizeof(*guarded));
	return guarded;
}

static void move_functions(struct bpf_func_info *functions, struct bpf_prog_load_opts *options)
{
	for (uint32_t i = 1; i < options->func_info_cnt; i++)
		functions[i].insn_off += ARRAY_SIZE(guard);
	options->func_info = options->func_info_cnt ? functions : NULL;
	options->line_info = NULL;
	options->line_info_cnt = 0;
}

int prog_load(enum bpf_prog_type type, const char *name, const struct bpf_insn *instructions, size_t count,
              const struct bpf_prog_load_opts *options)
{
	LIBBPF_OPTS(bpf_prog_load_opts, moved);

	if (options)
		memcpy(&moved, options, sizeof(moved));

	struct bpf_insn *guarded = guard_instructions(instructions, count);
	struct bpf_func_info *functions = memory_new(moved.func_info_cnt, sizeof(*functions));

	if (moved.func_info_cnt)
		memcpy(functions, moved.func_info, moved.func_info_cnt * sizeof(*functions));
	move_functions(functions, &moved);

	int program = bpf_prog_load(type, name, "GPL", guarded, ARRAY_SIZE(guard) + count, &moved);

	free(functions);
	free(guarded);
	return program;
}

int prog_guard(struct bpf_program *program, struct bpf_prog_load_opts *options)
{
	size_t count = bpf_program__insn_cnt(program);

	if (options->func_info_cnt && options->func_info_rec_size != sizeof(struct bpf_func_info))
		return -ENOTSUP;

	struct bpf_insn *guarded = guard_instructions(bpf_program__insns(program), count);
	int result = bpf_program__set_insns(program, guarded, ARRAY_SIZE(guard) + count);

	/* libbpf has made this table for the one program, and reads it no more. */
	move_functions((struct bpf_func_info *)options->func_info, options);
	free(guarded);
	return result;
}

static int prepare_load(struct bpf_program *program, struct bpf_prog_load_opts *options, long cookie)
{
	(void)cookie;
	return prog_guard(program, options);
}

/* They are never unregistered: libbpf 1.1 keeps a freed pointer once its last handler is gone. */
void prog_register_sections(void)
{
	LIBBPF_OPTS(libbpf_prog_handler_opts, handling, .prog_prepare_load_fn = prepare_load);
	static bool are_registered;

	if (are_registered)
		return;
	are_registered = true;
	libbpf_register_prog_handler("guarded/raw_tp", BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &handling);
	libbpf_register_prog_handler("guarded/tp", BPF_PROG_TYPE_TRACEPOINT, 0, &handling);
	libbpf_register_prog_handler("guarded/uprobe", BPF_PROG_TYPE_KPROBE, 0, &handling);
}
