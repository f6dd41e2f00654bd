/* The kernel's news of code being mapped, and of forks, anywhere on the machine. It slows nobody down, and comes late.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

struct feed_file {
	uint32_t device_major, device_minor;
	uint64_t inode, generation;
};

struct feed_item {
	pid_t pid;
	const char *path; /* in that process's root; NULL when the news is that it has been forked */
	struct feed_file file;
};

typedef void feed_callback(void *context, const struct feed_item *item);

struct feed;

struct feed *feed_new(feed_callback *callback, void *context, struct error *error);
/* Takes NULL. */
void feed_free(struct feed *feed);
/* Hands over what has come. Returns false if some was lost. */
bool feed_read(struct feed *feed);
