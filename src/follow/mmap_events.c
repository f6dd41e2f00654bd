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
	struct feed_file file;
	uint32_t protection, flags;
	char path[];
};

struct fork_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid;
};

struct feed {
	int events; /* the map that libbpf wants to keep them in */
	struct perf_buffer *buffer;
	feed_callback *callback;
	void *context;
	bool has_lost;
};

/* A pid is 0 for a process outside our namespace. */
static enum bpf_perf_event_ret read_record(void *context, int cpu, struct perf_event_header *header)
{
	struct feed *feed = context;
	const struct mmap_record *mapped = (const void *)header;
	const struct fork_record *forked = (const void *)header;

	(void)cpu;
	if (header->type == PERF_RECORD_LOST)
		feed->has_lost = true;
	else if (header->type == PERF_RECORD_MMAP2 && mapped->pid && mapped->file.inode)
		feed->callback(feed->context, &(struct feed_item){(pid_t)mapped->pid, mapped->path, mapped->file});
	else if (header->type == PERF_RECORD_FORK && forked->pid && forked->pid != forked->parent_pid)
		feed->callback(feed->context, &(struct feed_item){.pid = (pid_t)forked->pid});
	return LIBBPF_PERF_EVENT_CONT;
}

struct feed *feed_new(feed_callback *callback, void *context, struct error *error)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_DUMMY,
		.mmap = 1,
		.mmap2 = 1,
		.task = 1,
	};
	struct feed *feed = memory_new(1, sizeof(*feed));

	feed->callback = callback;
	feed->context = context;
	feed->events = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "sdt_feed", sizeof(int), sizeof(int),
	                              libbpf_num_possible_cpus(), NULL);
	if (feed->events >= 0)
		feed->buffer = perf_buffer__new_raw(feed->events, PAGES_PER_CPU, &attributes, read_record, feed, NULL);
	if (feed->buffer)
		return feed;
	error_from_errno(error, "cannot watch for new files");
	link_explain_perf_refusal(error);
	feed_free(feed);
	return NULL;
}

void feed_free(struct feed *feed)
{
	if (!feed)
		return;
	perf_buffer__free(feed->buffer);
	if (feed->events >= 0)
		close(feed->events);
	free(feed);
}

bool feed_read(struct feed *feed)
{
	feed->has_lost = false;
	perf_buffer__consume(feed->buffer);
	return !feed->has_lost;
}
