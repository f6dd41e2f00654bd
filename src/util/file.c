/* Opening, reading and writing files whose paths and contents come from anyone. */
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	CHUNK_SIZE = 16384
};

static int reopen_if_regular(int handle)
{
	struct stat status;
	char path[32];

	if (fstat(handle, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -ENOEXEC;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);

	/* Without O_NONBLOCK, open() would wait for whoever holds a lease (F_SETLEASE) on the file. */
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return descriptor < 0 ? -errno : descriptor;
}

int file_open(const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (length < 0 || (size_t)length >= sizeof(path))
		return -ENAMETOOLONG;

	/* Opening a device can have side effects. O_PATH does not open it, so the file's type can be checked first. */
	int handle = open(path, O_PATH | O_CLOEXEC);

	if (handle < 0)
		return -errno;

	int descriptor = reopen_if_regular(handle);

	close(handle);
	return descriptor;
}

bool file_read_at(int descriptor, uint64_t offset, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));

		if (count > 0)
			done += (size_t)count;
		else if (count == 0 || errno != EINTR)
			return false;
	}
	return true;
}

int file_read_all(int descriptor, size_t limit, struct buffer *contents)
{
	while (contents->size <= limit) {
		ssize_t count = read(descriptor, buffer_extend(contents, CHUNK_SIZE), CHUNK_SIZE);

		contents->size -= CHUNK_SIZE - (count > 0 ? (size_t)count : 0);
		if (count == 0)
			return 0;
		if (count < 0 && errno != EINTR)
			return -errno;
	}
	return -EFBIG;
}

int file_read_and_close(int descriptor, size_t limit, struct buffer *contents)
{
	if (descriptor < 0)
		return descriptor;

	int result = file_read_all(descriptor, limit, contents);

	close(descriptor);
	return result;
}

int file_write_all(int descriptor, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(descriptor, (const char *)bytes + done, size - done);

		if (count >= 0)
			done += (size_t)count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

bool file_trim_deleted(char *path)
{
	static const char mark[] = " (deleted)";
	size_t length = strlen(path);

	if (length < strlen(mark) || strcmp(path + length - strlen(mark), mark) != 0)
		return false;
	path[length - strlen(mark)] = '\0';
	return true;
}

void file_real_path(int descriptor, const char *fallback, char path[PATH_MAX])
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", descriptor);

	ssize_t length = readlink(link, path, PATH_MAX - 1);

	if (length <= 0) {
		snprintf(path, PATH_MAX, "%s", fallback);
		return;
	}
	path[length] = '\0';
	file_trim_deleted(path);
}

/* The kernel gives out the lowest free number. */
bool file_may_keep(int descriptor)
{
	enum {
		SPARE_DESCRIPTORS = 8
	};
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) < 0 || (rlim_t)descriptor + SPARE_DESCRIPTORS < limit.rlim_cur;
}

void file_raise_descriptor_limit(void)
{
	enum {
		PLENTY = 1 << 16
	};
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	/* Only CAP_SYS_RESOURCE may raise the hard limit. */
	if (limit.rlim_max < PLENTY && setrlimit(RLIMIT_NOFILE, &(struct rlimit){PLENTY, PLENTY}) == 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}
