/* Writes a row for each probe in DTrace's columns, and on request the sites and arguments under it. */
#include "session/listing.h"

#include <inttypes.h>

#include "util/escape.h"

struct place {
	const struct selection *selection;
	const struct chosen_site *chosen;
};

static void add_row(struct buffer *text, const struct enabled_probe *probe)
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

static void add_argument(struct buffer *text, const struct chosen_site *chosen, uint32_t index)
{
	const struct probe_declaration *declaration = chosen->names->declaration;
	const struct site_argument *argument = &chosen->site->arguments[index];
	struct buffer type = {0};

	add_type(&type, declaration && index < declaration->parameter_count ? &declaration->parameters[index] : NULL,
	         &argument->operand);
	buffer_format(text, "\t\targs[%u]: %-30s %s", index, buffer_text(&type), argument->text);
	if (argument->problem)
		buffer_format(text, "  (unreadable: %s)", argument->problem);
	else if (argument->remark)
		buffer_format(text, "  (%s)", argument->remark);
	buffer_add_char(text, '\n');
	buffer_free(&type);
}

static void add_site(struct buffer *text, const struct demands *demands, struct place place)
{
	const struct site *site = place.chosen->site;
	const struct remark *hazard = selection_find_hazard(place.selection, demands, site);

	buffer_format(text, "\tsite 0x%" PRIx64 " in %s%s\n", site->address, place.selection->object->path,
	              site->semaphore_offset ? ", with a semaphore" : "");
	if (hazard)
		buffer_format(text, "\t\thazard: %s\n", hazard->text);
	for (uint32_t i = 0; i < site->argument_count; i++)
		add_argument(text, place.chosen, i);
	if (!site->argument_count)
		buffer_add_string(text, "\t\tno arguments\n");
}

static void add_stabilities(struct buffer *text, const struct demands *demands, const struct site *site)
{
	const struct provider *provider = provider_find(demands->program->providers, site->provider);

	list_each (stability, provider ? provider->stabilities : NULL)
		buffer_format(text, "\tstability of %s: %s\n", stability->part, stability->attributes);
}

static int compare_places(const void *left_pointer, const void *right_pointer)
{
	const struct place *left = left_pointer, *right = right_pointer;
	uint32_t left_id = left->chosen->names->id, right_id = right->chosen->names->id;

	if (left_id != right_id)
		return left_id < right_id ? -1 : 1;
	if (left->selection != right->selection)
		return strcmp(left->selection->object->path, right->selection->object->path);
	return (left->chosen > right->chosen) - (left->chosen < right->chosen);
}

static void add_static_probes(struct buffer *text, const struct roster *roster, bool is_verbose)
{
	VECTOR(struct place) places = {0};

	table_each (entry, &roster->attachments) {
		const struct selection *selection = &((const struct attachment *)entry->value)->selection;

		vector_each (chosen, &selection->sites)
			vector_push(&places, (struct place){selection, chosen});
	}
	if (places.count)
		qsort(places.items, places.count, sizeof(*places.items), compare_places);
	vector_each (place, &places) {
		if (place == places.items || place->chosen->names != place[-1].chosen->names) {
			add_row(text, place->chosen->names);
			if (is_verbose)
				add_stabilities(text, roster->attacher.demands, place->chosen->site);
		}
		if (is_verbose)
			add_site(text, roster->attacher.demands, *place);
	}
	vector_free(&places);
}

void listing_write(struct roster *roster, const struct fixed_probes *fixed, bool is_verbose, FILE *out)
{
	const struct targets *targets = roster->targets;
	bool has_targets = targets->processes.count || targets->files.objects.count || targets->cgroup.folder;
	struct buffer text = {0}, escaped = {0};

	buffer_format(&text, "%5s %10s %17s %33s %s\n", "ID", "PROVIDER", "MODULE", "FUNCTION", "NAME");
	/* Whoever lists a process or a file wants its probes, not a thousand system calls. */
	if (!has_targets || roster->attacher.demands->program->clauses)
		vector_each (probe, &fixed->items)
			add_row(&text, probe->names);
	add_static_probes(&text, roster, is_verbose);
	escape_for_terminal(&escaped, text.bytes, text.size);
	fwrite(escaped.bytes, 1, escaped.size, out);
	buffer_free(&escaped);
	buffer_free(&text);
}
