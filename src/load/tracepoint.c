/* Opens raw and classic tracepoints, and reads bpf_prog_info.recursion_misses. */
#include "load/tracepoint.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/file.h"

/* Where tracefs is not mounted, root gets a mount that is attached nowhere, and goes with its descriptor. */
static int open_tracefs(void)
{
	if (access("/sys/kernel/tracing/events", X_OK) == 0)
		return open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);

	int context = fsopen("tracefs", FSOPEN_CLOEXEC);

	if (context < 0)
		return -1;

	int root = fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) ? -1 : fsmount(context, FSMOUNT_CLOEXEC, 0);

	close(context);
	return root;
}

/* Returns the id, or a negative errno. */
static long read_id(const char *name)
{
	struct buffer text = {0};
	int root = open_tracefs();

	if (root < 0)
		return -errno;

	long result = file_read_and_close(file_open("/proc/self/fd/%d/events/%s/id", root, name), 32, &text);

	if (result == 0)
		result = strtol(buffer_text(&text), NULL, 10);
	buffer_free(&text);
	close(root);
	return result;
}

/* The program runs for every CPU and process, although the event is for one and is never enabled. */
static int open_event(const char *name)
{
	long id = read_id(name);
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_TRACEPOINT, .size = sizeof(attributes), .config = (uint64_t)id, .disabled = 1};

	if (id < 0)
		return (int)id;

	int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return event < 0 ? -errno : event;
}

struct tracepoint tracepoint_open(const char *name, bool wants_classic, const struct diagnostics *diagnostics)
{
	int event = wants_classic ? open_event(name) : -1;

	if (wants_classic && event < 0)
		diagnostics_debug(diagnostics, "fallback: a raw tracepoint for %s, as a classic one cannot be opened: %s", name,
		                  strerror(-event));
	return (struct tracepoint){.name = name, .is_classic = event >= 0, .event = event};
}

int tracepoint_attach(struct tracepoint *tracepoint, int program, struct error *error)
{
	int link = program;

	if (program >= 0) {
		link = tracepoint->is_classic ? bpf_link_create(program, tracepoint->event, BPF_PERF_EVENT, NULL)
		                              : bpf_raw_tracepoint_open(strchr(tracepoint->name, '/') + 1, program);
		if (link < 0)
			link = error_from_errno(error, "cannot attach to the tracepoint %s", tracepoint->name);
		else
			tracepoint->program = program;
	}
	if (tracepoint->is_classic)
		close(tracepoint->event); /* the link keeps it alive */
	return link;
}

void tracepoint_report_skips(struct tracepoint *tracepoint, const struct diagnostics *diagnostics)
{
	struct bpf_prog_info info = {0};
	uint32_t size = sizeof(info);
	struct gap gap = {
		.kind = "skipped",
		.remedy = tracepoint->is_classic
	                  ? "it does so while another process is preempted in a bpf() call on a map"
	                  : "run as root, without -x tracefs=off, for a tracepoint that is not preempted",
	};

	if (!tracepoint->program || bpf_obj_get_info_by_fd(tracepoint->program, &info, &size) < 0)
		return;

	uint64_t skips = info.recursion_misses - tracepoint->skips;

	tracepoint->skips = info.recursion_misses;
	if (skips)
		diagnostics_gap(diagnostics, gap,
		                "the kernel skipped our program %" PRIu64 " time%s at the tracepoint %s, in any process", skips,
		                skips == 1 ? "" : "s", tracepoint->name);
}
