/* Making the ready file. */
#include "cli/ready.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/replace.h"

static int fail(const char *path, struct error *error)
{
	return error_from_errno(error, "cannot write the ready file %s", path);
}

int ready_prepare(const char *path, struct error *error)
{
	if (!path || replace_is_stream(path))
		return 0;
	char *copy = memory_string(path);
	bool is_possible = (!unlink(path) || errno == ENOENT) && !eaccess(dirname(copy), W_OK | X_OK);
	int result = is_possible ? 0 : fail(path, error);
	free(copy);
	return result;
}

int ready_announce(const char *path, struct error *error)
{
	char line[16];
	int length = snprintf(line, sizeof(line), "%d\n", getpid());

	return path && replace_file(path, line, (size_t)length) ? fail(path, error) : 0;
}
