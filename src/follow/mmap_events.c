/* Reads the side-band records of a dummy perf event on each CPU. */
#include "follow/mmap_events.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "uprobe/link.h"

enum {
	PAGES_PER_CPU = 64
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address, length, offset;
	struct mapped_file file;
	uint32_t protection, flags;
	char path[];
};

struct fork_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid;
};

struct mmap_events {
	int map; /* the map that libbpf wants to keep them in */
	struct perf_buffer *buffer;
	mmap_event_callback *callback;
	void *context;
	bool has_lost;
};

/* A pid is 0 for a process outside our namespace. */
static enum bpf_perf_event_ret read_record(void *context, int cpu, struct perf_event_header *header)
{
	struct mmap_events *events = context;
	const struct mmap_record *mapped = (const void *)header;
	const struct fork_record *forked = (const void *)header;

	(void)cpu;
	if (header->type == PERF_RECORD_LOST)
		events->has_lost = true;
	else if (header->type == PERF_RECORD_MMAP2 && mapped->pid && mapped->file.inode)
		events->callback(events->context, &(struct mmap_event){(pid_t)mapped->pid, mapped->path, mapped->file});
	else if (header->type == PERF_RECORD_FORK && forked->pid && forked->pid != forked->parent_pid)
		events->callback(events->context, &(struct mmap_event){.pid = (pid_t)forked->pid});
	return LIBBPF_PERF_EVENT_CONT;
}

struct mmap_events *mmap_events_new(struct error *error)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_DUMMY,
		.mmap = 1,
		.mmap2 = 1,
		.task = 1,
	};
	struct mmap_events *events = memory_new(1, sizeof(*events));

	events->map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "sdt_mmaps", sizeof(int), sizeof(int),
	                             libbpf_num_possible_cpus(), NULL);
	if (events->map >= 0)
		events->buffer = perf_buffer__new_raw(events->map, PAGES_PER_CPU, &attributes, read_record, events, NULL);
	if (events->buffer)
		return events;
	error_from_errno(error, "cannot watch for new files");
	link_explain_perf_refusal(error);
	mmap_events_free(events);
	return NULL;
}

void mmap_events_free(struct mmap_events *events)
{
	if (!events)
		return;
	perf_buffer__free(events->buffer);
	if (events->map >= 0)
		close(events->map);
	free(events);
}

bool mmap_events_read(struct mmap_events *events, mmap_event_callback *callback, void *context)
{
	events->callback = callback;
	events->context = context;
	events->has_lost = false;
	perf_buffer__consume(events->buffer);
	return !events->has_lost;
}
