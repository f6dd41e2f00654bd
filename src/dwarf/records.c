/* Gives the copies of a struct one type, and leaves out the members that D cannot read or that do not fit. */
#include "dwarf/records.h"

#include <dwarf.h>

#include "lang/failure.h"
#include "util/buffer.h"

enum {
	GO_KIND = 0x2900, /* an attribute, whose values are reflect.Kind's */
	GO_KIND_STRING = 24,
	MAX_NESTING = LIMIT_TYPE_DEPTH / 2,
	MAX_PARTS_PER_BYTE = 64, /* unions in unions could make print() take for ever */
};

struct record {
	struct type type;
	struct pending_members pending;
	struct dwarf_types *types;
	struct object *object;
	Dwarf_Die die;
	const char *tag;
	uint64_t part_count; /* of the scalars in it, however deep */
	size_t member_count;
	bool is_being_read, lacks_members, has_base;
};

/* What has been met of the records of one name in one file. */
struct namesakes {
	struct record *declared;
	bool is_defined;
};

static struct record *record_of(const struct type *type)
{
	return (struct record *)type;
}

static const struct type *element_of(const struct type *type)
{
	while (type->kind == TYPE_ARRAY)
		type = type->target;
	return type;
}

static uint64_t count_parts(const struct type *type)
{
	const struct type *element = element_of(type);
	uint64_t count = element->size ? type->size / element->size : 1;

	return count * (type_is_record(element) ? record_of(element)->part_count + 1 : 1);
}

/* The member hides one of a base class that has its name. */
static void append(struct record *record, struct member member)
{
	struct member **end = &record->type.members;
	uint64_t parts = count_parts(member.type);

	if (++record->member_count > LIMIT_MEMBERS || member.size > record->type.size ||
	    member.offset > record->type.size - member.size ||
	    record->part_count + parts > (record->type.size + 64ULL) * MAX_PARTS_PER_BYTE) {
		record->lacks_members = true;
		return;
	}
	while (*end) {
		if (record->has_base && !strcmp((*end)->name, member.name)) {
			record->lacks_members = true;
			*end = (*end)->next;
		} else {
			end = &(*end)->next;
		}
	}
	member.next = NULL;
	*end = arena_copy(&record->types->arena, &member, sizeof(member));
	record->part_count += parts;
	if (member.type->depth >= record->type.depth)
		record->type.depth = member.type->depth + 1;
}

/* NULL if it cannot be a member here. */
static const struct type *type_of_member(struct record *record, Dwarf_Die *die)
{
	struct dwarf_types *types = record->types;
	const struct type *type = dwarf_types_of(types, record->object, die), *element = element_of(type);

	if (types->depth >= MAX_NESTING || (type_is_record(element) && record_of(element)->is_being_read))
		return NULL;
	types->depth++;
	type_complete(type);
	types->depth--;
	/* An array was made before the depth of its elements was known. */
	if (type != element && type->depth <= element->depth)
		((struct type *)type)->depth = element->depth + 1;
	return type->alignment && type->depth < MAX_NESTING ? type : NULL;
}

/* Before DWARF 5, a bit-field is placed from the top of its unit. It can straddle units only in a packed struct. */
static bool place_bits(Dwarf_Die *die, uint64_t offset, struct member *member)
{
	uint64_t width = die_number(die, DW_AT_bit_size, 0), unit = member->size * 8ULL;
	uint64_t bits = die_number(die, DW_AT_data_bit_offset, offset * 8);

	if (dwarf_hasattr(die, DW_AT_bit_offset))
		bits += die_number(die, DW_AT_byte_size, member->size) * 8 - die_number(die, DW_AT_bit_offset, 0) - width;
	if (member->type->kind != TYPE_INTEGER || !width || width > unit || bits % unit + width > unit ||
	    bits / 8 > LIMIT_TYPE_SIZE)
		return false;
	member->offset = (uint32_t)(bits / unit * member->size);
	member->bit_offset = (uint8_t)(bits % unit);
	member->bit_width = (uint8_t)width;
	return true;
}

/* The members of a base class, and those of a member that has no name, count as the record's own. A virtual base has
 * no constant place. */
