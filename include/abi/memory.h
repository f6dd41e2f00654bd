/* The memory that generated code, the in-kernel runtime and the tracer share.
 *
 * It is the single value of one array map, and an "address" is an offset into it. Addresses are plain numbers to the
 * verifier, so a runtime function can take any string or frame and still be verified once, on its own.
 *
 *   0 | control | constants, globals | zeros | speculations | system calls | sites | unwind | frames | aggregations x 2
 * | slack
 *
 * A frame is what one firing works in:
 *
 *   struct abi_frame | slots | this-> variables, temporaries | entity's name | strtok's | blank cell | key |
 *   record | scratch */
#pragma once

#include "abi/kernel.h"
#include "abi/lock.h"
#include "abi/record.h"
#include "abi/site.h"

/* A string is the address of its characters. The first word of memory stays zero, so both of these read as "". */
#define ABI_STRING_NULL 0
#define ABI_STRING_UNSET 4 /* equals NULL, but is traced as "" */
#define ABI_CONTROL_ADDRESS 64
/* A D pointer with this upper half holds an address; any other points into the traced process. */
#define ABI_POINTER_TAG 0xffff5d0000000000ULL

#define ABI_SYSCALL_COUNT 1024
#define ABI_ENTITY_NAME_SIZE 1024
#define ABI_SEEN_KEYS 64
#define ABI_WATCHED_CPUS 1024
/* Wide variables are written in pieces of this size, and have as many spare bytes after them. */
#define ABI_WRITE_PIECE 64

/* What a runtime function returns when a bounds check fails. Such checks exist only for the verifier, and never fail.
 * The inliner recognises their exits by this value. */
#define ABI_OUT_OF_BOUNDS 0x5d7c

/* The loader puts a map or a constant in place of each 64-bit load of ABI_LINK_MARK plus one of these. */
#define ABI_LINK_MARK 0x5d7c0de000000000ULL
enum abi_link {
	ABI_MAP_MEMORY, /* this and the next become a pointer to their value */
	ABI_MAP_RING,
	ABI_MAP_DOORBELL, /* one of the kernel's ring buffers, which only wakes the tracer */
	/* The pids that are traced. */
	ABI_MAP_SCOPE,
	ABI_MAP_HELD, /* the threads that wait for the tracer, by their ids in the first pid namespace */
	ABI_MAP_THREADS,
	ABI_MAP_ENTITIES,
	ABI_MAP_ENDED,
	ABI_MAP_SITE_CHUNKS, /* see ABI_SITE_SPILLED */
	ABI_MAP_NOTES,       /* see abi/jump.h */
	ABI_MAP_OVERFLOW,    /* see struct abi_overflow */
	ABI_MAP_INITIATORS,  /* see abi/kernel.h */
	ABI_MAP_WORDS,       /* elements of associative arrays of scalars */
	ABI_MAP_BLOCKS,      /* and of strings, structs and arrays */
	ABI_MAP_COUNT,

	ABI_MEMORY_LIMIT = ABI_MAP_COUNT, /* the largest address; ABI_LARGEST_SPAN bytes of slack follow */
	ABI_LARGEST_SPAN,
	ABI_STRSIZE,
	ABI_CONSTANTS,
	ABI_GLOBALS,
	ABI_ZEROS,
	ABI_SPECULATIONS,
	ABI_SYSCALLS,
	ABI_UNWIND,
	ABI_SNAPSHOT, /* with room for a string after it */
	ABI_KEPT_STACKS,
	ABI_KEPT_STACKS_SIZE,
	ABI_FRAMES,
	ABI_AGGREGATIONS,
	ABI_NSPEC,
	ABI_FRAME_COUNT,
	ABI_FRAME_SIZE,
	ABI_FRAME_LOCALS,
	ABI_FRAME_ENTITY_NAME,
	ABI_FRAME_TOKENS,
	ABI_FRAME_BLANK_CELL, /* a first word, then zeros: see bpf/runtime/cells.h */
	ABI_FRAME_KEY,
	ABI_FRAME_RECORD,
	ABI_FRAME_SCRATCH,
	ABI_FRAME_KERNEL_STACK,
	ABI_FRAME_SITE,        /* for the copy of a spilled site */
	ABI_SPILLED_SITE_SIZE, /* with its names */
	ABI_BLANK_SITE,
	ABI_KEY_SIZE,
	ABI_SCRATCH_SIZE,
	ABI_AGGREGATION_SIZE,  /* of one buffer, with its index */
	ABI_AGGREGATION_SLOTS, /* a power of two */
	ABI_OVERFLOW_KEY_SIZE, /* ABI_KEY_SIZE, or 0 if there is no overflow */
	ABI_OWNED_SIZE,        /* of struct abi_owner and the variables after it */
	ABI_BLOCK_SIZE,
	ABI_WORDS_CAPACITY,
	ABI_ENTITIES_CAPACITY,
	ABI_RING_SIZE,  /* a power of two */
	ABI_RING_BATCH, /* also a power of two: the unread bytes at which the tracer is woken */
	ABI_RECORD_CONTEXT,
	ABI_HAS_ENTITIES,
	ABI_ALL_PROCESSES,
	ABI_CGROUP_ID,
	ABI_CGROUP_LEVEL,
	ABI_NAMESPACE_LEVEL,
	ABI_THREADS_IN_HASH, /* ABI_MAP_THREADS is no task storage */
	ABI_MAY_SLEEP,       /* differs between programs */
	ABI_HAS_SUBJECT,     /* likewise: the frame says which thread the firing is about */
	ABI_IS_SNAPSHOT,     /* likewise: see abi/snapshot.h */
	ABI_LINK_COUNT,
};

