/* Keeps one object for each file, and remembers the files that have no probes. */
#include "elf/catalog.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "elf/notes.h"
#include "util/file.h"

enum {
	MAX_REJECTED = 50000
};

/* Not ctime, which also changes when a file is renamed or deleted. */
struct file_version {
	uint64_t device, inode;
	int64_t size, seconds, nanoseconds;
};

static struct file_version version_of(const struct stat *status)
{
	return (struct file_version){status->st_dev, status->st_ino, status->st_size, status->st_mtim.tv_sec,
	                             status->st_mtim.tv_nsec};
}

static struct file_version read_version(int descriptor)
{
	struct stat status = {0};

	fstat(descriptor, &status);
	return version_of(&status);
}

static bool is_on_overlay(int descriptor)
{
	struct statfs status;

	return !fstatfs(descriptor, &status) && status.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* Containers of one image each show a file under a device number of their own, while a uprobe goes on the one inode
 * beneath. As two objects it would be attached to twice, and each firing would count double. The overlay passes on the
 * inode's times and the low bits of its number. */
static bool is_same_beneath(int descriptor, const struct file_version *known, const struct object *object)
{
	struct stat ours, theirs;

	if (fstat(descriptor, &ours) || (uint32_t)ours.st_ino != (uint32_t)known->inode || ours.st_size != known->size ||
	    ours.st_mtim.tv_sec != known->seconds || ours.st_mtim.tv_nsec != known->nanoseconds)
		return false;
	return !fstat(object->descriptor, &theirs) && ours.st_ctim.tv_sec == theirs.st_ctim.tv_sec &&
	       ours.st_ctim.tv_nsec == theirs.st_ctim.tv_nsec &&
	       (is_on_overlay(descriptor) || is_on_overlay(object->descriptor));
}

static struct object *find_known(const struct catalog *catalog, int descriptor, const struct file_version *version)
{
	struct object *object = table_get(&catalog->objects, version, sizeof(*version));

	if (object)
		return object;
	table_each (entry, &catalog->objects) {
		const struct file_version *known = (const struct file_version *)entry->key;

		if (known->size == version->size && is_same_beneath(descriptor, known, entry->value))
			return entry->value;
	}
	return NULL;
}

struct object *catalog_adopt(struct catalog *catalog, int descriptor, const char *path, const char *root,
                             struct error *error)
{
	struct file_version version = read_version(descriptor);
	struct object *object = find_known(catalog, descriptor, &version);

	if (object) {
		close(descriptor);
		return object;
	}
	if (!file_may_keep(descriptor)) {
		close(descriptor);
		error_set(error, EMFILE, "cannot keep %s open: there are too many open files; raise the limit (ulimit -Hn)",
		          path);
		return NULL;
	}
	object = object_from_descriptor(descriptor, path, root, error);
	if (object)
		table_put(&catalog->objects, &version, sizeof(version))->value = object;
	return object;
}

struct object *catalog_open(struct catalog *catalog, const char *path, struct error *error)
{
	char real_path[PATH_MAX];
	int descriptor = object_open_file(path, real_path, error);

	return descriptor < 0 ? NULL : catalog_adopt(catalog, descriptor, real_path, NULL, error);
}

static bool is_elf(int descriptor)
{
	char magic[SELFMAG];

	return file_read_at(descriptor, 0, magic, SELFMAG) && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* A damaged file may have them. */
static bool may_have_probes(int descriptor)
{
	struct error ignored;
	struct elf_file *file = elf_file_new(descriptor, "", &ignored);
	bool has_probes = !file || notes_has_probes(file);

	elf_file_free(file);
	return has_probes;
}

bool catalog_recall(const struct catalog *catalog, const struct stat *status, bool wants_probes, struct object **object)
{
	struct file_version version = version_of(status);
	struct object *known = table_get(&catalog->objects, &version, sizeof(version));

	*object = known && (!wants_probes || known->sites.count || known->dead_sites.count) ? known : NULL;
	return known || (wants_probes && table_find(&catalog->rejected, &version, sizeof(version)));
}

struct object *catalog_consider(struct catalog *catalog, int descriptor, const char *path, const char *root,
                                const struct object_list *list)
{
	struct stat status = {0};
	struct object *object;
	struct error error;

	fstat(descriptor, &status);
	if (catalog_recall(catalog, &status, !list->takes_all, &object)) {
		close(descriptor);
		return object;
	}
	if (is_elf(descriptor) && (list->takes_all || may_have_probes(descriptor))) {
		object = catalog_adopt(catalog, descriptor, path, root, &error);
		if (!object && list->skipped)
			list->skipped(list->context, path, &error);
		return object;
	}
	close(descriptor);

	struct file_version version = version_of(&status);

	if (catalog->rejected.count >= MAX_REJECTED)
		table_free(&catalog->rejected, NULL);
	table_put(&catalog->rejected, &version, sizeof(version));
	return NULL;
}

void catalog_drop(struct catalog *catalog, struct object *object)
{
	table_each (entry, &catalog->objects) {
		if (entry->value == object)
			table_remove(&catalog->objects, entry);
	}
	object_free(object);
}

void catalog_free(struct catalog *catalog)
{
	table_each (entry, &catalog->objects)
		object_free(entry->value);
	table_free(&catalog->objects, NULL);
	table_free(&catalog->rejected, NULL);
}

void object_list_add(struct object_list *list, struct object *object)
{
	vector_each (listed, &list->objects) {
		if (*listed == object)
			return;
	}
	vector_push(&list->objects, object);
}
