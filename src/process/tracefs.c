/* Opens tracefs, and parses its lines of the form "field:TYPE NAME; offset:N; size:N;". */
#include "process/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "util/file.h"

enum {
	LARGEST_FILE = 64 << 20
};

/* Where tracefs is not mounted, root gets a mount that is attached nowhere, and goes with its descriptor. */
static int open_tracefs(void)
{
	if (access("/sys/kernel/tracing/events", X_OK) == 0)
		return open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);

	int context = fsopen("tracefs", FSOPEN_CLOEXEC);

	if (context < 0)
		return -1;

	int root = fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) ? -1 : fsmount(context, FSMOUNT_CLOEXEC, 0);

	close(context);
	return root;
}

int tracefs_read(struct buffer *text, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	int root = open_tracefs();

	if (root < 0)
		return -errno;
	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	int result = file_read_and_close(file_open("/proc/self/fd/%d/%s", root, path), LARGEST_FILE, text);

	close(root);
	return result;
}

bool tracefs_next_field(const char **text, struct tracefs_field *field)
{
	while ((*text = strstr(*text, "\tfield:"))) {
		const char *start = *text + strlen("\tfield:"), *end = strchrnul(start, ';');
		const char *name = memrchr(start, ' ', (size_t)(end - start));
		const char *offset = strstr(end, "offset:"), *size = strstr(end, "size:");

		*text = end;
		if (!name || !offset || !size || strncmp(name, " common_", strlen(" common_")) == 0)
			continue;
		snprintf(field->type, sizeof(field->type), "%.*s", (int)(name - start), start);
		snprintf(field->name, sizeof(field->name), "%.*s", (int)(end - name - 1), name + 1);
		field->offset = (unsigned)strtoul(offset + strlen("offset:"), NULL, 10);
		field->size = (unsigned)strtoul(size + strlen("size:"), NULL, 10);
		return true;
	}
	return false;
}
