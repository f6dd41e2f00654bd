/* Writing output in large pieces, and remembering why that failed. */
#include "output/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/file.h"
#include "util/replace.h"

enum {
	SPILL_SIZE = 128 * 1024
};

int sink_open(struct sink *sink, const char *path, enum sink_mode mode, struct error *error)
{
	int descriptor = path ? -1 : STDOUT_FILENO;

	if (path && mode == SINK_REPLACE) {
		if (replace_check(path, error) < 0)
			return -error->code;
	} else if (path) {
		descriptor =
			open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | (mode == SINK_APPEND ? O_APPEND : O_TRUNC), 0666);
		if (descriptor < 0)
			return error_from_errno(error, "cannot open %s for output", path);
	}
	*sink = (struct sink){
		.path = path ? memory_string(path) : NULL,
		.mode = mode,
		.descriptor = descriptor,
		.is_terminal = isatty(descriptor),
	};
	return 0;
}

void sink_flush(struct sink *sink)
{
	const struct buffer *pending = &sink->pending;

	if (pending->size && !sink->failure)
		sink->failure = sink->path && sink->mode == SINK_REPLACE
		                    ? -replace_file(sink->path, pending->bytes, pending->size)
		                    : -file_write_all(sink->descriptor, pending->bytes, pending->size);
	sink->pending.size = 0;
}

void sink_spill(struct sink *sink)
{
	if (sink->pending.size >= SPILL_SIZE && sink->mode != SINK_REPLACE)
		sink_flush(sink);
}

bool sink_empty(struct sink *sink)
{
	sink_flush(sink);
	return ftruncate(sink->descriptor, 0) == 0 && lseek(sink->descriptor, 0, SEEK_SET) == 0;
}

void sink_close(struct sink *sink)
{
	sink_flush(sink);
	if (sink->path && sink->descriptor >= 0 && close(sink->descriptor) < 0 && !sink->failure)
		sink->failure = errno;
	sink->descriptor = -1;
}

int sink_check(const struct sink *sink, struct error *error)
{
	if (!sink->failure)
		return 0;
	return error_set(error, sink->failure, "cannot write to %s: %s", sink->path ? sink->path : "standard output",
	                 strerror(sink->failure));
}

void sink_free(struct sink *sink)
{
	sink_close(sink);
	buffer_free(&sink->pending);
	free(sink->path);
}
