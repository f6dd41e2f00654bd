/* A read lease holds writers up, and a file's size and time give away those that it could not. */
#include "uprobe/overwrite_guard.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

struct file_stamp {
	int64_t size, seconds, nanoseconds;
};

struct guarded_file {
	struct object *object;
	struct file_stamp stamp;
	bool is_leased;
};

static struct file_stamp read_stamp(const struct object *object)
{
	struct stat status = {0};

	fstat(object->descriptor, &status);
	return (struct file_stamp){status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

static struct guarded_file *find_or_add(struct overwrite_guard *guard, struct object *object)
{
	uintptr_t key = (uintptr_t)object;
	struct table_entry *entry = table_put(&guard->files, &key, sizeof(key));

	if (!entry->value) {
		entry->value = memory_new(1, sizeof(struct guarded_file));
		*(struct guarded_file *)entry->value = (struct guarded_file){object, read_stamp(object), false};
	}
	return entry->value;
}

void overwrite_guard_watch(struct overwrite_guard *guard, struct object *object)
{
	find_or_add(guard, object);
}

/* The lease is polled. Its signal is one that is ignored by default. */
void overwrite_guard_lease(struct overwrite_guard *guard, struct object *object)
{
	struct guarded_file *file = find_or_add(guard, object);

	if (!file->is_leased)
		file->is_leased =
			fcntl(object->descriptor, F_SETSIG, SIGURG) == 0 && fcntl(object->descriptor, F_SETLEASE, F_RDLCK) == 0;
}

struct object *overwrite_guard_find(const struct overwrite_guard *guard)
{
	table_each (entry, &guard->files) {
		const struct guarded_file *file = entry->value;
		struct file_stamp now = read_stamp(file->object);

		if ((file->is_leased && fcntl(file->object->descriptor, F_GETLEASE) != F_RDLCK) ||
		    memcmp(&now, &file->stamp, sizeof(now)) != 0)
			return file->object;
	}
	return NULL;
}

void overwrite_guard_forget(struct overwrite_guard *guard, const struct object *object)
{
	uintptr_t key = (uintptr_t)object;
	struct table_entry *entry = table_find(&guard->files, &key, sizeof(key));

	if (!entry)
		return;
	fcntl(object->descriptor, F_SETLEASE, F_UNLCK);
	free(entry->value);
	table_remove(&guard->files, entry);
}

void overwrite_guard_free(struct overwrite_guard *guard)
{
	table_free(&guard->files, free);
}
