/* Writing output in large pieces, and remembering why that failed. */
#include "output/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	SPILL_SIZE = 128 * 1024
};

/* Creates a file beside `path`, under a name that cannot be guessed and does not end as `path` does. */
static int create_beside(const char *path, char **name)
{
	unsigned long long suffix = (unsigned long long)getpid();

	if (getrandom(&suffix, sizeof(suffix), GRND_NONBLOCK) < 0)
		suffix = (unsigned long long)getpid();
	*name = memory_format("%s.%llx.tmp", path, suffix);
	return open(*name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static int check_replaceable(const char *path, struct error *error)
{
	struct stat status;
	char *name;
	int result = 0;

	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(error, EINVAL, "cannot replace %s: it is not a regular file; give -o the name of one", path);

	int descriptor = create_beside(path, &name);

	if (descriptor < 0) {
		result = error_from_errno(error, "cannot create a file beside %s", path);
	} else {
		close(descriptor);
		unlink(name);
	}
	free(name);
	return result;
}

int sink_open(struct sink *sink, const char *path, enum sink_mode mode, struct error *error)
{
	int descriptor = path ? -1 : STDOUT_FILENO;

	if (path && mode == SINK_REPLACE) {
		if (check_replaceable(path, error) < 0)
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

/* Returns 0 or an errno. */
static int write_all(int descriptor, const struct buffer *buffer)
{
	for (size_t at = 0; at < buffer->size;) {
		ssize_t written = write(descriptor, buffer->bytes + at, buffer->size - at);

		if (written >= 0)
			at += (size_t)written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

static int replace_file(const char *path, const struct buffer *contents)
{
	char *name;
	int descriptor = create_beside(path, &name);
	int failure = descriptor < 0 ? errno : write_all(descriptor, contents);

	if (descriptor >= 0) {
		struct stat old;

		/* The reader may be another user, who was given the old file whatever our umask is. */
		if (stat(path, &old) == 0 && fchmod(descriptor, old.st_mode & 0666) < 0 && !failure)
			failure = errno;
		if (close(descriptor) < 0 && !failure)
			failure = errno;
		if (!failure && rename(name, path) < 0)
			failure = errno;
		if (failure)
			unlink(name);
	}
	free(name);
	return failure;
}

void sink_flush(struct sink *sink)
{
	if (sink->pending.size && !sink->failure)
		sink->failure = sink->path && sink->mode == SINK_REPLACE ? replace_file(sink->path, &sink->pending)
		                                                         : write_all(sink->descriptor, &sink->pending);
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
