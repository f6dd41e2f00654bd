/* Looks addresses up in a file's symbols and DWARF, and counts those that have no answer. */
#include "stacks/native_names.h"

#include <inttypes.h>

#include "elf/lines.h"
#include "elf/package.h"
#include "elf/symbols.h"

/* A file is worth a notice when it lacks so many frames, and they are at least a part in so many of all. */
enum {
	MANY_FRAMES = 100,
	NOTABLE_SHARE = 5,
};

struct named_file {
	struct object *object;
	struct table lines; /* an address -> struct symbol_names, with only what DWARF gives */
	uint64_t unnamed_count;
};

static struct named_file *find_file(struct native_names *known, struct object *object)
{
	uintptr_t key = (uintptr_t)object;
	struct table_entry *entry = table_put(&known->files, &key, sizeof(key));

	if (!entry->value)
		entry->value = arena_copy(&known->arena, &(struct named_file){.object = object}, sizeof(struct named_file));
	return entry->value;
}

static struct symbol_names *read_lines(struct native_names *known, struct object *object, uint64_t address)
{
	struct source_line levels[LINES_MAX_LEVELS];
	size_t count = lines_at(object_debug_info(object), address, levels);
	struct symbol_names *outer = arena_new(&known->arena, (count ?: 1) * sizeof(*outer));

	for (size_t i = 0; i < count; i++) {
		outer[i ? count - i : 0] = (struct symbol_names){
			.module = object->name,
			.function = i ? demangler_name(&known->demangler, levels[i].function) : NULL,
			.file = levels[i].file,
			.line = levels[i].line,
			.is_inlined = i > 0,
		};
	}
	outer->inlined = outer + 1;
	outer->inlined_count = count ? count - 1 : 0;
	return outer;
}

void native_names_find(struct native_names *known, struct object *object, uint64_t address, struct symbol_names *names)
{
	struct named_file *file = find_file(known, object);
	const struct symbol *symbol =
		symbols_any_at(object_symbols(object), address) ?: symbols_any_at(object_all_symbols(object), address);

	if (known->wants_lines) {
		struct table_entry *entry = table_put(&file->lines, &address, sizeof(address));

		if (!entry->value)
			entry->value = read_lines(known, object, address);
		*names = *(const struct symbol_names *)entry->value;
	}
	names->module = object->name;
	if (symbol) {
		names->function = demangler_name(&known->demangler, symbol->name);
		names->offset = address - symbol->address;
	} else {
		names->address = elf_file_offset(object->file, address, 1, 0) ?: address;
	}
	file->unnamed_count += !symbol;
	known->frame_count++;
}

static void explain_file(const struct native_names *known, const struct named_file *file,
                         const struct diagnostics *diagnostics)
{
	const struct debug_info *info = file->object->debug_info;
	bool lacks_names = file->unnamed_count >= MANY_FRAMES &&
	                   file->unnamed_count * NOTABLE_SHARE >= known->frame_count &&
	                   object_all_symbols(file->object)->is_stripped;
	bool lacks_lines = known->wants_lines && info && !info->dwarf && file->object->is_program;
	struct buffer advice = {0};

	if (known->wants_lines && info && info->problem)
		diagnostics_notice(diagnostics, "the DWARF of %s gives no lines: %s", file->object->path, info->problem);
	else if (lacks_names || lacks_lines)
		package_add_debug_advice(&advice, file->object);
	if (advice.size && lacks_names)
		diagnostics_notice(diagnostics, "%" PRIu64 "%% of the frames have no name, because %s is stripped\n  %s",
		                   file->unnamed_count * 100 / known->frame_count, file->object->path, buffer_text(&advice));
	else if (advice.size)
		diagnostics_notice(diagnostics, "%s has no DWARF, so its frames have no lines\n  %s", file->object->path,
		                   buffer_text(&advice));
	buffer_free(&advice);
}

void native_names_explain(const struct native_names *known, const struct diagnostics *diagnostics)
{
	table_each (entry, &known->files) {
		const struct named_file *file = entry->value;

		/* The vDSO has no package. */
		if (*file->object->path == '/')
			explain_file(known, file, diagnostics);
	}
}

void native_names_free(struct native_names *known)
{
	table_each (entry, &known->files)
		table_free(&((struct named_file *)entry->value)->lines, NULL);
	table_free(&known->files, NULL);
	demangler_free(&known->demangler);
	arena_free(&known->arena);
}
