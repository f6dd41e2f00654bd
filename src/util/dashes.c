/* Turns `__` into `-`. */
#include "util/dashes.h"

#include <stdbool.h>

char *dashes_put(const char *name, char *out, size_t size)
{
	size_t length = 0;

	for (; *name && length + 1 < size; name++) {
		bool is_pair = name[0] == '_' && name[1] == '_';

		out[length++] = (char)(is_pair ? '-' : *name);
		name += is_pair;
	}
	out[length] = '\0';
	return out;
}
