/* Turns BTF into D's types. The members of a struct are read only when the checker needs them. */
#include "kernel/types.h"

#include <bpf/btf.h>

#include "util/vector.h"

struct pending_record {
	struct pending_members members;
	struct kernel_types *types;
	uint32_t id;
};

void kernel_types_free(struct kernel_types *types)
{
	btf__free(types->btf);
	free(types->imported);
	arena_free(&types->arena);
}

const struct btf *kernel_types_btf(struct kernel_types *types)
{
	if (!types->has_tried) {
		types->has_tried = true;
		types->btf = btf__load_vmlinux_btf();
		if (types->btf)
			types->imported = memory_new(btf__type_cnt(types->btf), sizeof(struct type *));
	}
	return types->btf;
}

static const char *name_at(const struct kernel_types *types, uint32_t offset)
{
	return btf__name_by_offset(types->btf, offset);
}

static struct type *copy(struct kernel_types *types, const struct type *type)
{
	return arena_copy(&types->arena, type, sizeof(*type));
}

static const char *tagged_name(struct kernel_types *types, const char *keyword, const struct btf_type *btf_type)
{
	return btf_type->name_off ? arena_format(&types->arena, "%s %s", keyword, name_at(types, btf_type->name_off))
	                          : keyword;
}

/* Appends the members, with those of unnamed members in their place. Returns the new end of the list. */
static struct member **add_members(struct kernel_types *types, const struct btf_type *record, uint32_t start,
                                   struct member **end)
{
	for (uint32_t i = 0; i < btf_vlen(record); i++) {
		const struct btf_member *from = &btf_members(record)[i];
		uint32_t bits = start + btf_member_bit_offset(record, i), width = btf_member_bitfield_size(record, i);
		const struct btf_type *inner = btf__type_by_id(types->btf, btf__resolve_type(types->btf, from->type));

		if (!from->name_off) {
			if (inner && btf_is_composite(inner))
				end = add_members(types, inner, bits, end);
			continue;
		}

		const struct type *type = type_complete(kernel_types_import(types, from->type));
		struct member member = {
			.name = name_at(types, from->name_off), .type = type, .offset = bits / 8, .size = type->size};

		if (width) {
			member.offset -= member.offset % type->size;
			member.bit_offset = (uint8_t)(bits - member.offset * 8);
			member.bit_width = (uint8_t)width;
		}
		/* A field of a packed struct can straddle the units that bit-fields are read in. */
		if (width && (type->kind != TYPE_INTEGER || member.bit_offset + width > type->size * 8))
			continue;
		*end = arena_copy(&types->arena, &member, sizeof(member));
		end = &(*end)->next;
	}
	return end;
}

static void read_members(const struct pending_members *members, struct type *type)
{
	const struct pending_record *pending = (const struct pending_record *)members;

	add_members(pending->types, btf__type_by_id(pending->types->btf, pending->id), 0, &type->members);
}

static struct type *import_record(struct kernel_types *types, uint32_t id, const struct btf_type *from)
{
	bool is_union = btf_is_union(from) || (btf_is_fwd(from) && btf_kflag(from));
	struct type type = {
		.kind = is_union ? TYPE_UNION : TYPE_STRUCT,
		.name = tagged_name(types, is_union ? "union" : "struct", from),
		.space = SPACE_KERNEL,
	};

	if (!btf_is_fwd(from)) {
		struct pending_record pending = {{read_members}, types, id};
		int alignment = btf__align_of(types->btf, id);

		type.size = from->size;
		type.alignment = alignment > 0 ? (uint32_t)alignment : 1;
		type.pending = arena_copy(&types->arena, &pending, sizeof(pending));
	}
	return copy(types, &type);
}

static int64_t enumerator_at(const struct btf_type *from, uint32_t index, uint32_t *name)
{
	if (btf_is_enum64(from)) {
		*name = btf_enum64(from)[index].name_off;
		return (int64_t)btf_enum64_value(&btf_enum64(from)[index]);
	}

	int32_t value = btf_enum(from)[index].val;

	*name = btf_enum(from)[index].name_off;
	return btf_kflag(from) ? (int64_t)value : (int64_t)(uint32_t)value;
}

static struct type *import_number(struct kernel_types *types, const struct btf_type *from)
{
	struct type *type = copy(types, &(struct type){.kind = TYPE_INTEGER, .size = from->size, .alignment = from->size});
	struct enumerator **end = &type->enumerators;

