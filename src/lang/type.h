/* D's types. They belong to the program's arena, or are static. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER, /* enums too */
	TYPE_FLOAT,   /* carried as bits, never computed with */
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_STRING,  /* its `size` is unused: strsize decides */
	TYPE_STACK,   /* ustack() */
	TYPE_SYMBOL,  /* usym() and ufunc() */
	TYPE_MODULE,  /* umod() */
	TYPE_ADDRESS, /* uaddr() */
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

struct type {
	enum type_kind kind;
	const char *name; /* as written: "pid_t", "struct point", "char *" */
	uint32_t size, alignment;
	bool is_signed;
	const struct type *target; /* what a pointer points to, or an array's element */
	uint32_t count;            /* of an array's elements */
	struct member *members;
	struct enumerator *enumerators;
};
