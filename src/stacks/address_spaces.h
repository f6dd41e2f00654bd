/* Which files each process has mapped where, remembered so that its addresses have names after it has exited. Zeroed
 * spaces are empty. */
#pragma once

#include "elf/catalog.h"
#include "stacks/native_names.h"

struct region {
	uint64_t start, end;
	struct object *object; /* NULL for code that is in no ELF file */
	uint64_t bias;         /* an address in the process, less the address as linked */
	uint64_t alias;        /* as struct abi_range has it */
	bool is_executable;    /* else it is the whole of a file, data included, and serves only for names */
};

struct address_space {
	pid_t pid;
	uint32_t layout;               /* see abi_layout() */
	VECTOR(struct region) regions; /* as last seen; the executable ones are in order */
	VECTOR(struct region) former;  /* what has since been unmapped, the latest last */
	struct perf_map *perf_map;     /* or NULL */
	uint64_t next_reading_ns, patience_ns;
};

struct address_spaces {
	struct catalog catalog; /* its own: addresses need names after the session has let a deleted file go */
	struct table by_pid;    /* owns them */
	struct table by_layout; /* the latest that was read with each */
	struct object *vdso;
	struct native_names names;
};

/* Reads the process's mappings now. If it cannot be read, its space stays as it was. */
struct address_space *address_spaces_read(struct address_spaces *spaces, pid_t pid) __attribute__((returns_nonnull));
/* The same for a process that had this layout a moment ago, but ever less often while nothing changes. If it is gone
 * already, it gets the mappings of the process that it was forked from. */
struct address_space *address_spaces_refresh(struct address_spaces *spaces, pid_t pid, uint32_t layout)
	__attribute__((returns_nonnull));
/* Fills what is known of the address. The strings last until the next call. */
void address_spaces_name(struct address_spaces *spaces, pid_t pid, uint64_t address, struct symbol_names *names);
void address_spaces_free(struct address_spaces *spaces);
