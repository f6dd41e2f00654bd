/* Reads a process's mappings from /proc, and opens the very files behind them. */
#include "process/process.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "abi/unwind.h"
#include "elf/elf_file.h"
#include "util/file.h"

#define MAPPED_FILE_PATH "/proc/%d/map_files/%" PRIx64 "-%" PRIx64

enum {
	MAX_PROC_FILE = 256 << 20,
	PROC_PATH_SIZE = 64,
};

int process_read_file(pid_t pid, const char *name, struct buffer *contents)
{
	return file_read_and_close(file_open("/proc/%d/%s", pid, name), MAX_PROC_FILE, contents);
}

void process_read_stat(pid_t pid, int first_field, uint64_t *values, size_t count)
{
	struct buffer text = {0};

	process_read_file(pid, "stat", &text);

	/* The second field is the name, which can hold anything. */
	char *at = strrchr(buffer_text(&text), ')');

	for (int field = 2; at && field < first_field; field++)
		at = strchr(at + 1, ' ');
	for (size_t i = 0; i < count; i++)
		values[i] = at ? strtoull(at, &at, 10) : 0;
	buffer_free(&text);
}

/* Appends the numbers that name a folder's entries. */
static void list_numbers(const char *path, struct pid_list *list)
{
	DIR *folder = opendir(path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		char *end;
		long number = strtol(entry->d_name, &end, 10);

		if (!*end)
			vector_push(&list->pids, (pid_t)number);
	}
	closedir(folder);
}

static void list_numbers_of(pid_t pid, const char *name, struct pid_list *list)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	list_numbers(path, list);
}

uint32_t process_layout(pid_t pid)
{
	const int start_code_field = 26; /* the end of the code and the start of the stack follow */
	uint64_t values[3];

	process_read_stat(pid, start_code_field, values, ARRAY_SIZE(values));
	return abi_layout(values[0], values[1], values[2]);
}

bool pid_list_has(const struct pid_list *list, pid_t pid)
{
	vector_each (listed, &list->pids)
		if (*listed == pid)
			return true;
	return false;
}

void process_list_all(struct pid_list *list)
{
	list_numbers("/proc", list);
}

/* Takes a number and the one character after it. */
static uint64_t take_number(char **at, int base)
{
	uint64_t number = strtoull(*at, at, base);

	*at += **at != '\0';
	return number;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static void add_mapping(struct mappings *mappings, char *at)
{
	struct mapping mapping = {0};

	mapping.start = take_number(&at, 16);
	mapping.end = take_number(&at, 16);
	if (strcspn(at, " ") != 4)
		return;
	mapping.is_writable = at[1] == 'w';
	mapping.is_executable = at[2] == 'x';
	at += 4;
	mapping.offset = take_number(&at, 16);

	unsigned major_number = (unsigned)take_number(&at, 16);

	mapping.device = makedev(major_number, (unsigned)take_number(&at, 16));
	mapping.inode = take_number(&at, 10);
	at += strspn(at, " ");
	mapping.is_deleted = file_trim_deleted(at);
	mapping.path = arena_string(&mappings->arena, at);
	vector_push(&mappings->items, mapping);
}

static int read_thread_mappings(pid_t thread, struct mappings *mappings)
{
	struct buffer text = {0};
	int result = process_read_file(thread, "maps", &text);

	mappings->thread = thread;
	buffer_add_char(&text, '\0');
	for (char *rest = text.bytes; !result && rest;)
		add_mapping(mappings, strsep(&rest, "\n"));
	buffer_free(&text);
	return result;
}

static int explain(pid_t pid, int code, struct error *error)
{
	if (code == ENOENT || code == ESRCH)
		return error_set(error, ESRCH, "there is no process with pid %d", pid);
	if (code == EACCES || code == EPERM)
		return error_set(error, EACCES,
		                 "no permission to inspect pid %d: run as root, as its owner, or with CAP_SYS_PTRACE", pid);
	return error_set(error, code, "cannot inspect pid %d: %s", pid, strerror(code));
}

void process_list_threads(pid_t pid, struct pid_list *list)
{
	list_numbers_of(pid, "task", list);
}

int process_read_mappings(pid_t pid, struct mappings *mappings, struct error *error)
{
	struct pid_list threads = {0};

	*mappings = (struct mappings){0};

	int result = read_thread_mappings(pid, mappings);

	if (result)
		return explain(pid, -result, error);
	/* A main thread that has exited shows no memory, while the others run on. */
	if (!mappings->items.count)
		process_list_threads(pid, &threads);
	vector_each (thread, &threads.pids) {
		if (*thread != pid && !mappings->items.count)
			read_thread_mappings(*thread, mappings);
	}
	vector_free(&threads.pids);
	return 0;
}

void mappings_free(struct mappings *mappings)
{
	vector_free(&mappings->items);
	arena_free(&mappings->arena);
}

/* On overlayfs and btrfs, fstat and /proc number a file differently. So map it here too, and ask /proc about both. */
static bool maps_alike(int descriptor, const struct mapping *mapping)
{
	void *address = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, descriptor, 0);
	struct mappings own = {0};
	bool is_alike = false;

	if (address == MAP_FAILED)
		return false;
	read_thread_mappings(getpid(), &own);
	vector_each (candidate, &own.items) {
		if (candidate->start == (uintptr_t)address)
			is_alike = candidate->device == mapping->device && candidate->inode == mapping->inode;
	}
	mappings_free(&own);
	munmap(address, 1);
	return is_alike;
}

