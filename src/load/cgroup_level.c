/* Asks bpf_get_current_ancestor_cgroup_id() about each level in turn. */
#include "load/cgroup_level.h"

#include <unistd.h>

#include "load/prog.h"
#include "util/memory.h"

enum {
	ROOT_CGROUP_ID = 1
};

static int ask_level(uint64_t id)
{
	static const struct bpf_insn ancestor_id[] = {
		{.code = BPF_LDX | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_1, .src_reg = BPF_REG_1},
		{.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_current_ancestor_cgroup_id},
		{.code = BPF_JMP | BPF_EXIT},
	};
	int program = prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "sdt_cgroup", ancestor_id, ARRAY_SIZE(ancestor_id), NULL);
	uint64_t level = 0;
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &level, .ctx_size_in = sizeof(level));

	if (program < 0)
		return -1;
	while (bpf_prog_test_run_opts(program, &run) == 0 && run.retval && run.retval != (uint32_t)id)
		level++;
	close(program);
	return run.retval == (uint32_t)id ? (int)level : -1;
}

int cgroup_level(uint64_t id)
{
	return id == ROOT_CGROUP_ID ? 0 : ask_level(id);
}