static bool add_member(struct record *record, Dwarf_Die *die)
{
	uint64_t offset =
		dwarf_hasattr(die, DW_AT_data_member_location) ? die_number(die, DW_AT_data_member_location, UINT64_MAX) : 0;
	const struct type *type = offset <= record->type.size ? type_of_member(record, die) : NULL;
	struct member member = {.name = die_string(die, DW_AT_name), .type = type, .offset = (uint32_t)offset};

	if (!type)
		return false;
	member.size = type->size;
	record->has_base |= dwarf_tag(die) == DW_TAG_inheritance;
	if (member.name && *member.name) {
		if (dwarf_hasattr(die, DW_AT_bit_size) && !place_bits(die, offset, &member))
			return false;
		append(record, member);
		return true;
	}
	list_each (inner, type->members) {
		member = *inner;
		member.offset += (uint32_t)offset;
		append(record, member);
	}
	return !type_is_record(type) || record_is_whole(type);
}

static bool is_text_length(const struct member *member)
{
	static const char *const names[] = {"len", "length", "_M_len", "_M_string_length"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (member->type->kind == TYPE_INTEGER && !member->bit_width && !strcmp(member->name, names[i]))
			return true;
	return false;
}

/* The first pointer and the first length, however deep. */
static void find_text(struct record *record, const struct type *part, uint32_t start)
{
	list_each (member, part->members) {
		const struct member **found = member->type->kind == TYPE_POINTER ? &record->type.text_start
		                              : is_text_length(member)           ? &record->type.text_length
		                                                                 : NULL;
		struct member placed = *member;

		placed.offset += start;
		if (found && !*found)
			*found = arena_copy(&record->types->arena, &placed, sizeof(placed));
		find_text(record, member->type, placed.offset);
	}
}

static bool is_text(struct record *record)
{
	const char *tag = record->tag;

	if (record->type.size > 4 * sizeof(uint64_t))
		return false;
	if (die_language(&record->die) == LANGUAGE_RUST)
		return !strcmp(tag, "&str") || (!strcmp(tag, "String") && type_find_member(&record->type, "vec"));
	return die_number(&record->die, GO_KIND, 0) == GO_KIND_STRING || strstr(tag, "basic_string<char,") == tag ||
	       strstr(tag, "basic_string_view<char,") == tag;
}

static void read_members(struct record *record)
{
	record->is_being_read = true;
	die_each_child (child, &record->die) {
		int tag = dwarf_tag(&child);
		bool is_member =
			tag == DW_TAG_inheritance || (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration));

		if (tag == DW_TAG_variant_part || (is_member && !add_member(record, &child)))
			record->lacks_members = true;
	}
	record->is_being_read = false;
	if (is_text(record))
		find_text(record, &record->type, 0);
	if (!record->type.text_length)
		record->type.text_start = NULL;
}

/* What tells two structs of one name apart. */
static struct table_entry *find_by_layout(struct dwarf_types *types, Dwarf_Die *die)
{
	struct buffer key = {0};
	Dwarf_Die type;

	buffer_format(&key, "%d %.200s %d", dwarf_tag(die) == DW_TAG_union_type, dwarf_diename(die) ?: "",
	              dwarf_bytesize(die));
	die_each_child (child, die) {
		if (dwarf_tag(&child) != DW_TAG_member && dwarf_tag(&child) != DW_TAG_inheritance)
			continue;

		uint64_t place[] = {die_number(&child, DW_AT_data_member_location, 0), die_number(&child, DW_AT_bit_size, 0)};

		buffer_add(&key, place, sizeof(place));
		buffer_format(&key, "%.200s", dwarf_diename(&child) ?: "");
		for (int depth = 0; depth < 4 && die_follow(depth ? &type : &child, DW_AT_type, &type); depth++) {
			buffer_format(&key, " %.1000s", dwarf_diename(&type) ?: "");
			if (dwarf_diename(&type))
				break;
		}
	}

	struct table_entry *entry = table_put(&types->records, key.bytes, key.size);

	buffer_free(&key);
	return entry;
}

/* DWARF has no alignment, and it matters only in the script's own structs. */
static void set_size(struct type *type, uint64_t size)
{
	type->size = size <= LIMIT_TYPE_SIZE ? (uint32_t)size : 0;
	type->alignment = size > LIMIT_TYPE_SIZE ? 0 : (uint32_t)((size | 8) & -(size | 8));
}

