/* Parses each note with a parser of its own, and puts its providers' entries behind those that are known. */
#include "lang/notes.h"

#include "lang/parser.h"

/* In a provider's lists, the first entry that matches wins. */
#define APPEND(list, more)                 \
	do {                                   \
		__typeof__(&(list)) end = &(list); \
		while (*end)                       \
			end = &(*end)->next;           \
		*end = (more);                     \
	} while (0)

static void merge_providers(struct provider **known, struct provider *added)
{
	for (struct provider *next; added; added = next) {
		struct provider *same = (struct provider *)provider_find(*known, added->name);

		next = added->next;
		added->next = NULL;
		if (!same) {
			APPEND(*known, added);
			continue;
		}
		APPEND(same->probes, added->probes);
		APPEND(same->entity_rules, added->entity_rules);
		APPEND(same->stabilities, added->stabilities);
	}
}

static bool try_parsing(struct parser *parser, const struct source *source)
{
	if (setjmp(*parser->failure->escape) != 0)
		return false;
	parse_source(parser, source);
	return true;
}

/* Returns the providers that it declares. */
static struct provider *parse_note(const struct notes *notes, const struct source *source)
{
	struct checker *checker = notes->checker, outer = *checker;
	struct provider *known = checker->program->providers;
	struct settings settings = *checker->settings;
	struct error error;
	jmp_buf escape;
	struct failure failure = {&error, &escape};
	struct parser parser;

	checker->failure = &failure;
	checker->clause = NULL;
	checker->bindings = NULL;
	checker->depth = 0;
	checker->is_in_note = true;
	checker->program->providers = NULL;
	parser_init(&parser, checker, &settings, notes->request);
	if (!try_parsing(&parser, source))
		diagnostics_notice_once(notes->request->diagnostics, "ignoring the rest of a binary's own declarations: %s",
		                        error.text);
	parser_assign_stabilities(&parser);

	struct provider *declared = checker->program->providers;

	checker->program->providers = known;
	/* The names that it has defined stay. */
	memcpy(outer.definitions.tables, checker->definitions.tables, sizeof(outer.definitions.tables));
	*checker = outer;
	return declared;
}

void notes_read(struct notes *notes, const struct description *description, bool needs_types)
{
	const struct note_finder *finder = &notes->request->notes;

	if (!finder->find || (description && description->kind != DESCRIPTION_OPEN))
		return;

	const struct source_list *found = finder->find(finder->context, description, needs_types);
	struct provider *later = NULL;

	/* Backwards, so that of two types with one name, the one that was found first remains. */
	for (size_t i = found->items.count; i > notes->read_count; i--) {
		struct provider *declared = parse_note(notes, &found->items.items[i - 1]);

		merge_providers(&declared, later);
		later = declared;
	}
	merge_providers(&notes->checker->program->providers, later);
	notes->read_count = found->items.count;
}
