/* A pool of threads that close descriptors. */
#include "uprobe/async_close.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "util/clock.h"

enum {
	MAX_THREADS = 64,
	THREAD_STACK_SIZE = 256 * 1024,
	PROGRESS_SECONDS = 2,
	STALL_SECONDS = 60,
};

struct async_close {
	pthread_mutex_t lock;
	pthread_cond_t has_work, is_idle;
	VECTOR(int) queue;
	size_t open_count; /* queued, or being closed */
	VECTOR(pthread_t) threads;
	bool is_ending;
	const struct diagnostics *diagnostics;
};

static void *close_queued(void *argument)
{
	struct async_close *closer = argument;

	pthread_mutex_lock(&closer->lock);
	while (!closer->is_ending) {
		if (!closer->queue.count) {
			pthread_cond_wait(&closer->has_work, &closer->lock);
			continue;
		}
		int descriptor = closer->queue.items[--closer->queue.count];
		pthread_mutex_unlock(&closer->lock);
		close(descriptor);
		pthread_mutex_lock(&closer->lock);
		if (--closer->open_count == 0)
			pthread_cond_signal(&closer->is_idle);
	}
	pthread_mutex_unlock(&closer->lock);
	return NULL;
}

/* Signals stay with the main thread. */
static void add_thread(struct async_close *closer)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
	if (pthread_create(&thread, &attributes, close_queued, closer) == 0)
		vector_push(&closer->threads, thread);
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct async_close *async_close_new(const struct diagnostics *diagnostics)
{
	struct async_close *closer = memory_new(1, sizeof(*closer));
	pthread_condattr_t monotonic;

	closer->diagnostics = diagnostics;
	pthread_mutex_init(&closer->lock, NULL);
	pthread_cond_init(&closer->has_work, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&closer->is_idle, &monotonic);
	pthread_condattr_destroy(&monotonic);
	return closer;
}

void async_close_add(struct async_close *closer, struct links *links)
{
	pthread_mutex_lock(&closer->lock);
	vector_each (descriptor, &links->descriptors) {
		if (closer->threads.count <= closer->open_count && closer->threads.count < MAX_THREADS)
			add_thread(closer);
		if (!closer->threads.count) {
			close(*descriptor);
			continue;
		}
		vector_push(&closer->queue, *descriptor);
		closer->open_count++;
		pthread_cond_signal(&closer->has_work);
	}
	pthread_mutex_unlock(&closer->lock);
	vector_free(&links->descriptors);
}

static size_t count_open(struct async_close *closer)
{
	pthread_mutex_lock(&closer->lock);
	size_t count = closer->open_count;
	pthread_mutex_unlock(&closer->lock);
	return count;
}

bool async_close_is_idle(struct async_close *closer)
{
	return count_open(closer) == 0;
}

void async_close_wait_at_most(struct async_close *closer, uint64_t nanoseconds)
{
	struct timespec deadline = clock_timespec(clock_now() + nanoseconds);

	pthread_mutex_lock(&closer->lock);
	while (closer->open_count && pthread_cond_timedwait(&closer->is_idle, &closer->lock, &deadline) != ETIMEDOUT)
		continue;
	pthread_mutex_unlock(&closer->lock);
}

/* A few links all close at once, so they have no progress to show. They can still take seconds, while another tracer
 * detaches, and that is no reason for a run to print more than the last one did. */
void async_close_wait(struct async_close *closer)
{
	size_t total = count_open(closer);
	uint64_t seconds = total > MAX_THREADS ? PROGRESS_SECONDS : STALL_SECONDS;

	for (size_t left = total; left;) {
		async_close_wait_at_most(closer, seconds * NANOSECONDS_PER_SECOND);
		left = count_open(closer);
		if (left)
			diagnostics_notice(closer->diagnostics, "detaching: %zu of %zu done", total - left, total);
	}
}

void async_close_free(struct async_close *closer)
{
	if (!closer)
		return;
	async_close_wait(closer);
	pthread_mutex_lock(&closer->lock);
	closer->is_ending = true;
	pthread_cond_broadcast(&closer->has_work);
	pthread_mutex_unlock(&closer->lock);
	vector_each (thread, &closer->threads)
		pthread_join(*thread, NULL);
	pthread_cond_destroy(&closer->has_work);
	pthread_cond_destroy(&closer->is_idle);
	pthread_mutex_destroy(&closer->lock);
	vector_free(&closer->threads);
	vector_free(&closer->queue);
	free(closer);
}
