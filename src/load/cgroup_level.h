/* How deep a cgroup lies in the hierarchy, which the kernel's filter needs and nothing in /proc or /sys shows. */
#pragma once

#include <stdint.h>

/* For the root, which gives 0, or one of the tracer's own ancestors. -1 if it cannot be told. */
int cgroup_level(uint64_t id);
