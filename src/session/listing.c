/* Writes a row for each probe in DTrace's columns, and on request the sites and arguments under it. */
#include "session/listing.h"

#include <inttypes.h>

#include "dwarf/prototype.h"
#include "util/demangle.h"
#include "util/escape.h"

struct place {
	const struct named_probe *probe;
	struct object *object;
	const struct matched_site *matched;
};

static void add_row(struct buffer *text, const struct named_probe *probe, bool is_function)
{
	struct buffer written = {0};

	buffer_format(text, "%5u %10s %17s %33s %s", probe->id, probe->provider, probe->module, probe->function,
	              probe->name);
	if (is_function && demangle(probe->function, DEMANGLE_WHOLE, &written))
		buffer_format(text, "  %s", buffer_text(&written));
	buffer_add_char(text, '\n');
	buffer_free(&written);
}

/* Without a declaration, the note's size and sign are all that is known. */
static void add_type(struct buffer *text, const struct probe_parameter *parameter, const struct abi_operand *operand)
{
	if (parameter) {
		const char *type = parameter->type->name;

		buffer_add_string(text, type);
		if (parameter->name)
			buffer_format(text, "%s%s", type[strlen(type) - 1] == '*' ? "" : " ", parameter->name);
	} else if (operand->flags & ABI_OPERAND_FLOAT) {
		buffer_add_string(text, operand->size == sizeof(float) ? "float" : "double");
	} else if (operand->size) {
		buffer_format(text, "%sint%d_t", operand->flags & ABI_OPERAND_SIGNED ? "" : "u", operand->size * 8);
	}
}

static void add_argument(struct buffer *text, struct place place, uint32_t index)
{
	const struct probe_declaration *declaration = place.probe->declaration;
	const struct site_argument *argument = &place.matched->site.arguments[index];
	struct buffer type = {0};

	add_type(&type, declaration && index < declaration->parameter_count ? &declaration->parameters[index] : NULL,
	         &argument->operand);
	buffer_format(text, "\t\targs[%u]: %-30s %s", index, buffer_text(&type), argument->text);
	if (argument->problem)
		buffer_format(text, "  (unreadable: %s)", argument->problem);
	else if (argument->remark)
		buffer_format(text, "  (%s)", argument->remark);
	if (place.matched->site.key && place.matched->site.key->argument == index)
		buffer_add_string(text, "  (the key)");
	buffer_add_char(text, '\n');
	buffer_free(&type);
}

static void add_signature(struct buffer *text, const char *function, const struct prototype *prototype)
{
	struct buffer name = {0};

	buffer_add_string(text, prototype->leaving_count > 2   ? "\t\t("
	                        : prototype->leaving_count > 1 ? "\t\t"
	                                                       : "\t\tvoid");
	for (uint32_t i = 1; i < prototype->leaving_count; i++)
		buffer_format(text, "%s%s", i > 1 ? ", " : "", prototype->leaving.parameters[i].type->name);
	buffer_format(text, "%s %s(", prototype->leaving_count > 2 ? ")" : "",
	              demangle(function, DEMANGLE_NAME, &name) ? buffer_text(&name) : function);
	for (uint32_t i = 0; i < prototype->entry_count; i++) {
		buffer_add_string(text, i ? ", " : "");
		add_type(text, &prototype->entry.parameters[i], NULL);
	}
	buffer_add_string(text, prototype->has_more ? ", ...)\n" : ")\n");
	buffer_free(&name);
}

static void add_prototype(struct buffer *text, const struct site *site, const struct prototype *prototype)
{
	bool is_entry = site->kind == SITE_ENTRY;

	add_signature(text, site->function, prototype);
	for (uint32_t i = 0; i < (is_entry ? prototype->entry_count : prototype->leaving_count); i++) {
		const struct probe_parameter *parameter = &(is_entry ? prototype->entry : prototype->leaving).parameters[i];
		struct buffer type = {0};

		add_type(&type, parameter, NULL);
		buffer_format(text, "\t\targs[%u]: %-30s ", i, buffer_text(&type));
		if (parameter->problem)
			buffer_format(text, "(unreadable: %s)\n", parameter->problem);
		else
			buffer_format(text, "arg%u, %s\n", parameter->argument, site->arguments[parameter->argument].text);
		buffer_free(&type);
	}
}

