/* Reading to the end, within a limit. */
#include "util/file.h"

#include <errno.h>
#include <unistd.h>

enum { CHUNK_SIZE = 16384 };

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