static void define(struct record *record, Dwarf_Die *die)
{
	record->die = *die;
	set_size(&record->type, die_number(die, DW_AT_byte_size, UINT64_MAX));
}

/* A unit that only points to a struct may not have its members. They are taken from another, unless units differ.
 * Returns the record, or an earlier one that has that definition. */
static struct record *find_definition(struct record *record)
{
	const struct dwarf_index *index = dwarf_types_index(record->types, record->object);
	struct dwarf_name *found = NULL;

	list_each (name, (struct dwarf_name *)table_get(&index->names, record->tag, strlen(record->tag))) {
		if (name->tag != (record->type.kind == TYPE_UNION ? DW_TAG_union_type : DW_TAG_structure_type))
			continue;
		if (found && find_by_layout(record->types, &found->die) != find_by_layout(record->types, &name->die))
			return record;
		found = name;
	}
	if (!found)
		return record;

	struct table_entry *entry = find_by_layout(record->types, &found->die);

	define(record, &found->die);
	if (!entry->value)
		entry->value = record;
	return entry->value;
}

const struct type *record_sized(const struct type *type)
{
	if (type_is_record(type) && type->pending && !type->alignment)
		find_definition(record_of(type));
	return type;
}

static void complete(const struct pending_members *pending, struct type *type)
{
	(void)pending;
	if (!type->alignment)
		find_definition(record_of(type));
	if (type->alignment)
		read_members(record_of(type));
}

static struct record *record_new(struct dwarf_types *types, struct object *object, Dwarf_Die *die)
{
	struct record *record = arena_new(&types->arena, sizeof(*record));
	bool is_union = dwarf_tag(die) == DW_TAG_union_type;
	const char *keyword = is_union ? "union" : "struct", *tag = dwarf_diename(die) ?: "";
	enum dwarf_language language = die_language(die);

	*record = (struct record){.pending = {complete}, .types = types, .object = object, .tag = tag};
	record->type =
		(struct type){.kind = is_union ? TYPE_UNION : TYPE_STRUCT, .name = keyword, .pending = &record->pending};
	if (*tag)
		record->type.name = language == LANGUAGE_C || language == LANGUAGE_OTHER
		                        ? arena_format(&types->arena, "%s %.200s", keyword, tag)
		                        : arena_format(&types->arena, "%.200s", tag);
	return record;
}

static struct namesakes *find_by_name(struct dwarf_types *types, const struct object *object, Dwarf_Die *die)
{
	char *key = memory_format("%p %d %.1000s", (const void *)object, dwarf_tag(die) == DW_TAG_union_type,
	                          dwarf_diename(die) ?: "");
	struct table_entry *entry = table_put(&types->named, key, strlen(key));

	free(key);
	if (!entry->value)
		entry->value = arena_new(&types->arena, sizeof(struct namesakes));
	return entry->value;
}

/* A declaration and its definition must be one type, whichever comes first. Only then is the index needed. */
const struct type *record_import(struct dwarf_types *types, struct object *object, Dwarf_Die *die)
{
	struct namesakes *namesakes = find_by_name(types, object, die);

	if (dwarf_hasattr(die, DW_AT_declaration)) {
		if (!namesakes->declared) {
			namesakes->declared = record_new(types, object, die);
			if (namesakes->is_defined)
				namesakes->declared = find_definition(namesakes->declared);
		}
		return &namesakes->declared->type;
	}

	struct table_entry *entry = find_by_layout(types, die);

	namesakes->is_defined = true;
	if (!entry->value && namesakes->declared)
		record_sized(&namesakes->declared->type);
	if (!entry->value)
		define(entry->value = record_new(types, object, die), die);
	return entry->value;
}

const struct type *record_opaque(struct dwarf_types *types, const char *name, uint64_t size)
{
	struct record *record = arena_new(&types->arena, sizeof(*record));

	record->type = (struct type){.kind = TYPE_STRUCT, .name = name};
	record->lacks_members = size > 0;
	set_size(&record->type, size);
	return &record->type;
}

bool record_is_whole(const struct type *type)
{
	return type->alignment && !record_of(type)->lacks_members;
}
