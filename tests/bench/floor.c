/*
 * The cheapest tracer there can be: an empty BPF program on the given sites, until a signal ends it.
 *
 * usage: floor PID FILE [SITE-OFFSET SEMAPHORE-OFFSET]...
 */
#include <bpf/bpf.h>
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	ATTACH_UPROBE_MULTI = 48
};

static int load_empty_program(int attach_type)
{
	const struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}};
	struct bpf_prog_load_opts options = {.sz = sizeof(options), .expected_attach_type = attach_type};

	return bpf_prog_load(BPF_PROG_TYPE_KPROBE, "floor", "GPL", code, 2, &options);
}

static bool attach_link(int pid, const char *path, __u64 site, __u64 semaphore)
{
	struct {
		__u32 program, target, attach_type, flags;
		__u64 path, offsets, semaphores, cookies;
		__u32 count, uprobe_flags, pid, padding;
	} link = {
		.program = load_empty_program(ATTACH_UPROBE_MULTI),
		.attach_type = ATTACH_UPROBE_MULTI,
		.path = (uintptr_t)path,
		.offsets = (uintptr_t)&site,
		.semaphores = (uintptr_t)&semaphore,
		.count = 1,
		.pid = pid,
	};

	return syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof(link)) >= 0;
}

static bool attach_event(int pid, const char *path, __u64 site, __u64 semaphore)
{
	struct perf_event_attr event = {
		.size = sizeof(event), .config = semaphore << 32, .uprobe_path = (uintptr_t)path, .probe_offset = site};
	FILE *type = fopen("/sys/bus/event_source/devices/uprobe/type", "r");
	int fields, fd;

	if (!type)
		return false;
	fields = fscanf(type, "%u", &event.type);
	fclose(type);
	fd = fields == 1 ? syscall(SYS_perf_event_open, &event, pid, -1, -1, 0) : -1;
	return fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, load_empty_program(0)) == 0;
}

int main(int argc, char **argv)
{
	for (int i = 3; i + 1 < argc; i += 2) {
		__u64 site = strtoull(argv[i], NULL, 0), semaphore = strtoull(argv[i + 1], NULL, 0);
		int pid = atoi(argv[1]);

		if (!attach_link(pid, argv[2], site, semaphore) && !attach_event(pid, argv[2], site, semaphore))
			err(1, "cannot attach to %s at %s", argv[2], argv[i]);
	}
	puts("attached");
	fflush(stdout);
	return pause();
}
