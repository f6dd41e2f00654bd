/* Asks the file's own package note, which Fedora and Ubuntu write, and then dpkg's lists of files. */
#include "elf/package.h"

#include <ctype.h>
#include <glob.h>
#include <jansson.h>

#include "elf/elf_file.h"
#include "util/file.h"

#define PACKAGE_NOTE_TYPE 0xcafe1a7e

enum {
	MAX_LIST_BYTES = 16 << 20
};

/* The name comes from the traced side, and goes into a command that the user may paste. */
static size_t name_length(const char *name)
{
	size_t length = 0;

	while (isalnum((unsigned char)name[length]) || (length && name[length] && strchr("+-._", name[length])))
		length++;
	return length;
}

static bool advise_by_note(struct buffer *text, const struct object *object)
{
	const struct elf_note *note = elf_file_note(object->file, "FDO", PACKAGE_NOTE_TYPE, 0);
	json_t *package = note ? json_loadb(note->bytes, strnlen(note->bytes, note->size), 0, NULL) : NULL;
	const char *type, *name;
	bool is_rpm = package && !json_unpack(package, "{ssss}", "type", &type, "name", &name) && !strcmp(type, "rpm");

	if (is_rpm)
		buffer_format(text, "run dnf debuginfo-install %.*s", (int)name_length(name), name);
	json_decref(package);
	return is_rpm;
}

/* Where /lib is a link to /usr/lib, a package may list either. */
static bool lists(const char *list_path, const char *path)
{
	struct buffer list = {0}, line = {0};
	bool is_listed = false;

	file_read_and_close(file_open("%s", list_path), MAX_LIST_BYTES, &list);
	for (int i = 0; i < 2 && !is_listed; i++) {
		line.size = 0;
		buffer_format(&line, "\n%s\n", i && !strncmp(path, "/usr/", 5) ? path + 4 : path);
		is_listed = strstr(buffer_text(&list), buffer_text(&line));
	}
	buffer_free(&line);
	buffer_free(&list);
	return is_listed;
}

static bool advise_by_dpkg(struct buffer *text, const char *root, const char *path)
{
	struct buffer pattern = {0};
	glob_t found = {0};
	size_t i = 0;

	buffer_format(&pattern, "%s/var/lib/dpkg/info/*.list", root);
	glob(buffer_text(&pattern), GLOB_NOSORT, NULL, &found);
	while (i < found.gl_pathc && !lists(found.gl_pathv[i], path))
		i++;

	bool is_found = i < found.gl_pathc;

	if (is_found) {
		char *name = strrchr(found.gl_pathv[i], '/') + 1;

		*strrchr(name, '.') = '\0';
		name[name_length(name)] = '\0';
		if (!strcmp(name, "libc6"))
			buffer_add_string(text, "install libc6-dbg");
		else
			buffer_format(text, "install %s-dbgsym (or the -dbg package that takes its place)", name);
	}
	globfree(&found);
	buffer_free(&pattern);
	return is_found;
}

void package_add_debug_advice(struct buffer *text, const struct object *object)
{
	if (!advise_by_note(text, object) && !(object->root && advise_by_dpkg(text, object->root, object->path)) &&
	    !advise_by_dpkg(text, "", object->path))
		buffer_add_string(text, "install its debug file, or build it with -g and do not strip it");
}
