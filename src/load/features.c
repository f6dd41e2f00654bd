/* Trying the kernel's features with tiny programs, and explaining a refusal. */
#include "load/features.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "codegen/code.h"
#include "load/kernel.h"
#include "load/prog.h"

/* Ends the code with a return, loads it and frees it. */
static int load(struct code *code, uint32_t attach_type, uint32_t flags)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type, .prog_flags = flags);

	code_return(code, 0);

	int program =
		prog_load(BPF_PROG_TYPE_KPROBE, "sdt_feature", code->instructions.items, code->instructions.count, &options);

	code_free(code);
	return program;
}

/* Returns 0 if it loads. */
static int try_program(struct code *code, uint32_t flags)
{
	int program = load(code, 0, flags);

	return program < 0 ? program : close(program);
}

static bool has_attach_cookies(void)
{
	struct code code = {0};

	code_call_helper(&code, BPF_FUNC_get_attach_cookie);
	return try_program(&code, 0) == 0;
}

static bool can_read_kernel_memory(void)
{
	struct code code = {0};

	code_move(&code, R1, BPF_REG_10);
	code_operate_number(&code, BPF_ADD, R1, -8);
	code_set(&code, R2, 8);
	code_set(&code, R3, 0);
	code_call_helper(&code, BPF_FUNC_probe_read_kernel);
	return try_program(&code, 0) == 0;
}

/* Linux 6.0 lets a uprobe sleep, but not while it uses a hash that allocates as it goes. */
static bool can_sleep(void)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_NO_PREALLOC);
	int map = bpf_map_create(BPF_MAP_TYPE_HASH, NULL, 4, 4, 1, &options);
	struct code code = {0};

	if (map < 0)
		return false;
	vector_push(&code.instructions,
	            (struct bpf_insn){.code = BPF_LD | BPF_DW, .src_reg = BPF_PSEUDO_MAP_FD, .imm = map});
	vector_push(&code.instructions, (struct bpf_insn){0});

	bool result = try_program(&code, BPF_F_SLEEPABLE) == 0;

	close(map);
	return result;
}

static int link_error(int program, int pid)
{
	uint64_t offset = 0;
	struct kernel_uprobe_multi attributes = {
		.program = (uint32_t)program,
		.attach_type = KERNEL_TRACE_UPROBE_MULTI,
		.path = (uintptr_t) "/",
		.offsets = (uintptr_t)&offset,
		.count = 1,
		.pid = (uint32_t)pid,
	};

	return syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes)) < 0 ? errno : 0;
}

/* A kernel that has these links gets as far as refusing a directory. The fix that made their filter cover a whole
 * process also made it refuse a negative pid before that. */
static bool has_uprobe_multi(void)
{
	struct code code = {0};
	int program = load(&code, KERNEL_TRACE_UPROBE_MULTI, 0);

	if (program < 0)
		return false;

	bool result = link_error(program, 0) == EBADF && link_error(program, -1) == EINVAL;

	close(program);
	return result;
}

/* Outside the kernel's own trampoline, uprobe(2) fails: with EPROTO where 10-byte nops are optimized, and with ENXIO on
 * the kernels before that, whose calls overwrite the red zone. A seccomp filter may kill for a call it does not know.
 */
static bool has_wide_nop(void)
{
#ifdef __x86_64__
	const long uprobe_call = 336;

	return prctl(PR_GET_SECCOMP) == 0 && syscall(uprobe_call) < 0 && errno == EPROTO;
#else
	return false;
#endif
}

static int explain_denial(struct error *error)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[2] = {0};

	syscall(SYS_capget, &header, sets);

	uint64_t held = sets[0].effective | (uint64_t)sets[1].effective << 32;
	bool is_admin = held >> CAP_SYS_ADMIN & 1, has_bpf = is_admin || (held >> CAP_BPF & 1),
		 has_perfmon = is_admin || (held >> CAP_PERFMON & 1);

	if (has_bpf && has_perfmon)
		return error_set(error, EPERM,
		                 "the kernel denies bpf() although this process has the capabilities: a user namespace, a "
		                 "seccomp filter or a security module is in the way; run sdttrace on the host, or in a "
		                 "container with CAP_BPF and CAP_PERFMON of the host's");
	return error_set(
		error, EPERM,
		"tracing needs root, or the capabilities CAP_BPF and CAP_PERFMON, and this process lacks %s; run it with sudo",
		has_bpf       ? "CAP_PERFMON"
		: has_perfmon ? "CAP_BPF"
					  : "both");
}

static int explain_lockdown(struct error *error)
{
	return error_set(error, EPERM,
	                 "the kernel forbids BPF to read kernel memory, as it does in lockdown's confidentiality mode (see "
	                 "/sys/kernel/security/lockdown); boot with lockdown=integrity or with none");
}

int features_detect(struct features *features, const struct settings *settings, struct error *error)
{
	struct code empty = {0};

	libbpf_set_print(NULL);

	int result = try_program(&empty, 0);

	if (result == -EPERM || result == -EACCES)
		return explain_denial(error);
	if (result)
		return error_set(error, ENOTSUP,
		                 "this kernel cannot run BPF programs at probes (%s); use one built with CONFIG_BPF_EVENTS and "
		                 "CONFIG_UPROBE_EVENTS",
		                 strerror(-result));
	if (!has_attach_cookies())
		return error_set(error, ENOTSUP,
		                 "this kernel has no BPF attach cookies (bpf_get_attach_cookie); use Linux 5.15 or later");
	if (access("/sys/kernel/btf/vmlinux", R_OK))
		return error_set(error, ENOTSUP,
		                 "cannot read the kernel's BTF, /sys/kernel/btf/vmlinux; mount /sys, and use a kernel built "
		                 "with CONFIG_DEBUG_INFO_BTF");
	if (!can_read_kernel_memory())
		return explain_lockdown(error);
	features->uprobe_multi = settings->uprobe_multi && has_uprobe_multi();
	features->sleepable = settings->sleepable && can_sleep();
	features->wide_nop = settings->wide_nop && has_wide_nop();
	return 0;
}
