/* Borrows the C++ library's demangler. It is loaded at the first mangled name, so other runs do not pay for it. */
#include "stacks/demangle.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The demangler keeps arrays as long as the name on its stack. */
enum {
	MAX_MANGLED = 4096
};

static void load(struct demangler *demangler)
{
	demangler->has_looked = true;
	demangler->library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
	if (demangler->library)
		demangler->demangle = (__typeof__(demangler->demangle))dlsym(demangler->library, "__cxa_demangle");
}

const char *demangler_name(struct demangler *demangler, const char *name)
{
	if (strncmp(name, "_Z", 2) != 0 || strlen(name) > MAX_MANGLED)
		return name;
	if (!demangler->has_looked)
		load(demangler);
	if (!demangler->demangle)
		return name;

	size_t count = demangler->names.count;
	struct table_entry *entry = table_put(&demangler->names, name, strcspn(name, "@"));

	if (demangler->names.count > count)
		entry->value = demangler->demangle(entry->key, NULL, NULL, NULL);
	return entry->value ? entry->value : name;
}

void demangler_free(struct demangler *demangler)
{
	table_free(&demangler->names, free);
	if (demangler->library)
		dlclose(demangler->library);
}
