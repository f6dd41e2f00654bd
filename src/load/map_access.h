/* The bpf() calls on hash maps that the tracer makes while it traces.
 *
 * During such a call the kernel runs no sample's and no classic tracepoint's program on that CPU (bpf_prog_active),
 * and that lasts while the caller is preempted. So these run at a real-time priority, if the tracer may have one. They
 * return as libbpf's functions do. */
#pragma once

#include <stdint.h>

int map_lookup(int map, const void *key, void *value);
int map_update(int map, const void *key, const void *value);
int map_delete(int map, const void *key);
int map_delete_batch(int map, const void *keys, uint32_t count);
/* `position` starts at 0. `count` is the room, and then how many were read. */
int map_lookup_batch(int map, uint32_t *position, void *keys, void *values, uint32_t *count);
