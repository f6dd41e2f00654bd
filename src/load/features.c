/* Trying the kernel's features with tiny programs, and explaining a refusal. */
#include "load/features.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi/machine.h"
#include "codegen/code.h"
#include "load/kernel.h"
#include "load/prog.h"

/* Ends the code with a return, loads it and frees it. */
static int load(struct code *code, enum bpf_prog_type type, uint32_t attach_type, uint32_t flags)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type, .prog_flags = flags);

	code_return(code, 0);

	int program = prog_load(type, "sdt_feature", code->instructions.items, code->instructions.count, &options);

	code_free(code);
	return program;
}

/* Returns 0 if it loads. */
static int try_program(struct code *code, enum bpf_prog_type type, uint32_t flags)
{
	int program = load(code, type, 0, flags);

	return program < 0 ? program : close(program);
}

static bool has_attach_cookies(void)
{
	struct code code = {0};

	code_call_helper(&code, BPF_FUNC_get_attach_cookie);
	return try_program(&code, BPF_PROG_TYPE_KPROBE, 0) == 0;
}

static bool can_read_kernel_memory(void)
{
	struct code code = {0};

	code_move(&code, R1, BPF_REG_10);
	code_operate_number(&code, BPF_ADD, R1, -8);
	code_set(&code, R2, 8);
	code_set(&code, R3, 0);
	code_call_helper(&code, BPF_FUNC_probe_read_kernel);
	return try_program(&code, BPF_PROG_TYPE_KPROBE, 0) == 0;
}

/* Whether such a program may use a hash that allocates as it goes. That came with the BPF memory allocator, in Linux
 * 6.1. Earlier kernels refuse it in a sample's or a sleepable program, and in any other can deadlock on it. */
static bool can_allocate(enum bpf_prog_type type, uint32_t flags)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_NO_PREALLOC);
	int map = bpf_map_create(BPF_MAP_TYPE_HASH, NULL, 4, 4, 1, &options);
	struct code code = {0};

	if (map < 0)
		return false;
	vector_push(&code.instructions,
	            (struct bpf_insn){.code = BPF_LD | BPF_DW, .src_reg = BPF_PSEUDO_MAP_FD, .imm = map});
	vector_push(&code.instructions, (struct bpf_insn){0});

	bool result = try_program(&code, type, flags) == 0;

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
	int program = load(&code, BPF_PROG_TYPE_KPROBE, KERNEL_TRACE_UPROBE_MULTI, 0);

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
	return ABI_MACHINE_X86 && prctl(PR_GET_SECCOMP) == 0 && syscall(KERNEL_X86_UPROBE) < 0 && errno == EPROTO;
}

static sigjmp_buf after_sigill;

static void leave_sigill(int number)
{
	siglongjmp(after_sigill, number);
}

/* Outside the kernel's own trampoline, uretprobe(2) raises SIGILL. */
static bool reaches_uretprobe_call(void)
{
	if (sigsetjmp(after_sigill, true))
		return true;
	syscall(KERNEL_X86_URETPROBE);
	return false;
}

/* Exits with 0 if there is no such call, or if a filter that refuses it is passed over. */
static _Noreturn void try_uretprobe_under_seccomp(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, KERNEL_X86_URETPROBE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	signal(SIGILL, leave_sigill);
	/* Under a filter of our own, any other error may be that filter's. */
	if (!reaches_uretprobe_call())
		_exit(errno == ENOSYS ? 0 : 1);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ARRAY_SIZE(rules), rules});
	_exit(reaches_uretprobe_call() ? 0 : 1);
}

/* x86-64 has had the call since Linux 6.11, and seccomp has let it through since 6.14, or 6.12.14. */
bool features_return_probes_meet_seccomp(void)
{
	static int status = -1;

	if (ABI_MACHINE_X86 && status < 0) {
		pid_t child = fork();

		if (child == 0)
			try_uretprobe_under_seccomp();
		if (child > 0)
			waitpid(child, &status, 0);
	}
	return ABI_MACHINE_X86 && status != 0;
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

	int result = try_program(&empty, BPF_PROG_TYPE_KPROBE, 0);

	if (result == -EPERM || result == -EACCES)
		return explain_denial(error);
	if (result)
		return error_set(error, ENOTSUP,
		                 "this kernel cannot run BPF programs at probes (%s); use one built with CONFIG_BPF_EVENTS and "
		                 "CONFIG_UPROBE_EVENTS",
		                 strerror(-result));
	if (!has_attach_cookies())
		return error_set(error, ENOTSUP,
		                 "this kernel has no BPF attach cookies (bpf_get_attach_cookie); use Linux 6.1 or later");
	if (!can_allocate(BPF_PROG_TYPE_PERF_EVENT, 0))
		return error_set(error, ENOTSUP,
		                 "this kernel has no BPF memory allocator (bpf_mem_alloc), without which a probe cannot safely "
		                 "add to a hash map; use Linux 6.1 or later");
	if (access("/sys/kernel/btf/vmlinux", R_OK))
		return error_set(error, ENOTSUP,
		                 "cannot read the kernel's BTF, /sys/kernel/btf/vmlinux; mount /sys, and use a kernel built "
		                 "with CONFIG_DEBUG_INFO_BTF");
	if (!can_read_kernel_memory())
		return explain_lockdown(error);
	features->uprobe_multi = settings->uprobe_multi && has_uprobe_multi();
	features->sleepable = settings->sleepable && can_allocate(BPF_PROG_TYPE_KPROBE, BPF_F_SLEEPABLE);
	features->wide_nop = settings->wide_nop && has_wide_nop();
	features->tracefs = settings->tracefs;
	return 0;
}

struct features features_allowed(struct features features, const struct settings *settings,
                                 const struct diagnostics *diagnostics)
{
	features.uprobe_multi &= settings->uprobe_multi;
	features.sleepable &= settings->sleepable;
	features.wide_nop &= settings->wide_nop;
	if (!features.uprobe_multi)
		diagnostics_debug(diagnostics, "fallback: a perf event for each site, in place of uprobe_multi");
	if (!features.sleepable)
		diagnostics_debug(diagnostics, "fallback: programs that cannot sleep");
	if (!features.wide_nop)
		diagnostics_debug(diagnostics, "fallback: a trap at every site, also where it has a wide nop");
	if (!features.tracefs)
		diagnostics_debug(diagnostics, "fallback: raw tracepoints only");
	return features;
}
