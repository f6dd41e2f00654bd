/* Wraps map calls in SCHED_FIFO. */
#include "load/map_access.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sched.h>

/* Returns the policy to go back to, or -1. */
static int raise_priority(void)
{
	int policy = sched_getscheduler(0);
	bool is_ordinary = policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE;

	return is_ordinary && sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) == 0 ? policy : -1;
}

static int restore_priority(int policy, int result)
{
	if (policy >= 0)
		sched_setscheduler(0, policy, &(struct sched_param){0});
	if (result < 0)
		errno = -result;
	return result;
}

int map_lookup(int map, const void *key, void *value)
{
	int policy = raise_priority();

	return restore_priority(policy, bpf_map_lookup_elem(map, key, value));
}

int map_update(int map, const void *key, const void *value)
{
	int policy = raise_priority();

	return restore_priority(policy, bpf_map_update_elem(map, key, value, BPF_ANY));
}

int map_delete(int map, const void *key)
{
	int policy = raise_priority();

	return restore_priority(policy, bpf_map_delete_elem(map, key));
}

int map_delete_batch(int map, const void *keys, uint32_t count)
{
	int policy = raise_priority();

	return restore_priority(policy, bpf_map_delete_batch(map, keys, &count, NULL));
}

int map_lookup_batch(int map, uint32_t *position, void *keys, void *values, uint32_t *count)
{
	int policy = raise_priority();

	return restore_priority(policy, bpf_map_lookup_batch(map, position, position, keys, values, count, NULL));
}
