/* D's types. They belong to the program's arena, or are static. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum type_kind {
	TYPE_VOID,    /* a function too, with its result as `target` */
	TYPE_INTEGER, /* enums too */
	TYPE_FLOAT,   /* carried as bits, never computed with */
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_STRING,  /* its `size` is strsize */
	TYPE_STACK,   /* ustack() */
	TYPE_SYMBOL,  /* usym() and ufunc() */
	TYPE_MODULE,  /* umod() */
	TYPE_ADDRESS, /* uaddr() */
};

/* Where a pointer leads. One of either kind may also hold an address in the script's own memory, such as alloca()
 * returns: a tag tells that at run time (abi/memory.h). */
enum pointer_space {
	SPACE_PROCESS,
	SPACE_KERNEL, /* or the process, if the address is one of its: the kernel's types do not mark those */
};

struct member {
	struct member *next;
	const char *name;
	const struct type *type; /* a string member is strsize bytes of characters, and never NULL */
	uint32_t offset;         /* of a bit-field: that of the aligned unit of its type that holds it */
	uint32_t size;
	uint8_t bit_offset, bit_width; /* the width is 0 except in a bit-field */
};

struct enumerator {
	struct enumerator *next;
	const char *name;
	int64_t value;
};

struct type;

/* Stands in for the members of a struct or union from outside, so that naming one does not import all that it points
 * to. `read` fills in `members`, and calls type_complete() on the type of each. */
struct pending_members {
	void (*read)(const struct pending_members *pending, struct type *type);
};

struct type {
	enum type_kind kind;
	enum pointer_space space; /* of a pointer: where it leads; of a struct or union: where pointers to it lead */
	const char *name;         /* as written: "pid_t", "struct point", "char *" */
	uint32_t size, alignment; /* the alignment is 0 while the type is incomplete */
	bool is_signed;
	bool is_c_string;          /* a traced program's own `char *`, which is printed as the text that it points to */
	uint8_t depth;             /* of the structs, unions and arrays in it */
	const struct type *target; /* what a pointer points to, or an array's element */
	uint32_t count;            /* of an array's elements */
	struct member *members;
	/* Of a complete struct that is a string of Go, Rust or C++: a pointer and a length, however deep in it. Else NULL.
	 */
	const struct member *text_start, *text_length;
	const char *problem; /* why a header has left it incomplete; or NULL */
	struct enumerator *enumerators;
	const struct pending_members *pending; /* or NULL; the size and the alignment are known even so */
};

struct arena;

extern const struct type type_void, type_char, type_int, type_unsigned, type_long, type_unsigned_long, type_int64,
	type_uint64, type_uintptr, type_size, type_double;

/* C's own types under their shortest spelling, such as "unsigned long", and the system's typedefs; or NULL. */
const struct type *type_find_predefined(const char *name);
const struct type *type_pointer_to(struct arena *arena, const struct type *target);
/* A pointer like that one which leads into the space. Any other type is returned as it is. */
const struct type *type_in_space(struct arena *arena, const struct type *type, enum pointer_space space);
/* Reads the pending members of a record, or of an array's elements. Returns the type. */
const struct type *type_complete(const struct type *type);
/* The caller has checked that the size fits. */
const struct type *type_array_of(struct arena *arena, const struct type *element, uint32_t count);
const struct member *type_find_member(const struct type *type, const char *name);
/* The type of a binary operator's result: the wider one, or at equal width the unsigned one. */
const struct type *type_common(const struct type *left, const struct type *right);
/* The value that an integer or pointer of this type would hold. */
int64_t type_narrow(const struct type *type, int64_t value);
/* The same but for typedef names. */
bool type_equals(const struct type *left, const struct type *right);

static inline bool type_is_scalar(const struct type *type)
{
	return type->kind == TYPE_INTEGER || type->kind == TYPE_POINTER;
}

static inline bool type_is_record(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* A pointer, or what can stand for one. */
static inline bool type_is_indexable(const struct type *type)
{
	return type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY || type->kind == TYPE_STRING;
}

/* A string, or a pointer to or array of characters. */
static inline bool type_is_text(const struct type *type)
{
	return type_is_indexable(type) && type->target->kind == TYPE_INTEGER && type->target->size == 1;
}

/* A stack or an address whose names are looked up when it is printed. */
static inline bool type_is_symbolic(const struct type *type)
{
	return type->kind >= TYPE_STACK;
}
