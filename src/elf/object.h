/* An ELF file and its static probes. An object is a file, not a path: it holds a descriptor, so it can be attached to
 * after its path is gone or names something else. No byte of it is trusted. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "elf/site.h"
#include "util/arena.h"
#include "util/error.h"
#include "util/vector.h"

struct object_identity {
	uint64_t device, inode; /* from fstat */
};

struct object {
	struct object_identity identity;
	int descriptor;
	const char *attach_path; /* "/proc/self/fd/N": what to hand to the kernel */
	const char *path;        /* for messages: as the first process to map it knew it, with no " (deleted)" */
	const char *name;        /* the last part of that, which is its probes' module */
	const char *soname;      /* or NULL */
	const char *interpreter; /* the dynamic loader that it asks for, or NULL */
	uint16_t machine;        /* EM_X86_64, EM_386, EM_AARCH64 or another, whose sites are all dead */
	uint8_t pointer_size;
	bool is_native;  /* this machine's kernel can run it, and so trace it */
	bool is_program; /* not a library: the module `a.out` */
	/* A semaphore lies in a file page that two writable segments map (lld, mold). Until RELRO has been made
	 * read-only, the kernel raises the wrong copy. */
	bool has_shared_semaphore_page;
	uint64_t entry_offset;          /* in the file, of the entry point; 0 if it has none in executable code */
	uint64_t init_offset;           /* likewise of .init, which runs once the file is relocated */
	VECTOR(struct site) sites;      /* in the order of the notes; never changes once the object is open */
	VECTOR(struct site) dead_sites; /* discarded by the linker, or unsafe to attach to */
	struct elf_file *file;
	const char *root;
	struct symbols *symbols, *fetched_symbols; /* read on first use */
	struct debug_info *debug_info;             /* likewise */
	bool has_asked_server;
	struct arena arena;
};

struct object_symbol {
	const char *name;
	uint64_t address, size;
	uint64_t offset; /* in the file; 0 if it has no bytes there */
	bool is_function;
};

/* Takes over the descriptor, also on failure. `root` is the folder under which debug files are looked for besides
 * "/", as "/proc/42/root", or NULL. The error's code is ENOEXEC for what is no ELF program or library. */
struct object *object_from_descriptor(int descriptor, const char *path, const char *root, struct error *error);
/* Never blocks, whatever the path names. */
struct object *object_open(const char *path, struct error *error);
/* The first half of that: returns a descriptor, and the path that processes will show for it. */
int object_open_file(const char *path, char real_path[PATH_MAX], struct error *error);
void object_free(struct object *object);

bool object_is_go(const struct object *object);
struct symbols *object_symbols(struct object *object);
/* The same, but for a stripped file it asks debuginfod, once. So it is only for a name that the user wants. */
struct symbols *object_all_symbols(struct object *object);
/* Finds the first defined symbol that matches the glob, in .symtab, .dynsym or the debug file. `found` may be NULL. */
bool object_find_symbol(struct object *object, const char *glob, struct object_symbol *found);
/* The file offset of a function that it exports, or 0. This is quicker, since it reads only .dynsym. */
uint64_t object_find_export(const struct object *object, const char *name);
/* The contents of the index'th note with this owner and type, valid as long as the object; NULL after the last. */
const void *object_find_note(const struct object *object, const char *owner, uint32_t type, size_t index, size_t *size);

/* The kernel raises a semaphore only as the ref_ctr_offset of a uprobe, and each address can have only one. A spare
 * instruction can take such a uprobe at no cost, since it runs once or never: the entry point, then start-up and
 * clean-up code, then padding between functions. Returns the file offset of the index'th, or 0 after the last. */
uint64_t object_spare_instruction(struct object *object, size_t index);
