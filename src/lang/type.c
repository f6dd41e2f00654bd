/* The predefined types, and the rules that relate one type to another. */
#include "lang/type.h"

#include "util/arena.h"
#include "util/vector.h"

#define NUMBER(number_kind, spelling, bytes, sign)                                                            \
	{                                                                                                         \
		.kind = (number_kind), .name = (spelling), .size = (bytes), .alignment = (bytes), .is_signed = (sign) \
	}
#define SIGNED(spelling, bytes) NUMBER(TYPE_INTEGER, spelling, bytes, true)
#define UNSIGNED(spelling, bytes) NUMBER(TYPE_INTEGER, spelling, bytes, false)
#define FLOATING(spelling, bytes) NUMBER(TYPE_FLOAT, spelling, bytes, true)

const struct type type_void = {.kind = TYPE_VOID, .name = "void"};
const struct type type_char = SIGNED("char", 1);
const struct type type_int = SIGNED("int", 4);
const struct type type_unsigned = UNSIGNED("unsigned int", 4);
const struct type type_long = SIGNED("long", 8);
const struct type type_unsigned_long = UNSIGNED("unsigned long", 8);
const struct type type_int64 = SIGNED("int64_t", 8);
const struct type type_uint64 = UNSIGNED("uint64_t", 8);
const struct type type_uintptr = UNSIGNED("uintptr_t", 8);
const struct type type_size = UNSIGNED("size_t", 8);
const struct type type_double = FLOATING("double", 8);

static const struct type *const exported_types[] = {
	&type_void,  &type_char,   &type_int,     &type_unsigned, &type_long,   &type_unsigned_long,
	&type_int64, &type_uint64, &type_uintptr, &type_size,     &type_double,
};

static const struct type other_types[] = {
	/* C */
	SIGNED("signed char", 1),
	UNSIGNED("unsigned char", 1),
	SIGNED("short", 2),
	UNSIGNED("unsigned short", 2),
	SIGNED("long long", 8),
	UNSIGNED("unsigned long long", 8),
	FLOATING("float", 4),
	FLOATING("long double", 16),
	UNSIGNED("_Bool", 1),
	UNSIGNED("bool", 1),
	SIGNED("ptrdiff_t", 8),
	SIGNED("wchar_t", 4),
	/* <stdint.h> */
	SIGNED("int8_t", 1),
	SIGNED("int16_t", 2),
	SIGNED("int32_t", 4),
	SIGNED("intptr_t", 8),
	SIGNED("intmax_t", 8),
	UNSIGNED("uint8_t", 1),
	UNSIGNED("uint16_t", 2),
	UNSIGNED("uint32_t", 4),
	UNSIGNED("uintmax_t", 8),
	SIGNED("int_least8_t", 1),
	SIGNED("int_least16_t", 2),
	SIGNED("int_least32_t", 4),
	SIGNED("int_least64_t", 8),
	UNSIGNED("uint_least8_t", 1),
	UNSIGNED("uint_least16_t", 2),
	UNSIGNED("uint_least32_t", 4),
	UNSIGNED("uint_least64_t", 8),
	SIGNED("int_fast8_t", 1),
	SIGNED("int_fast16_t", 8),
	SIGNED("int_fast32_t", 8),
	SIGNED("int_fast64_t", 8),
	UNSIGNED("uint_fast8_t", 1),
	UNSIGNED("uint_fast16_t", 8),
	UNSIGNED("uint_fast32_t", 8),
	UNSIGNED("uint_fast64_t", 8),
	/* POSIX */
	SIGNED("ssize_t", 8),
	SIGNED("pid_t", 4),
	UNSIGNED("uid_t", 4),
	UNSIGNED("gid_t", 4),
	SIGNED("id_t", 4),
	SIGNED("off_t", 8),
	SIGNED("off64_t", 8),
	SIGNED("loff_t", 8),
	UNSIGNED("mode_t", 4),
	UNSIGNED("dev_t", 8),
	UNSIGNED("ino_t", 8),
	UNSIGNED("ino64_t", 8),
	SIGNED("time_t", 8),
	SIGNED("clock_t", 8),
	SIGNED("clockid_t", 4),
	SIGNED("suseconds_t", 8),
	UNSIGNED("useconds_t", 4),
	SIGNED("key_t", 4),
	SIGNED("blkcnt_t", 8),
	UNSIGNED("socklen_t", 4),
	UNSIGNED("sa_family_t", 2),
	UNSIGNED("in_port_t", 2),
	UNSIGNED("in_addr_t", 4),
	UNSIGNED("pthread_t", 8),
	/* Solaris and the BSDs */
	UNSIGNED("uchar_t", 1),
	UNSIGNED("ushort_t", 2),
	UNSIGNED("uint_t", 4),
	UNSIGNED("ulong_t", 8),
	SIGNED("longlong_t", 8),
	UNSIGNED("u_longlong_t", 8),
	SIGNED("hrtime_t", 8),
	SIGNED("offset_t", 8),
	SIGNED("boolean_t", 4),
	SIGNED("processorid_t", 4),
	SIGNED("psetid_t", 4),
	SIGNED("chipid_t", 4),
	SIGNED("lgrp_id_t", 4),
	SIGNED("zoneid_t", 4),
	SIGNED("taskid_t", 4),
	SIGNED("projid_t", 4),
	SIGNED("poolid_t", 4),
	UNSIGNED("ipaddr_t", 4),
	UNSIGNED("u_char", 1),
	UNSIGNED("u_short", 2),
	UNSIGNED("u_int", 4),
	UNSIGNED("u_long", 8),
	UNSIGNED("ushort", 2),
	UNSIGNED("uint", 4),
	UNSIGNED("ulong", 8),
	UNSIGNED("u_int8_t", 1),
	UNSIGNED("u_int16_t", 2),
	UNSIGNED("u_int32_t", 4),
	UNSIGNED("u_int64_t", 8),
	UNSIGNED("user_addr_t", 8),
	{.kind = TYPE_POINTER, .name = "caddr_t", .size = 8, .alignment = 8, .target = &type_char},
	{.kind = TYPE_STACK, .name = "dt_stack_t", .size = 8, .alignment = 8},
	/* Linux */
	SIGNED("s8", 1),
	SIGNED("s16", 2),
	SIGNED("s32", 4),
	SIGNED("s64", 8),
	UNSIGNED("u8", 1),
	UNSIGNED("u16", 2),
	UNSIGNED("u32", 4),
	UNSIGNED("u64", 8),
	SIGNED("__s8", 1),
	SIGNED("__s16", 2),
	SIGNED("__s32", 4),
	SIGNED("__s64", 8),
	UNSIGNED("__u8", 1),
	UNSIGNED("__u16", 2),
	UNSIGNED("__u32", 4),
	UNSIGNED("__u64", 8),
	UNSIGNED("__be16", 2),
	UNSIGNED("__be32", 4),
	UNSIGNED("__be64", 8),
	{.kind = TYPE_ARRAY,
     .name = "__int128",
     .size = 16,
     .alignment = 16,
     .depth = 1,
     .target = &type_uint64,
     .count = 2},
	/* What the C library's headers expect of a compiler */
	{.kind = TYPE_POINTER, .name = "__builtin_va_list", .size = 8, .alignment = 8, .target = &type_void},
};

