/* libdebuginfod brings curl and TLS with it, so it is loaded only when a file is first wanted, as libdw does. */
#include "elf/debuginfod.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>

int debuginfod_fetch(const void *build_id, size_t size)
{
	static int (*find)(void *client, const unsigned char *build_id, int size, char **path);
	static void *client;
	const char *servers = getenv("DEBUGINFOD_URLS");

	/* A static program has no loader, and so no AT_BASE. */
	if (!servers || !*servers || !getauxval(AT_BASE))
		return -1;
	if (!client) {
		void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
		void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;

		find = library ? dlsym(library, "debuginfod_find_debuginfo") : NULL;
		client = begin && find ? begin() : NULL;
	}
	return client ? find(client, build_id, (int)size, NULL) : -1;
}
