/* Opens raw and classic tracepoints, and reads bpf_prog_info.recursion_misses. */
#include "load/tracepoint.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process/tracefs.h"

enum {
	/* A classic tracepoint takes 64 programs (BPF_TRACE_MAX_PROGS). The rest is left to tools that need one. */
	MAX_CLASSIC_PROGRAMS = 48
};

/* Returns the id, or a negative errno. */
static long read_id(const char *name)
{
	struct buffer text = {0};
	long result = tracefs_read(&text, "events/%s/id", name);

	if (result == 0)
		result = strtol(buffer_text(&text), NULL, 10);
	buffer_free(&text);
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

static bool is_crowded(int event)
{
	struct perf_event_query_bpf query = {0};

	return ioctl(event, PERF_EVENT_IOC_QUERY_BPF, &query) == 0 && query.prog_cnt >= MAX_CLASSIC_PROGRAMS;
}

struct tracepoint tracepoint_open(const char *name, bool wants_classic, const struct diagnostics *diagnostics)
{
	int event = wants_classic ? open_event(name) : -1;

	if (event >= 0 && is_crowded(event)) {
		close(event);
		diagnostics_debug(diagnostics, "fallback: a raw tracepoint for %s, as the classic one has too many programs",
		                  name);
		return (struct tracepoint){.name = name, .is_crowded = true};
	}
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
		if (link < 0 && errno == ENOENT)
			link = error_set(error, ENOENT, "this kernel has no tracepoint %s", tracepoint->name);
		else if (link < 0)
			link = error_from_errno(error, "cannot attach to the tracepoint %s", tracepoint->name);
		else
			tracepoint->program = program;
	}
	if (tracepoint->is_classic)
		close(tracepoint->event); /* the link keeps it alive */
	return link;
}

static const char *explain_skips(const struct tracepoint *tracepoint)
{
	if (tracepoint->has_no_classic)
		return "it does so while the program is interrupted or preempted on that CPU";
	if (tracepoint->is_classic)
		return "it does so while another process is preempted in a bpf() call on a map";
	if (tracepoint->is_crowded)
		return "run fewer tracers at once, for a place at the tracepoint that is not preempted";
	return "run as root, without -x tracefs=off, for a tracepoint that is not preempted";
}

void tracepoint_report_skips(struct tracepoint *tracepoint, const struct diagnostics *diagnostics)
{
	struct bpf_prog_info info = {0};
	uint32_t size = sizeof(info);
	struct gap gap = {.kind = "skipped", .remedy = explain_skips(tracepoint)};

	if (!tracepoint->program || bpf_obj_get_info_by_fd(tracepoint->program, &info, &size) < 0)
		return;

	uint64_t skips = info.recursion_misses - tracepoint->skips;

	tracepoint->skips = info.recursion_misses;
	if (skips)
		diagnostics_gap(
			diagnostics, gap, "the kernel skipped our program %" PRIu64 " time%s at the %s %s, in any process", skips,
			skips == 1 ? "" : "s", strchr(tracepoint->name, '/') ? "tracepoint" : "function", tracepoint->name);
}