/* Passes the descriptor on if it is the mapped file, and not another that has taken its name. */
static int keep_if_mapped(int descriptor, const struct mapping *mapping)
{
	struct stat status;

	if (descriptor < 0)
		return descriptor;
	if ((!fstat(descriptor, &status) && status.st_dev == mapping->device && status.st_ino == mapping->inode) ||
	    maps_alike(descriptor, mapping))
		return descriptor;
	close(descriptor);
	return -ESTALE;
}

/* A memfd has no path, but the process usually keeps it open. */
static int open_held_file(pid_t thread, const struct mapping *mapping)
{
	struct pid_list numbers = {0};
	int descriptor = -EPERM;

	list_numbers_of(thread, "fd", &numbers);
	vector_each (number, &numbers.pids) {
		char path[PROC_PATH_SIZE];
		struct stat status;

		snprintf(path, sizeof(path), "/proc/%d/fd/%d", thread, *number);
		if (descriptor < 0 && !stat(path, &status) && status.st_ino == mapping->inode)
			descriptor = keep_if_mapped(file_open("%s", path), mapping);
	}
	vector_free(&numbers.pids);
	return descriptor;
}

int process_open_mapping(const struct mappings *mappings, const struct mapping *mapping)
{
	pid_t thread = mappings->thread;
	int descriptor = file_open(MAPPED_FILE_PATH, thread, mapping->start, mapping->end);
	int refusal = descriptor;

	/* map_files needs CAP_CHECKPOINT_RESTORE, and loses the entry as soon as the mapping is split. */
	if (descriptor >= 0 || descriptor == -ENOEXEC)
		return descriptor;
	if (!mapping->is_deleted) {
		descriptor = keep_if_mapped(file_open("/proc/%d/root%s", thread, mapping->path), mapping);
		/* A process in a chroot shows paths as they are from our root. */
		if (descriptor < 0)
			descriptor = keep_if_mapped(file_open("%s", mapping->path), mapping);
	}
	if (descriptor < 0)
		descriptor = keep_if_mapped(file_open("/proc/%d/exe", thread), mapping);
	if (descriptor < 0 && mapping->is_deleted)
		descriptor = open_held_file(thread, mapping);
	return descriptor < 0 ? refusal : descriptor;
}

static const char *root_of(pid_t thread, char root[PROC_PATH_SIZE])
{
	snprintf(root, PROC_PATH_SIZE, "/proc/%d/root", thread);
	return root;
}

/* All of a process's files are looked at whenever it loads one more, and opening them again would cost most of that. */
static bool recall(const struct catalog *catalog, const struct mappings *mappings, const struct mapping *mapping,
                   bool wants_probes, struct object **object)
{
	char path[PROC_PATH_SIZE];
	struct stat status;

	snprintf(path, sizeof(path), MAPPED_FILE_PATH, mappings->thread, mapping->start, mapping->end);
	return !stat(path, &status) && catalog_recall(catalog, &status, wants_probes, object);
}

struct object *process_mapped_object(struct catalog *catalog, const struct mappings *mappings,
                                     const struct mapping *mapping, struct error *error)
{
	char root[PROC_PATH_SIZE];
	struct object *object;

	if (recall(catalog, mappings, mapping, false, &object))
		return object;

	int descriptor = process_open_mapping(mappings, mapping);

	if (descriptor >= 0)
		return catalog_adopt(catalog, descriptor, mapping->path, root_of(mappings->thread, root), error);
	error_set(error, -descriptor, "cannot open %s as pid %d maps it: %s", mapping->path, mappings->thread,
	          strerror(-descriptor));
	return NULL;
}

static struct object *find_listed(struct catalog *catalog, const struct mappings *mappings,
                                  const struct mapping *mapping, struct object_list *list)
{
	char root[PROC_PATH_SIZE];
	struct object *object;
	struct error error;

	if (recall(catalog, mappings, mapping, !list->takes_all, &object))
		return object;

	int descriptor = process_open_mapping(mappings, mapping);

	if (descriptor >= 0)
		return catalog_consider(catalog, descriptor, mapping->path, root_of(mappings->thread, root), list);
	list->unreadable_count += descriptor == -EACCES || descriptor == -EPERM;
	/* The mapping may have gone meanwhile, or be of a device. */
	if (list->skipped && descriptor != -ENOENT && descriptor != -ESRCH && descriptor != -ENOEXEC) {
		error_set(&error, -descriptor, "cannot open %s%s: %s", mapping->path, mapping->is_deleted ? " (deleted)" : "",
		          strerror(-descriptor));
		list->skipped(list->context, mapping->path, &error);
	}
	return NULL;
}

