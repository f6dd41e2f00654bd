/* A read lease holds writers up, and the file's times give away those that it could not. */
#include "uprobe/overwrite_guard.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

struct rewrite_version rewrite_version(const struct object *object)
{
	struct stat status = {0};

	fstat(object->descriptor, &status);
	return (struct rewrite_version){status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

bool rewrite_guard(const struct object *object)
{
	/* The lease is polled. Its signal is one that is ignored by default. */
	return fcntl(object->descriptor, F_SETSIG, SIGURG) == 0 && fcntl(object->descriptor, F_SETLEASE, F_RDLCK) == 0;
}

bool rewrite_is_guarded(const struct object *object)
{
	return fcntl(object->descriptor, F_GETLEASE) == F_RDLCK;
}

void rewrite_allow(const struct object *object)
{
	fcntl(object->descriptor, F_SETLEASE, F_UNLCK);
}

bool rewrite_has_happened(const struct object *object, const struct rewrite_version *version)
{
	struct rewrite_version now = rewrite_version(object);

	return memcmp(&now, version, sizeof(now)) != 0;
}
