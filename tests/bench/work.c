/*
 * The benchmark's target. A job is "KIND COUNT WORKERS", from the arguments or else from each line of input. Each
 * worker fires COUNT times. The reply to a line is the nanoseconds that one firing took.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sdttrace/probe.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../fixtures/step.h"

enum {
	MAX_WORKERS = 4096
};

struct job {
	void (*fire)(long count);
	long count, workers;
	pthread_barrier_t start;
};

static const char *const WORDS[] = {"select", "insert_row", "update_index", "commit"};

static void fire_events(long count)
{
	for (long i = 0; i < count; i++) {
		const char *word = WORDS[i % 4];

		DTRACE_PROBE3(sdtbench, event, i, word, i % 1000);
	}
}

static void fire_pairs(long count)
{
	for (long i = 0; i < count; i += 2) {
		DTRACE_PROBE(sdtbench, enter);
		DTRACE_PROBE(sdtbench, leave);
	}
}

static void fire_wide(long count)
{
	for (long i = 0; i < count; i++)
		SDTTRACE_PROBE(sdtwide, event, (long, i, i));
}

/* Only the last is the one that the benchmark asks for. */
static void fire_keyed(long count)
{
	for (long i = count; i > 0; i--)
		SDTTRACE_KEYED_PROBE(sdtkeyed, event, key, (long, key, i == 1 ? 703 : i % 512));
}

static void call_getppid(long count)
{
	for (long i = 0; i < count; i++)
		getppid();
}

static void call_openat(long count)
{
	for (long i = 0; i < count; i++)
		close(openat(AT_FDCWD, "/", O_RDONLY));
}

static void fire_keys(long count)
{
	char text[32];
	const char *key = text;

	for (long i = 0; i < count; i++) {
		snprintf(text, sizeof(text), "key%ld", i);
		DTRACE_PROBE1(sdtbench, key, key);
	}
}

static void *run_worker(void *argument)
{
	struct job *job = argument;

	pthread_barrier_wait(&job->start);
	job->fire(job->count);
	return NULL;
}

static void run_threads(struct job *job)
{
	pthread_t threads[MAX_WORKERS];
	long workers = job->workers;

	pthread_barrier_init(&job->start, NULL, workers);
	for (long i = 1; i < workers; i++) {
		if (pthread_create(&threads[i], NULL, run_worker, job))
			abort();
	}
	run_worker(job);
	for (long i = 1; i < workers; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&job->start);
}

static void run_processes(struct job *job)
{
	for (long i = 0; i < job->workers; i++) {
		if (fork() == 0) {
			job->fire(job->count);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		continue;
}

static const struct kind {
	const char *name;
	void (*fire)(long count);
	void (*run)(struct job *job);
} KINDS[] = {
	{"events", fire_events, run_threads},   {"pairs", fire_pairs, run_threads},    {"wide", fire_wide, run_threads},
	{"keys", fire_keys, run_threads},       {"forks", fire_events, run_processes}, {"keyed", fire_keyed, run_threads},
	{"getppid", call_getppid, run_threads}, {"openat", call_openat, run_threads},
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static double run_job(const char *text)
{
	struct job job;
	char name[16];

	if (sscanf(text, "%15s %ld %ld", name, &job.count, &job.workers) != 3 || job.workers > MAX_WORKERS)
		abort();
	for (size_t i = 0; i < sizeof(KINDS) / sizeof(*KINDS); i++) {
		if (strcmp(name, KINDS[i].name) == 0) {
			double start = now();

			job.fire = KINDS[i].fire;
			KINDS[i].run(&job);
			return (now() - start) / job.count;
		}
	}
	abort();
}

int main(int argc, char **argv)
{
	const char *line;
	char text[128];

	if (argc == 4) {
		snprintf(text, sizeof(text), "%s %s %s", argv[1], argv[2], argv[3]);
		run_job(text);
		return 0;
	}
	while ((line = step()))
		printf("%.1f\n", run_job(line));
	return 0;
}
