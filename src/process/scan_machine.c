/* Searches the machine for files with probes. */
#include "process/scan_machine.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "process/process.h"
#include "util/file.h"

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"

enum {
	MAX_CACHE_SIZE = 64 << 20
};

/* The layout of /etc/ld.so.cache. Strings are offsets from the header. */
struct cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t entry_count;
	uint32_t unused[6];
};

struct cache_entry {
	uint32_t flags, name, path;
	uint32_t unused[3];
};

static void consider(struct catalog *catalog, int descriptor, const char *name, struct object_list *list)
{
	char path[PATH_MAX];

	list->unreadable_count += descriptor == -EACCES;
	if (descriptor < 0)
		return;
	file_real_path(descriptor, name, path);

	struct object *object = catalog_consider(catalog, descriptor, path, NULL, list);

	if (object && object->is_native)
		object_list_add(list, object);
}

static void search_processes(struct catalog *catalog, struct object_list *list)
{
	struct pid_list processes = {0};
	struct error error;

	process_list_all(&processes);
	vector_each (pid, &processes.pids) {
		if (*pid != getpid() && process_find_objects(catalog, *pid, list, &error) == -EACCES)
			list->unreadable_count++;
	}
	vector_free(&processes.pids);
}

static void search_folder(struct catalog *catalog, const char *path, struct object_list *list)
{
	DIR *folder = opendir(path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_type != DT_DIR)
			consider(catalog, file_open("%s/%s", path, entry->d_name), entry->d_name, list);
	}
	closedir(folder);
}

static void search_path(struct catalog *catalog, struct object_list *list)
{
	const char *variable = getenv("PATH");
	char *folders = memory_string(variable ? variable : DEFAULT_PATH);
	struct table searched = {0};

	for (char *rest = folders; rest;) {
		char path[PATH_MAX];

		/* /bin is usually /usr/bin. */
		if (realpath(strsep(&rest, ":"), path))
			table_put(&searched, path, strlen(path));
	}
	table_each (folder, &searched)
		search_folder(catalog, folder->key, list);
	table_free(&searched, NULL);
	free(folders);
}

/* Before glibc 2.32, a table in an older format comes first. */
static void search_cache_entries(struct catalog *catalog, struct buffer *cache, struct object_list *list)
{
	const char *text = buffer_text(cache);
	const char *start = memmem(text, cache->size, CACHE_MAGIC, strlen(CACHE_MAGIC));
	size_t size = start ? cache->size - (size_t)(start - text) : 0;
	struct cache_header header;
	struct cache_entry entry;

	if (size < sizeof(header))
		return;
	memcpy(&header, start, sizeof(header));
	for (size_t i = 0; i < header.entry_count && sizeof(header) + (i + 1) * sizeof(entry) <= size; i++) {
		memcpy(&entry, start + sizeof(header) + i * sizeof(entry), sizeof(entry));
		if (entry.path < size)
			consider(catalog, file_open("%s", start + entry.path), start + entry.path, list);
	}
}

static void search_loader_cache(struct catalog *catalog, struct object_list *list)
{
	struct buffer cache = {0};

	if (!file_read_and_close(file_open("/etc/ld.so.cache"), MAX_CACHE_SIZE, &cache))
		search_cache_entries(catalog, &cache, list);
	buffer_free(&cache);
}

void scan_machine(struct catalog *catalog, struct object_list *list)
{
	search_processes(catalog, list);
	search_path(catalog, list);
	search_loader_cache(catalog, list);
}
