/* Keeps a software event on each CPU that is online. */
#include "provider/sampler.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct cpu_timer {
	int event, link; /* 0 while the CPU is offline */
	/* The program keeps samples out of this ring, so all that comes is PERF_RECORD_THROTTLE and its opposite. */
	const struct perf_event_mmap_page *ring;
	uint64_t ring_head, nanoseconds; /* at the last check */
};

struct sampler {
	struct sampler_request request;
	int cpu_count;
	struct cpu_timer timers[];
};

static size_t ring_size(void)
{
	return 2 * (size_t)getpagesize();
}

static void release_timer(struct cpu_timer *timer, struct links *links)
{
	if (timer->ring)
		munmap((void *)timer->ring, ring_size());
	if (timer->event > 0)
		close(timer->event);
	if (timer->link > 0)
		vector_push(&links->descriptors, timer->link);
	*timer = (struct cpu_timer){0};
}

/* A CPU that is offline is no failure. */
static int start_timer(struct sampler *sampler, int cpu, struct error *error)
{
	const struct sampler_request *request = &sampler->request;
	struct cpu_timer *timer = &sampler->timers[cpu];
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = request->cookie);
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = request->event,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
		.sample_period = request->period,
		.exclude_idle = request->skips_idle,
	};
	int event = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (event < 0 && errno == ENODEV)
		return 0;

	int link = event < 0 ? -1 : bpf_link_create(request->program, event, BPF_PERF_EVENT, &options);
	void *ring = link < 0 ? MAP_FAILED : mmap(NULL, ring_size(), PROT_READ, MAP_SHARED, event, 0);

	*timer = (struct cpu_timer){event, link, ring == MAP_FAILED ? NULL : ring, 0, 0};
	if (timer->ring)
		return 0;
	error_from_errno(error, "cannot start the perf event of %s on CPU %d", request->name, cpu);
	return link_explain_perf_refusal(error);
}

struct sampler *sampler_new(const struct sampler_request *request, struct error *error)
{
	int cpu_count = libbpf_num_possible_cpus();
	struct links links = {0};

	if (cpu_count < 0) {
		error_set(error, -cpu_count, "cannot count the CPUs: %s; mount /sys", strerror(-cpu_count));
		return NULL;
	}

	struct sampler *sampler = memory_new(1, sizeof(*sampler) + (size_t)cpu_count * sizeof(struct cpu_timer));

	*sampler = (struct sampler){*request, cpu_count};
	for (int cpu = 0; cpu < cpu_count; cpu++) {
		if (start_timer(sampler, cpu, error) < 0) {
			sampler_free(sampler, &links);
			links_close(&links);
			return NULL;
		}
	}
	return sampler;
}

static bool was_throttled(struct cpu_timer *timer)
{
	uint64_t before = timer->ring_head;

	timer->ring_head = timer->ring ? __atomic_load_n(&timer->ring->data_head, __ATOMIC_ACQUIRE) : 0;
	return timer->ring_head != before;
}

/* An event stops for good when its CPU goes offline, even if that comes back at once. Its clock then stands still. */
static bool is_running(const struct sampler *sampler, struct cpu_timer *timer)
{
	uint64_t before = timer->nanoseconds, count_and_time[2];

	if (!timer->ring || read(timer->event, count_and_time, sizeof(count_and_time)) <= 0)
		return false;
	timer->nanoseconds = count_and_time[sampler->request.event != PERF_COUNT_SW_CPU_CLOCK];
	return timer->nanoseconds != before;
}

static void restart_timer(struct sampler *sampler, int cpu, const struct diagnostics *diagnostics)
{
	struct gap gap = {.kind = "cpu_online"};
	struct links links = {0};
	struct error error;

	release_timer(&sampler->timers[cpu], &links);
	links_close(&links);
	if (start_timer(sampler, cpu, &error) < 0)
		diagnostics_gap(diagnostics, gap, "%s", error.text);
	else if (sampler->timers[cpu].ring)
		diagnostics_gap(diagnostics, gap, "CPU %d has come online, and %s missed up to a second there", cpu,
		                sampler->request.name);
}

void sampler_check(struct sampler *sampler, const struct diagnostics *diagnostics)
{
	struct gap throttled = {
		.kind = "throttled",
		.remedy = "sample less often, or raise kernel.perf_event_max_sample_rate",
	};

	for (int cpu = 0; cpu < sampler->cpu_count; cpu++) {
		if (was_throttled(&sampler->timers[cpu]))
			diagnostics_gap(diagnostics, throttled, "the kernel throttled %s, so samples are missing",
			                sampler->request.name);
		else if (!is_running(sampler, &sampler->timers[cpu]))
			restart_timer(sampler, cpu, diagnostics);
	}
}

void sampler_free(struct sampler *sampler, struct links *links)
{
	for (int cpu = 0; cpu < sampler->cpu_count; cpu++)
		release_timer(&sampler->timers[cpu], links);
	free(sampler);
}