const struct type *type_find_predefined(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(exported_types); i++)
		if (strcmp(exported_types[i]->name, name) == 0)
			return exported_types[i];
	for (size_t i = 0; i < ARRAY_SIZE(other_types); i++)
		if (strcmp(other_types[i].name, name) == 0)
			return &other_types[i];
	return NULL;
}

const struct type *type_pointer_to(struct arena *arena, const struct type *target)
{
	const char *space = target->name[strlen(target->name) - 1] == '*' ? "" : " ";
	struct type pointer = {.kind = TYPE_POINTER, .size = 8, .alignment = 8, .target = target};

	pointer.name = arena_format(arena, "%.200s%s*", target->name, space);
	pointer.space = target->space;
	return arena_copy(arena, &pointer, sizeof(pointer));
}

const struct type *type_in_space(struct arena *arena, const struct type *type, enum pointer_space space)
{
	if (type->kind != TYPE_POINTER || type->space == space)
		return type;

	struct type *pointer = arena_copy(arena, type, sizeof(*type));

	pointer->space = space;
	return pointer;
}

const struct type *type_complete(const struct type *type)
{
	struct type *record = (struct type *)type;

	while (record->kind == TYPE_ARRAY)
		record = (struct type *)record->target;

	const struct pending_members *pending = record->pending;

	if (pending) {
		record->pending = NULL;
		pending->read(pending, record);
	}
	return type;
}

const struct type *type_array_of(struct arena *arena, const struct type *element, uint32_t count)
{
	struct type array = {.kind = TYPE_ARRAY, .alignment = element->alignment, .target = element, .count = count};
	int stem = (int)strcspn(element->name, "[");

	array.size = element->size * count;
	array.depth = element->depth + 1;
	array.name = arena_format(arena, "%.*s%s[%u]%.200s", stem, element->name, element->name[stem] ? "" : " ", count,
	                          element->name + stem);
	return arena_copy(arena, &array, sizeof(array));
}

const struct member *type_find_member(const struct type *type, const char *name)
{
	list_each (member, type_complete(type)->members)
		if (strcmp(member->name, name) == 0)
			return member;
	return NULL;
}

const struct type *type_common(const struct type *left, const struct type *right)
{
	if (left->size != right->size)
		return left->size > right->size ? left : right;
	return left->is_signed && !right->is_signed ? right : left;
}

int64_t type_narrow(const struct type *type, int64_t value)
{
	unsigned unused_bits = 64 - 8 * type->size;
	uint64_t raised = (uint64_t)value << unused_bits;

	return type->is_signed ? (int64_t)raised >> unused_bits : (int64_t)(raised >> unused_bits);
}

bool type_equals(const struct type *left, const struct type *right)
{
	for (; left != right; left = left->target, right = right->target) {
		if (!left || !right || left->kind != right->kind || type_is_record(left))
			return false;
		if (left->size != right->size || left->is_signed != right->is_signed)
			return false;
	}
	return true;
}