static void add_site(struct buffer *text, struct place place, const struct prototype *prototype)
{
	const struct site *site = &place.matched->site;

	buffer_format(text, "\tsite 0x%" PRIx64 " in %s%s\n", site->address, place.object->path,
	              site->semaphore_offset ? ", with a semaphore" : "");
	if (place.matched->declared_hazard)
		buffer_format(text, "\t\thazard: %s\n", place.matched->declared_hazard);
	if (prototype)
		add_prototype(text, site, prototype);
	for (uint32_t i = 0; !prototype && i < site->argument_count; i++)
		add_argument(text, place, i);
	if (!site->argument_count)
		buffer_add_string(text, "\t\tno arguments\n");
}

static const struct prototype *prototype_at(const struct match_set *set, struct dwarf_types *types, struct place place)
{
	const struct site *site = &place.matched->site;
	const struct probe_source *source =
		site->kind == SITE_STATIC ? NULL : probe_sources_find(set->requests.sources, site->provider);

	return source && source->has_prototypes ? prototype_find(types, place.object, site->address) : NULL;
}

static void add_parameters(struct buffer *text, const struct probe_declaration *declaration)
{
	const struct probe_declaration *shown = declaration->translated ? declaration->translated : declaration;

	for (uint32_t i = 0; i < shown->parameter_count; i++) {
		buffer_format(text, "\t\targs[%u]: ", i);
		add_type(text, &shown->parameters[i], &(struct abi_operand){0});
		buffer_add_char(text, '\n');
	}
	if (!shown->parameter_count)
		buffer_add_string(text, "\t\tno arguments\n");
}

static void add_stabilities(struct buffer *text, const struct program *program, const struct site *site)
{
	const struct provider *provider = provider_find(program->providers, site->provider);

	list_each (stability, provider ? provider->stabilities : NULL)
		buffer_format(text, "\tstability of %s: %s\n", stability->part, stability->attributes);
}

static int compare_places(const void *left_pointer, const void *right_pointer)
{
	const struct place *left = left_pointer, *right = right_pointer;

	if (left->probe != right->probe)
		return left->probe->id < right->probe->id ? -1 : 1;
	if (left->object != right->object)
		return strcmp(left->object->path, right->object->path);
	return (left->matched > right->matched) - (left->matched < right->matched);
}

static void add_probes_in_files(struct buffer *text, const struct match_set *set, struct dwarf_types *types,
                                bool is_verbose)
{
	VECTOR(struct place) places = {0};

	table_each (entry, &set->files) {
		const struct file_matches *matches = ((const struct matched_file *)entry->value)->matches;

		vector_each (matched, &matches->sites) {
			struct probe_name name = matched_site_name(matches, matched);

			vector_push(&places, (struct place){probe_ids_find(&set->ids, &name), matches->subject.object, matched});
		}
	}
	if (places.count)
		qsort(places.items, places.count, sizeof(*places.items), compare_places);
	vector_each (place, &places) {
		if (place == places.items || place->probe != place[-1].probe) {
			add_row(text, place->probe, place->matched->site.kind != SITE_STATIC);
			if (is_verbose)
				add_stabilities(text, set->requests.program, &place->matched->site);
		}
		if (is_verbose)
			add_site(text, *place, prototype_at(set, types, *place));
	}
	vector_free(&places);
}

void listing_write(const struct match_set *matches, struct dwarf_types *types, bool shows_builtins, bool is_verbose,
                   FILE *out)
{
	struct buffer text = {0}, escaped = {0};

	buffer_format(&text, "%5s %10s %17s %33s %s\n", "ID", "PROVIDER", "MODULE", "FUNCTION", "NAME");
	vector_each (match, &matches->builtins.items) {
		if (!shows_builtins || !match->requests.items.count)
			continue;
		add_row(&text, probe_ids_at(&matches->ids, match->id), false);
		if (is_verbose && match->probe.declaration)
			add_parameters(&text, match->probe.declaration);
	}
	add_probes_in_files(&text, matches, types, is_verbose);
	escape_for_terminal(&escaped, text.bytes, text.size);
	fwrite(escaped.bytes, 1, escaped.size, out);
	buffer_free(&escaped);
	buffer_free(&text);
}
