/* What /proc says about a process: its mappings, and the files behind them. Files are opened through map_files, else
 * under the process's root, so containers, deleted files and memfds work. A pid is in the tracer's namespace. */
#pragma once

#include "elf/catalog.h"
#include "util/buffer.h"

struct mapping {
	uint64_t start, end, offset;
	uint64_t device, inode; /* as /proc gives them, which on overlayfs and btrfs is not as fstat does */
	bool is_executable, is_writable, is_deleted;
	const char *path; /* with no " (deleted)"; "" or "[name]" where no file is mapped */
};

struct mappings {
	pid_t thread;                 /* whose /proc folder was read: the pid, unless the main thread has exited */
	VECTOR(struct mapping) items; /* by address */
	struct arena arena;
};

/* Fails with ESRCH if there is no such process, and EACCES if it may not be inspected. A zombie has no mappings. */
int process_read_mappings(pid_t pid, struct mappings *mappings, struct error *error);
void mappings_free(struct mappings *mappings);
/* Returns a descriptor for the mapped file, or a negative errno. */
int process_open_mapping(const struct mappings *mappings, const struct mapping *mapping);
/* The object for that file, whether or not it has probes. */
struct object *process_mapped_object(struct catalog *catalog, const struct mappings *mappings,
                                     const struct mapping *mapping, struct error *error);

/* Adds the objects with probe notes (live or dead) whose code the process maps, its program first. */
int process_find_objects(struct catalog *catalog, pid_t pid, struct object_list *list, struct error *error);
/* The program that the process runs, whether or not it has probes. */
struct object *process_program(struct catalog *catalog, pid_t pid, struct error *error);
/* Its dynamic loader; or the program, if that has none and so does its own loading. NULL if it cannot be read. */
struct object *process_loader(struct catalog *catalog, pid_t pid, struct object *program);
bool process_maps(pid_t pid, const struct object *object);
bool process_maps_inode(pid_t pid, uint64_t inode);
/* An address in the process, less the address as linked. Returns false unless the file is loaded there. */
bool mappings_find_bias(const struct mappings *mappings, const struct object *object, uint64_t *bias);

/* An overlay changes the device, and may change the upper bits of the inode. */
static inline bool object_has_inode(const struct object *object, uint64_t inode)
{
	return (uint32_t)inode == (uint32_t)object->identity.inode;
}

/* Appends the whole of /proc/PID/NAME ("comm", "cmdline", "environ"). Returns 0 or a negative errno. */
int process_read_file(pid_t pid, const char *name, struct buffer *contents);
/* Reads numbers from /proc/PID/stat, whose fields count from 1. They are 0 if the process is gone. */
void process_read_stat(pid_t pid, int first_field, uint64_t *values, size_t count);
/* abi_layout() of the process: the same in its forks, and another after an exec. */
uint32_t process_layout(pid_t pid);

struct pid_list {
	VECTOR(pid_t) pids;
};

bool pid_list_has(const struct pid_list *list, pid_t pid);
/* Appends the ids of its threads. */
void process_list_threads(pid_t pid, struct pid_list *list);
/* Appends every process that /proc shows. */
void process_list_all(struct pid_list *list);