struct abi_control {
	/* Read at every firing, and seldom written */
	__u64 is_running;
	__u64 deadline; /* if not 0, no firing counts from this timestamp on */
	__u64 epoch;    /* which aggregation buffer is in use */
	__u64 wall_clock_offset;
	__u64 digest_key[2];
	__u64 namespace;
	__u64 error_site;
	__u64 some_site_inherits_entity; /* some site with no entity rule needs to know as which entity its thread runs */
	__u64 follows_goroutines;        /* some site is in Go code */
	struct abi_kernel kernel;
	/* Written by firings */
	__u64 seen_keys[ABI_SEEN_KEYS];
	__u64 has_exited, exit_status;
	__u64 wants_repeat, repeated_clause; /* by repeat(): END is to fire again, from that clause on */
	__u64 namespace_level, may_preempt_tracepoints, has_reliable_task_storage; /* once, by kernel_discover() */
	__u64 has_unnamed_syscalls; /* a 32-bit ARM process has made a system call */
	__u64 owner_count;
	__s64 entity_count, word_count, block_count, owned_count;
	__u64 counters[ABI_COUNTER_COUNT];
	__u64 unseen_switches;               /* to a traced thread */
	__u64 switched_to[ABI_WATCHED_CPUS]; /* the last task, by CPU */
};

enum abi_site_name {
	ABI_NAME_PROVIDER,
	ABI_NAME_MODULE,
	ABI_NAME_FUNCTION,
	ABI_NAME_NAME,
	ABI_NAME_COUNT,
};

struct abi_site {
	__u32 probe;
	__u32 pid;
	__u32 flags;
	__u32 has_fired;
	__u32 entity_argument;
	__u32 entity_space; /* keeps the keys of different providers apart */
	__u32 clauses;      /* the address of a byte for each clause: whether it runs */
	__u32 statements;   /* the address of a __u32 for each clause: the statement by which it matches */
	__u32 names[ABI_NAME_COUNT];
	__u32 operand_count;
	__u32 shown_count; /* of the arguments that a clause with no body prints, if the provider has no pid */
	struct abi_jump jump;
	struct abi_operand operands[ABI_MAX_ARGUMENTS];
};

/* A site's cookie is its address. The memory cannot grow, so once its room for sites is used up, they spill into
 * further array maps, the chunks, and a cookie is this flag and the site's number there. A spilled site is followed by
 * the names of its function and its probe, and has their offsets from its start in place of their addresses. */
#define ABI_SITE_SPILLED (1ULL << 32)
#define ABI_SITES_PER_CHUNK 4096
#define ABI_SITE_CHUNK_COUNT 1024

/* Keys of up to three words are kept as they are, and longer ones as a keyed 128-bit digest. */
#define ABI_KEY_WORDS 3

enum abi_entity_flag {
	ABI_ENTITY_NUMBER = 1,
	ABI_ENTITY_TEXT = 2,
	ABI_ENTITY_DIGEST = 4,
	ABI_ENTITY_LINGERS = 8,
	ABI_ENTITY_FLAG_BITS = 4,
};

struct abi_entity_key {
	__u32 pid;
	__u32 space; /* flags, below a hash of the provider and of this life of the process; 0 for no entity */
	__u64 words[ABI_KEY_WORDS];
};

/* A thread's id has this bit, and its tid above ABI_OWNER_TID_SHIFT. Ids are never reused. */
#define ABI_OWNER_IS_THREAD (1ULL << 63)
#define ABI_OWNER_TID_SHIFT 40

/* The head of a thread's or an entity's variables. */
struct abi_owner {
	__u64 cell_state; /* an entity's */
	__u64 id;         /* assigned when its first array element is stored */
	__s64 element_count;
};

struct abi_element_key {
	__u64 owner; /* 0 in a global array */
	__u32 variable;
	__u32 is_digest;
	__u64 words[ABI_KEY_WORDS];
};

/* Where an element's value starts. Before it are a cell's state and, in a block, a word that says whether it is set. */
#define ABI_WORD_START 8
#define ABI_BLOCK_START 16

/* Which bits an atomic addition changes, from the byte at its address on. */
enum abi_field {
	ABI_FIELD_WIDTH = 0xff,
	ABI_FIELD_START_SHIFT = 8,
	ABI_FIELD_ASSIGNS = 1 << 16, /* it adds to zero, and not to the old value */
};

