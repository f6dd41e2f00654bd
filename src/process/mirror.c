/* Reads pages through /proc/PID/mem. */
#include "process/mirror.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/file.h"

enum {
	/* A quarter of x86's address space, so that the program, the heap and the libraries do not overlap in it. */
	MOST_WINDOW_BITS = 45,
	LEAST_WINDOW_BITS = 36,
	MAX_PAGES = 8192,
	PRESENT_OR_SWAPPED_SHIFT = 62, /* in an entry of /proc/PID/pagemap */
};

static void *reserve(void *address, uint64_t size)
{
	return mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0), -1,
	            0);
}

int mirror_init(struct mirror *mirror, struct error *error)
{
	for (int bits = MOST_WINDOW_BITS; bits >= LEAST_WINDOW_BITS; bits--) {
		char *window = reserve(NULL, 1ULL << bits);

		if (window != MAP_FAILED) {
			*mirror = (struct mirror){window, (1ULL << bits) - 1, .memory = -1, .page_map = -1};
			return 0;
		}
	}
	return error_set(error, ENOMEM, "cannot reserve the address space for a snapshot; raise ulimit -v");
}

static void forget(struct mirror *mirror)
{
	if (mirror->memory >= 0)
		close(mirror->memory);
	if (mirror->page_map >= 0)
		close(mirror->page_map);
	table_free(&mirror->tried, NULL);
	mirror->tried = (struct table){0};
}

void mirror_free(struct mirror *mirror)
{
	if (!mirror->window)
		return;
	forget(mirror);
	munmap(mirror->window, mirror->mask + 1);
}

int mirror_reset(struct mirror *mirror, pid_t thread, struct error *error)
{
	forget(mirror);
	mirror->memory = file_open("/proc/%d/mem", thread);
	mirror->page_map = file_open("/proc/%d/pagemap", thread);
	if (reserve(mirror->window, mirror->mask + 1) == MAP_FAILED)
		return error_from_errno(error, "cannot clear a snapshot");

	int code = mirror->memory < 0 ? -mirror->memory : mirror->page_map < 0 ? -mirror->page_map : 0;

	if (code == EACCES || code == EPERM)
		return error_set(error, code, "no permission to read thread %d: run as root, or with CAP_SYS_PTRACE", thread);
	if (code)
		return error_set(error, code == ENOENT ? ESRCH : code, "cannot read thread %d: %s", thread, strerror(code));
	return 0;
}

static bool fetch_page(struct mirror *mirror, uint64_t number, size_t size)
{
	char *copy = mirror->window + (number * size & mirror->mask);
	uint64_t entry;

	if (mirror->tried.count == MAX_PAGES || table_find(&mirror->tried, &number, sizeof(number)))
		return false;
	table_put(&mirror->tried, &number, sizeof(number));
	if (!file_read_at(mirror->page_map, number * sizeof(entry), &entry, sizeof(entry)) ||
	    !(entry >> PRESENT_OR_SWAPPED_SHIFT) || mprotect(copy, size, PROT_READ | PROT_WRITE) < 0)
		return false;
	if (file_read_at(mirror->memory, number * size, copy, size))
		return true;
	reserve(copy, size);
	return false;
}

bool mirror_fetch(struct mirror *mirror, uint64_t address)
{
	size_t size = (size_t)sysconf(_SC_PAGESIZE);
	bool is_new = fetch_page(mirror, address / size, size);

	return fetch_page(mirror, address / size + 1, size) || is_new;
}
