/* Learns of writers from leases, from inotify, and else from a file's size and time. */
#include "uprobe/overwrite_guard.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "abi/watch.h"

struct file_stamp {
	int64_t size, seconds, nanoseconds;
};

struct guarded_file {
	struct object *object;
	struct file_stamp stamp;
	int watch; /* inotify's, or 0 */
	bool is_leased, is_written;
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
		*(struct guarded_file *)entry->value = (struct guarded_file){.object = object, .stamp = read_stamp(object)};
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

static sigset_t overwrite_signal(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, ABI_OVERWRITE_SIGNAL);
	return signals;
}

/* The kernel sends the signal from within the writer's system call. */
static int open_inotify(void)
{
	int inotify = inotify_init1(IN_CLOEXEC);
	sigset_t signals = overwrite_signal();

	if (inotify < 0)
		return 0;
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	fcntl(inotify, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()});
	fcntl(inotify, F_SETSIG, ABI_OVERWRITE_SIGNAL);
	fcntl(inotify, F_SETFL, O_ASYNC | O_NONBLOCK);
	return inotify;
}

/* A write through a shared mapping shows only at the close, and in the file's time. */
bool overwrite_guard_signal(struct overwrite_guard *guard, struct object *object)
{
	struct guarded_file *file = find_or_add(guard, object);

	if (!guard->inotify)
		guard->inotify = open_inotify();
	if (guard->inotify && file->watch <= 0)
		file->watch = inotify_add_watch(guard->inotify, object->attach_path, IN_MODIFY | IN_CLOSE_WRITE);
	return file->watch > 0;
}

bool overwrite_guard_is_signalled(const struct overwrite_guard *guard)
{
	sigset_t pending;

	return guard->inotify && sigpending(&pending) == 0 && sigismember(&pending, ABI_OVERWRITE_SIGNAL);
}

/* The signal goes first: an event that repeats the last one in the queue sends none. */
void overwrite_guard_collect(struct overwrite_guard *guard)
{
	sigset_t signals = overwrite_signal();
	struct inotify_event event; /* has no name, since only files are watched */

	sigtimedwait(&signals, NULL, &(struct timespec){0});
	while (read(guard->inotify, &event, sizeof(event)) == sizeof(event)) {
		table_each (entry, &guard->files) {
			struct guarded_file *file = entry->value;

			file->is_written |= file->watch == event.wd && (event.mask & IN_MODIFY);
		}
	}
}

struct object *overwrite_guard_find(const struct overwrite_guard *guard)
{
	table_each (entry, &guard->files) {
		const struct guarded_file *file = entry->value;
		struct file_stamp now = read_stamp(file->object);

		if (file->is_written || (file->is_leased && fcntl(file->object->descriptor, F_GETLEASE) != F_RDLCK) ||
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
	if (((struct guarded_file *)entry->value)->watch > 0)
		inotify_rm_watch(guard->inotify, ((struct guarded_file *)entry->value)->watch);
	free(entry->value);
	table_remove(&guard->files, entry);
}

void overwrite_guard_detach(struct overwrite_guard *guard, struct links *links)
{
	if (guard->inotify)
		vector_push(&links->descriptors, guard->inotify);
	guard->inotify = 0;
}

void overwrite_guard_free(struct overwrite_guard *guard)
{
	if (guard->inotify)
		close(guard->inotify);
	table_free(&guard->files, free);
}
