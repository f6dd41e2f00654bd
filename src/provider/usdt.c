/* Static probes: the sites that a file's .note.stapsdt describes, under whichever providers the notes name. */
#include "provider/provider.h"
#include "uprobe/attachment_set.h"

static void list_sites(struct object *object, struct site_list *list)
{
	vector_each (site, &object->sites)
		vector_push(&list->sites, *site);
	vector_each (site, &object->dead_sites)
		vector_push(&list->sites, *site);
}

const struct provider_descriptor provider_usdt = {
	.probes = {.list_sites = list_sites, .program = &program_uprobe},
};