/* As object_has_inode() compares them; or 0. */
static uint32_t program_inode(pid_t thread)
{
	char path[PROC_PATH_SIZE];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/exe", thread);
	return stat(path, &status) == 0 ? (uint32_t)status.st_ino : 0;
}

int process_find_objects(struct catalog *catalog, pid_t pid, struct object_list *list, struct error *error)
{
	struct object_list libraries = {0};
	struct mappings mappings;
	int result = process_read_mappings(pid, &mappings, error);
	uint32_t program = program_inode(mappings.thread);

	vector_each (mapping, &mappings.items) {
		/* A program that has moved its code onto huge pages still maps its headers. */
		bool has_code = mapping->is_executable || (!mapping->offset && (uint32_t)mapping->inode == program);
		struct object *object = has_code && mapping->inode ? find_listed(catalog, &mappings, mapping, list) : NULL;

		if (object)
			object_list_add(object->is_program ? list : &libraries, object);
	}
	vector_each (library, &libraries.objects)
		object_list_add(list, *library);
	vector_free(&libraries.objects);
	mappings_free(&mappings);
	return result;
}

struct object *process_program(struct catalog *catalog, pid_t pid, struct error *error)
{
	char path[PATH_MAX], root[PROC_PATH_SIZE];
	struct mappings mappings;

	if (process_read_mappings(pid, &mappings, error))
		return NULL;

	pid_t thread = mappings.thread;
	int descriptor = file_open("/proc/%d/exe", thread);

	mappings_free(&mappings);
	if (descriptor == -ENOENT) {
		error_set(error, ESRCH, "pid %d runs no program: it has exited, or is a kernel thread", pid);
		return NULL;
	}
	if (descriptor < 0) {
		explain(pid, -descriptor, error);
		return NULL;
	}
	file_real_path(descriptor, "a.out", path);
	return catalog_adopt(catalog, descriptor, path, root_of(thread, root), error);
}

/* Where the kernel has put the program's interpreter, or 0. */
static uint64_t read_loader_base(pid_t pid, size_t word_size)
{
	struct buffer vector = {0};
	uint64_t base = 0;

	process_read_file(pid, "auxv", &vector);
	for (size_t at = 0; at + 2 * word_size <= vector.size && !base; at += 2 * word_size) {
		uint64_t type = 0;

		memcpy(&type, vector.bytes + at, word_size);
		if (type == AT_BASE)
			memcpy(&base, vector.bytes + at + word_size, word_size);
	}
	buffer_free(&vector);
	return base;
}

struct object *process_loader(struct catalog *catalog, pid_t pid, struct object *program)
{
	struct object *loader = NULL;
	struct mappings mappings;
	struct error ignored;

	if (!program || !program->interpreter)
		return program;
	uint64_t base = read_loader_base(pid, program->pointer_size);
	process_read_mappings(pid, &mappings, &ignored);
	vector_each (mapping, &mappings.items)
		if (mapping->start == base)
			loader = process_mapped_object(catalog, &mappings, mapping, &ignored);
	mappings_free(&mappings);
	return loader;
}

/* Code can be replaced, so this goes by the last byte of initialized data. */
bool mappings_find_bias(const struct mappings *mappings, const struct object *object, uint64_t *bias)
{
	const GElf_Phdr *data = NULL;

	vector_each (segment, &object->file->segments)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && segment->p_filesz)
			data = segment;
	if (!data)
		return false;

	uint64_t offset = data->p_offset + data->p_filesz - 1;

	vector_each (mapping, &mappings->items) {
		if (mapping->is_writable && object_has_inode(object, mapping->inode) && offset >= mapping->offset &&
		    offset - mapping->offset < mapping->end - mapping->start) {
			*bias = mapping->start - mapping->offset - (data->p_vaddr - data->p_offset);
			return true;
		}
	}
	return false;
}

bool process_maps(pid_t pid, const struct object *object)
{
	return process_maps_inode(pid, object->identity.inode);
}

bool process_maps_inode(pid_t pid, uint64_t inode)
{
	struct mappings mappings;
	struct error ignored;
	bool is_mapped = false;

	process_read_mappings(pid, &mappings, &ignored);
	vector_each (mapping, &mappings.items)
		is_mapped |= (uint32_t)mapping->inode == (uint32_t)inode; /* as object_has_inode() */
	mappings_free(&mappings);
	return is_mapped;
}
