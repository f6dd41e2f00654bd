/* Writing a draft, and renaming it. The path is often in /tmp while we are root, so no link there is followed to a
 * regular file. */
#include "util/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/memory.h"

bool replace_is_stream(const char *path)
{
	struct stat status;

	if (!fnmatch("/dev/std*", path, FNM_PATHNAME) || !fnmatch("/dev/fd/*", path, FNM_PATHNAME))
		return true;
	return !stat(path, &status) && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

static int write_and_close(int descriptor, const char *bytes, size_t size)
{
	int result = descriptor < 0 ? -errno : 0;

	while (size && !result) {
		ssize_t count = write(descriptor, bytes, size);

		if (count < 0) {
			result = errno == EINTR ? 0 : -errno;
			continue;
		}
		bytes += count;
		size -= (size_t)count;
	}
	return descriptor >= 0 && close(descriptor) && !result ? -errno : result;
}

int replace_file(const char *path, const void *bytes, size_t size)
{
	int result;

	if (replace_is_stream(path)) {
		result = write_and_close(open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC), bytes, size);
	} else {
		char *draft = memory_format("%s.%d.tmp", path, getpid());

		result = write_and_close(open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), bytes, size);
		if (!result && rename(draft, path))
			result = -errno;
		if (result)
			unlink(draft);
		free(draft);
	}
	errno = -result;
	return result;
}
