/* One traced value, decoded. It points into the record or the key that it came from. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lang/type.h"

enum value_kind {
	VALUE_SIGNED,   /* number, extended from `size` bytes */
	VALUE_UNSIGNED, /* likewise */
	VALUE_POINTER,  /* number */
	VALUE_FLOAT,    /* number holds the bits of a double */
	VALUE_TEXT,     /* bytes and size */
	VALUE_BYTES,    /* bytes and size, of a struct, union or array */
	VALUE_STACK,    /* pid, is_cut, and the addresses in bytes and size */
	VALUE_SYMBOL,   /* pid and number */
	VALUE_MODULE,   /* likewise */
	VALUE_ADDRESS,  /* likewise */
	/* Only among the arguments of a clause with no body: */
	VALUE_NULL,
	VALUE_BAD_ADDRESS, /* number */
	VALUE_UNREADABLE,
	VALUE_KIND_COUNT,
};

struct value {
	enum value_kind kind;
	uint32_t size;
	uint32_t pid;
	bool is_cut;
	uint64_t number;
	const char *bytes;
	const struct type *type; /* NULL for an argument that nothing declares */
};

/* An integer, pointer or float from the low bytes of a word. */
struct value value_from_word(const struct type *type, uint64_t word);
struct value value_from_signed(int64_t number);
/* A part of a struct, union or array. Whatever lies outside the whole is VALUE_UNREADABLE. */
struct value value_member(const struct value *whole, const struct member *member);
struct value value_element(const struct value *whole, size_t index);
size_t value_element_count(const struct value *whole);

double value_double(const struct value *value);
/* Of a stack. Frame 0 is the innermost. */
size_t value_depth(const struct value *stack);
uint64_t value_frame(const struct value *stack, size_t index);
/* Turns an array of char that holds printable text, and then only NULs, into VALUE_TEXT. Leaves all else as it is. */
struct value value_as_text(const struct value *value);

/* The order of aggregation keys, which are of one kind: integers as unsigned, all else by its bytes. */
int value_compare(const struct value *left, const struct value *right);
