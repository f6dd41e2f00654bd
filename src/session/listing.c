/* Writes a row for each probe in DTrace's columns, and on request the sites and arguments under it. */
#include "session/listing.h"

#include <inttypes.h>

#include "util/escape.h"

struct place {
	const struct named_probe *probe;
	const struct object *object;
	const struct matched_site *matched;
};

static void add_row(struct buffer *text, const struct named_probe *probe)
{
	buffer_format(text, "%5u %10s %17s %33s %s\n", probe->id, probe->provider, probe->module, probe->function,
	              probe->name);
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

static void add_site(struct buffer *text, struct place place)
{
	const struct site *site = &place.matched->site;

	buffer_format(text, "\tsite 0x%" PRIx64 " in %s%s\n", site->address, place.object->path,
	              site->semaphore_offset ? ", with a semaphore" : "");
	if (place.matched->declared_hazard)
		buffer_format(text, "\t\thazard: %s\n", place.matched->declared_hazard);
	for (uint32_t i = 0; i < site->argument_count; i++)
		add_argument(text, place, i);
	if (!site->argument_count)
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

static void add_probes_in_files(struct buffer *text, const struct match_set *set, bool is_verbose)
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
			add_row(text, place->probe);
			if (is_verbose)
				add_stabilities(text, set->requests.program, &place->matched->site);
		}
		if (is_verbose)
			add_site(text, *place);
	}
	vector_free(&places);
}

void listing_write(const struct match_set *matches, bool shows_builtins, bool is_verbose, FILE *out)
{
	struct buffer text = {0}, escaped = {0};

	buffer_format(&text, "%5s %10s %17s %33s %s\n", "ID", "PROVIDER", "MODULE", "FUNCTION", "NAME");
	vector_each (match, &matches->builtins.items)
		if (shows_builtins && match->requests.items.count)
			add_row(&text, probe_ids_at(&matches->ids, match->id));
	add_probes_in_files(&text, matches, is_verbose);
	escape_for_terminal(&escaped, text.bytes, text.size);
	fwrite(escaped.bytes, 1, escaped.size, out);
	buffer_free(&escaped);
	buffer_free(&text);
}
