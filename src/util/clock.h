/* The monotonic clock: ours, for timers, and the kernel's, which D's `timestamp` reads. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NANOSECONDS_PER_MILLISECOND UINT64_C(1000000)
#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

/* In nanoseconds. Safe in a signal handler. */
static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

/* As D's `timestamp`. In a time namespace it differs from clock_now() by a constant. */
uint64_t clock_timestamp(void);

static inline struct timespec clock_timespec(uint64_t nanoseconds)
{
	return (struct timespec){(time_t)(nanoseconds / NANOSECONDS_PER_SECOND),
	                         (long)(nanoseconds % NANOSECONDS_PER_SECOND)};
}
