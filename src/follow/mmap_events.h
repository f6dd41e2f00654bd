/* The kernel's PERF_RECORD_MMAP2 and PERF_RECORD_FORK for the whole machine: which process has mapped which file as
 * code, and which has been forked. They slow nobody down, and come late. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

struct mapped_file {
	uint32_t device_major, device_minor;
	uint64_t inode, generation;
};

struct mmap_event {
	pid_t pid;
	const char *path; /* in that process's root; NULL if it has been forked */
	struct mapped_file file;
};

typedef void mmap_event_callback(void *context, const struct mmap_event *event);

struct mmap_events;

struct mmap_events *mmap_events_new(struct error *error);
/* Takes NULL. */
void mmap_events_free(struct mmap_events *events);
/* Hands over what has come. Returns false if some was lost. */
bool mmap_events_read(struct mmap_events *events, mmap_event_callback *callback, void *context);
