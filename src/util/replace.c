/* Writing a temporary file, and renaming it into place. The path is often in /tmp while we are root, so a symbolic link
 * there is replaced, and never followed to a regular file. */
#include "util/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"

bool replace_is_stream(const char *path)
{
	struct stat status;

	if (!fnmatch("/dev/std*", path, FNM_PATHNAME) || !fnmatch("/dev/fd/*", path, FNM_PATHNAME))
		return true;
	return !stat(path, &status) && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

/* The name cannot be guessed, and does not end as `path` does, so that a reader of *.prom passes it over. */
static int create_beside(const char *path, char **name)
{
	unsigned long long suffix = 0;

	if (getrandom(&suffix, sizeof(suffix), GRND_INSECURE) < 0)
		suffix = (unsigned long long)getpid();
	*name = memory_format("%s.%llx.tmp", path, suffix);
	return open(*name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static int write_and_close(int descriptor, const void *bytes, size_t size)
{
	if (descriptor < 0)
		return -errno;

	int result = file_write_all(descriptor, bytes, size);

	return close(descriptor) && !result ? -errno : result;
}

static int write_and_rename(const char *path, const void *bytes, size_t size)
{
	char *name;
	struct stat old;
	int descriptor = create_beside(path, &name);
	int result = 0;

	/* The reader may be another user, who could read the old file whatever our umask is. */
	if (descriptor >= 0 && !lstat(path, &old) && S_ISREG(old.st_mode) && fchmod(descriptor, old.st_mode & 0666)) {
		result = -errno;
		close(descriptor);
	} else {
		result = write_and_close(descriptor, bytes, size);
	}
	if (!result && rename(name, path))
		result = -errno;
	if (result && descriptor >= 0)
		unlink(name);
	free(name);
	return result;
}

int replace_file(const char *path, const void *bytes, size_t size)
{
	int result = replace_is_stream(path)
	                 ? write_and_close(open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC), bytes, size)
	                 : write_and_rename(path, bytes, size);

	errno = -result;
	return result;
}

int replace_check(const char *path, struct error *error)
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
