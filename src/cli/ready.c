/* Making the ready file. It is often in /tmp while we are root, so no link is followed to a regular file. */
#include "cli/ready.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stream(const char *path)
{
	struct stat status;

	return !stat(path, &status) && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

static int fail(const char *path, struct error *error)
{
	return error_from_errno(error, "cannot write the ready file %s", path);
}

int ready_prepare(const char *path, struct error *error)
{
	if (!path || is_stream(path))
		return 0;
	char *copy = memory_string(path);
	bool is_possible = (!unlink(path) || errno == ENOENT) && !eaccess(dirname(copy), W_OK | X_OK);
	int result = is_possible ? 0 : fail(path, error);
	free(copy);
	return result;
}

static bool write_pid(int descriptor)
{
	if (descriptor < 0)
		return false;
	bool is_written = dprintf(descriptor, "%d\n", getpid()) > 0;
	return !close(descriptor) && is_written;
}

int ready_announce(const char *path, struct error *error)
{
	if (!path)
		return 0;
	if (is_stream(path))
		return write_pid(open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC)) ? 0 : fail(path, error);

	char *draft = memory_format("%s.%d", path, getpid());
	int result = 0;
	if (!write_pid(open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)) || rename(draft, path)) {
		result = fail(path, error);
		unlink(draft);
	}
	free(draft);
	return result;
}