	if (from->size > sizeof(uint64_t))
		return copy(types, type_array_of(&types->arena, &type_uint64, from->size / sizeof(uint64_t)));
	if (!btf_is_any_enum(from)) {
		type->name = name_at(types, from->name_off);
		type->kind = btf_is_float(from) ? TYPE_FLOAT : TYPE_INTEGER;
		/* The kernel's plain char is unsigned, and D's is not. */
		type->is_signed = btf_is_float(from) || btf_int_encoding(from) & BTF_INT_SIGNED || !strcmp(type->name, "char");
		return type;
	}
	type->name = tagged_name(types, "enum", from);
	type->is_signed = btf_kflag(from);
	for (uint32_t i = 0, name; i < btf_vlen(from); i++, end = &(*end)->next) {
		*end = arena_new(&types->arena, sizeof(**end));
		(*end)->value = enumerator_at(from, i, &name);
		(*end)->name = name_at(types, name);
	}
	return type;
}

/* A struct keeps its address, and takes the typedef's name only if it has none. */
static struct type *import_typedef(struct kernel_types *types, const struct btf_type *from)
{
	struct type *type = (struct type *)kernel_types_import(types, from->type);

	if (!type_is_record(type))
		type = copy(types, type);
	if (!type_is_record(type) || !strcmp(type->name, "struct") || !strcmp(type->name, "union"))
		type->name = name_at(types, from->name_off);
	return type;
}

static const struct type *import(struct kernel_types *types, uint32_t id)
{
	const struct btf_type *from = btf__type_by_id(types->btf, id);
	struct arena *arena = &types->arena;

	if (btf_is_composite(from) || btf_is_fwd(from))
		return import_record(types, id, from);
	if (btf_is_int(from) || btf_is_float(from) || btf_is_any_enum(from))
		return import_number(types, from);
	if (btf_is_typedef(from))
		return import_typedef(types, from);
	if (btf_is_ptr(from))
		return type_in_space(arena, type_pointer_to(arena, kernel_types_import(types, from->type)), SPACE_KERNEL);
	if (btf_is_array(from))
		return type_array_of(arena, kernel_types_import(types, btf_array(from)->type), btf_array(from)->nelems);
	if (btf_is_func_proto(from))
		return copy(types, &(struct type){.name = "function", .target = kernel_types_import(types, from->type)});
	return btf_is_mod(from) || btf_is_func(from) ? kernel_types_import(types, from->type) : &type_void;
}

const struct type *kernel_types_import(struct kernel_types *types, uint32_t id)
{
	if (!types->imported[id])
		types->imported[id] = (struct type *)import(types, id);
	return types->imported[id];
}

static const struct type *find(struct kernel_types *types, const char *name, uint32_t kind)
{
	int id = kernel_types_btf(types) ? btf__find_by_name_kind(types->btf, name, kind) : -1;

	return id > 0 ? kernel_types_import(types, (uint32_t)id) : NULL;
}

const struct type *kernel_types_find(struct kernel_types *types, enum outside_name kind, const char *name)
{
	static const uint32_t kinds[] = {
		[OUTSIDE_TYPEDEF] = BTF_KIND_TYPEDEF,
		[OUTSIDE_STRUCT] = BTF_KIND_STRUCT,
		[OUTSIDE_UNION] = BTF_KIND_UNION,
		[OUTSIDE_ENUM] = BTF_KIND_ENUM,
	};
	const struct type *type = find(types, name, kinds[kind]);

	return !type && kind == OUTSIDE_ENUM ? find(types, name, BTF_KIND_ENUM64) : type;
}

const struct type *kernel_types_find_function(struct kernel_types *types, const char *name)
{
	return find(types, name, BTF_KIND_FUNC);
}

const struct type *kernel_types_find_enumerator(struct kernel_types *types, const char *name, int64_t *value)
{
	uint32_t count = kernel_types_btf(types) ? btf__type_cnt(types->btf) : 0;

	for (uint32_t id = 1; id < count; id++) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);

		for (uint32_t i = 0, offset; btf_is_any_enum(type) && i < btf_vlen(type); i++) {
			*value = enumerator_at(type, i, &offset);
			if (strcmp(name_at(types, offset), name) == 0)
				return *value == (int32_t)*value ? &type_int : &type_int64;
		}
	}
	return NULL;
}