#define ABI_BOUND_NAME_WORDS 8

struct abi_thread {
	__u64 cpu_time, running_since;
	__u64 time_in_clauses, paused_at; /* what vtimestamp leaves out; and its value while clauses run, else 0 */
	__u64 restarted_call;             /* one more than the number of the call that restart_syscall(2) will finish */
	struct abi_entity_key entity;     /* set by a probe whose entity rule is `runs` */
	__u64 entity_name[ABI_BOUND_NAME_WORDS];
	struct abi_lock_call lock_call, interrupted_lock_call; /* the second by a signal handler that takes a lock */
	struct abi_owner owner;
};

/* Where a variable is stored that is neither in a frame nor among the globals. The bits above these hold its index. */
enum abi_place {
	ABI_PLACE_THREAD = 1,
	ABI_PLACE_SELF = 2,
	ABI_PLACE_WORD = 4, /* an element, whose key element_select() has made */
	ABI_PLACE_BLOCK = 8,
	ABI_PLACE_BITS = 4,
};

/* A string variable is a word with one of these, then the characters. */
enum abi_string_state {
	ABI_STRING_NEVER_SET,
	ABI_STRING_IS_SET,
	ABI_STRING_IS_NULL,
};

struct abi_frame {
	__u64 is_busy;
	__u64 turn; /* goes up with each firing */
	__u64 is_sleeping;
	__u32 fault; /* enum abi_fault_kind, or 0 */
	__u32 must_stop;
	__u64 fault_value;
	__u32 site, interrupted_site;
	__u32 pid, tid;
	__u32 clauses; /* the site's */
	__u32 speculation;
	__u32 scratch_used;
	__u32 next_token; /* strtok()'s */
	__u8 has_recorded, is_end, entity_has_ended;
	__u8 entity_fault; /* why its key could not be read; the first word of `entity` then has the value */
	__u32 error_number;
	__u64 may_read_kernel; /* only during a call that is given a pointer of SPACE_KERNEL */
	__u64 timestamp;       /* 0 until the clause asks */
	__u64 backdated;       /* if not 0, replaces `timestamp`: a late plockstat block probe */
	__u64 word;            /* a temporary for what a helper reads */
	/* A cache of the last self-> scalar that was read. Any store to a variable clears it. */
	__u64 last_loaded, last_value;
	/* For ABI_RECORD_NAMES: digests of the names in the record at hand, and of the last that reached the ring. */
	__u64 record_names, sent_names;
	struct abi_entity_key entity;
	struct abi_element_key element;
	/* How many cells this frame has set out to delete, and the key of the last, which other firings may spoil. */
	__u64 deletions, deleted_key[sizeof(struct abi_element_key) / sizeof(__u64)];
	__u64 has_paused_clock;
	__u64 subject, is_accepted; /* with ABI_HAS_SUBJECT: its task_struct or 0, and whether the event is a firing */
	__u64 registers[ABI_REGISTER_COUNT];
	__u64 interrupted_extras[ABI_REGISTER_ZERO - ABI_REGISTER_EXTRA];
};

enum abi_update {
	ABI_UPDATE_ADD,
	ABI_UPDATE_MIN,
	ABI_UPDATE_MAX,
	ABI_UPDATE_MOMENTS, /* fills the whole of struct abi_partial; the others have only its first two words */
};

/* The size of a struct abi_partial that has only its first two words. For a histogram, its `count` then holds the sum
 * of each value times its weight. */
#define ABI_SHORT_PARTIAL 16

/* An aggregation buffer is this header, an index of __u32 addresses, and entries in the order of their making. */
struct abi_aggregation_buffer {
	__u64 used; /* bytes claimed for entries; it keeps rising when they are full */
	__u64 has_overflowed;
	__u64 padding[6];
};

#define ABI_ENTRY_END 0xffffffffU /* in `key_size`: the buffer was full from here on */
#define ABI_ENTRY_SHARED 0xfff    /* in `cpu`: any CPU may update the entry */

union abi_entry_identity {
	struct {
		__u64 bucket : 32, aggregation : 18, update : 2, cpu : 12;
	};
	__u64 word;
};

/* Followed by its key, then by its partial result. */
struct abi_entry {
	__u32 next;
	__u32 key_size;
	union abi_entry_identity identity;
};

/* When a buffer is full, new keys go to a hash map, for which the kernel finds memory as it is needed. Its key is a
 * struct abi_element_key: the identity as the `owner`, the epoch as the `variable`, and the shortened key. A value
 * starts as zeros, so a minimum or a maximum is kept as the greatest unsigned number, after an exclusive or with its
 * mask. */
struct abi_overflow {
	struct abi_partial partial;
	__u64 key_size;
	char key[];
};

#define ABI_OVERFLOW_MASK(update) \
	((update) == ABI_UPDATE_MAX ? 1ULL << 63 : (update) == ABI_UPDATE_MIN ? ~(1ULL << 63) : 0)
