/* The host and the times of a run. */
#include "output/run.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "util/clock.h"
#include "util/file.h"

void run_describe_host(struct run_info *run, struct arena *arena)
{
	struct utsname host = {0};
	struct buffer id = {0};

	uname(&host);
	run->host = arena_string(arena, host.nodename);
	run->kernel = arena_string(arena, host.release);
	run->machine = arena_string(arena, host.machine);
	if (file_read_and_close(file_open("/proc/sys/kernel/random/boot_id"), 64, &id) < 0)
		id.size = 0;

	const char *text = buffer_text(&id);

	run->boot_id = arena_copy(arena, text, strcspn(text, "\n"));
	run->time_origin = (int64_t)(clock_read(CLOCK_REALTIME) - clock_timestamp());
	buffer_free(&id);
}

void run_add_date(struct buffer *out, const struct run_info *run, uint64_t time)
{
	time_t seconds = (time_t)(((uint64_t)run->time_origin + time) / NANOSECONDS_PER_SECOND);
	struct tm parts;
	char text[32];

	if (localtime_r(&seconds, &parts))
		buffer_add(out, text, strftime(text, sizeof(text), "%F %T", &parts));
}

double run_offset(const struct run_info *run, uint64_t time)
{
	return (double)(int64_t)(time - run->start) / (double)NANOSECONDS_PER_SECOND;
}

uint64_t results_duration(const struct results *results)
{
	uint64_t start = results->run->start;

	return start && results->summary.time > start ? results->summary.time - start : 0;
}

void results_describe(struct buffer *out, const struct results *results)
{
	const struct run_info *run = results->run;

	buffer_format(out, "%s, ", run->host);
	run_add_date(out, run, run->start ? run->start : results->summary.time);
	if (results_duration(results))
		buffer_format(out, ", %.2f s", run_offset(run, results->summary.time));
	if (*run->command)
		buffer_format(out, ", %s", run->command);
}

const struct report *results_find(const struct results *results, const char *name)
{
	for (size_t i = 0; i < results->count; i++)
		if (strcmp(results->reports[i].measures->aggregation->name, name) == 0)
			return &results->reports[i];
	return NULL;
}

void gap_describe(struct buffer *out, const struct gap *gap)
{
	buffer_add_string(out, gap->cause);
	if (gap->remedy)
		buffer_format(out, "; %s", gap->remedy);
}

bool summary_describe_losses(struct buffer *out, const struct summary *summary)
{
	if (!summary->drops && !summary->faults && !summary->gaps)
		return false;
	buffer_format(out, "drops: %" PRIu64 ", faults: %" PRIu64 ", gaps: %" PRIu64, summary->drops, summary->faults,
	              summary->gaps);
	return true;
}
