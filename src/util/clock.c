/* The distance between our monotonic clock and the kernel's own. */
#include "util/clock.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The file tells of the namespace that children get, which is ours unless we are still in the first. */
static uint64_t read_namespace_offset(void)
{
	const ino_t first_namespace = 0xeffffffa;
	char line[128], *rest;
	struct stat status;

	if (stat("/proc/self/ns/time", &status) < 0 || status.st_ino == first_namespace)
		return 0;

	FILE *file = fopen("/proc/self/timens_offsets", "re");
	bool is_read = file && fgets(line, sizeof(line), file); /* "monotonic SECONDS NANOSECONDS" */

	if (file)
		fclose(file);
	if (!is_read)
		return 0;

	uint64_t seconds = (uint64_t)strtoll(line + strcspn(line, " "), &rest, 10);

	return seconds * NANOSECONDS_PER_SECOND + strtoull(rest, NULL, 10);
}

uint64_t clock_timestamp(void)
{
	static bool is_known;
	static uint64_t offset;

	if (!is_known)
		offset = read_namespace_offset();
	is_known = true;
	return clock_now() - offset;
}
