/* The values of --format, for every mode. */
#pragma once

#include "output/output.h"
#include "tasks/tasks.h"

struct format_choice {
	const char *name;
	const char *summary;                  /* one line, for --help */
	const char *suffixes;                 /* of the files that it usually writes, with a space after each */
	const struct output_methods *methods; /* for a run, --replay and --diff; or NULL */
	task_writer *write_tasks;             /* for --tasks; or NULL */
};

enum format_use {
	FORMAT_FOR_RUN,
	FORMAT_FOR_DIFF,
	FORMAT_FOR_TASKS,
};

/* NULL names the default, text. Fails with -EINVAL, and lists the formats that have this use. */
const struct format_choice *formats_find(const char *name, enum format_use use, struct error *error);
/* NULL after the last one. */
const struct format_choice *formats_at(size_t index);
/* The format that a file's name suggests, where `chosen` does not suit that name; else NULL. */
const struct format_choice *formats_suggest(const char *path, const struct format_choice *chosen, enum format_use use);
