/* Finds the probes whose names come nearest to a description that matched none. */
#include "match/suggest.h"

#include <stdio.h>

#include "util/dashes.h"
#include "util/distance.h"
#include "util/table.h"

enum {
	MAX_SHOWN = 3,
	SMALLEST_FAMILY = 8, /* so many names that differ only in a final number are shown as a range */
	COMPARED_SIZE = 96,
};

struct suggestion {
	struct probe_name probe;
	size_t distance;
	bool shows_provider, shows_module, shows_function; /* the fields that the query got wrong, besides the name */
};

/* A name that holds all that was typed is as near as one slip. */
static size_t field_distance(const char *glob, const char *text)
{
	char typed[COMPARED_SIZE], actual[COMPARED_SIZE];
	size_t length = 0;

	dashes_put(glob, typed, sizeof(typed));
	dashes_put(text, actual, sizeof(actual));
	for (const char *at = typed; *at; at++) {
		if (*at != '*')
			typed[length++] = *at;
	}
	typed[length] = '\0';
	if (length > 2 && strcasestr(actual, typed))
		return 1;
	return edit_distance(typed, actual);
}

static size_t provider_distance(const char *glob, const struct probe_name *probe)
{
	char stem[COMPARED_SIZE];

	snprintf(stem, sizeof(stem), "%.*s", (int)match_stem_length(glob), glob);
	return field_distance(stem, probe->provider);
}

static struct suggestion measure(const struct probe_query *query, const struct probe_name *probe)
{
	struct suggestion offer = {
		.probe = *probe,
		.shows_provider = !match_provider(query->provider, probe),
		.shows_module = !match_probe_module(query->module, probe),
		.shows_function = !match_function(query->function, probe->function),
	};

	/* A provider that was named rightly outweighs a like name in another. */
	if (offer.shows_provider)
		offer.distance += 2 * provider_distance(query->provider, probe);
	if (offer.shows_module)
		offer.distance += field_distance(query->module, probe->module);
	if (offer.shows_function)
		offer.distance += field_distance(query->function, probe->function);
	if (!match_name(query->name, probe->name))
		offer.distance += field_distance(query->name, probe->name);
	return offer;
}

void suggestions_offer(struct suggestions *suggestions, const struct probe_name *probe)
{
	const struct probe_query *query = suggestions->query;
	struct suggestion offer = measure(query, probe);

	if (query->has_two_fields) {
		struct probe_query as_provider = {.provider = query->function, .name = query->name};
		struct suggestion other = measure(&as_provider, probe);

		if (other.distance <= offer.distance || !*probe->function)
			offer = other;
	}
	vector_push(&suggestions->offers, offer);
}

void suggestions_offer_site(struct suggestions *suggestions, const struct object *object, const struct site *site,
                            pid_t pid)
{
	struct probe_name probe = match_site_name(object, site, pid);

	if (!site->problem && (site->kind == SITE_STATIC || match_names_provider(suggestions->query, site->provider)))
		suggestions_offer(suggestions, &probe);
}

static int compare_offers(const void *left_item, const void *right_item)
{
	const struct suggestion *left = left_item, *right = right_item;

	if (left->distance != right->distance)
		return left->distance < right->distance ? -1 : 1;

	int order = strverscmp(left->probe.name, right->probe.name);

	if (!order)
		order = strcmp(left->probe.provider, right->probe.provider);
	return order ? order : strcmp(left->probe.function, right->probe.function);
}

/* Gives as many fields as it takes to put the query right. */
static char *describe(const struct suggestion *offer)
{
	const struct probe_name *probe = &offer->probe;

	if (!offer->shows_provider && !offer->shows_module && !offer->shows_function)
		return memory_string(probe->name);
	return memory_format("%s:%s:%s:%s", probe->provider, offer->shows_module ? probe->module : "",
	                     offer->shows_function ? probe->function : "", probe->name);
}

static void add_nearest(const struct suggestions *suggestions, size_t limit, struct buffer *out)
{
	size_t farthest = suggestions->offers.items[0].distance * 3 / 2 + 1;
	struct table shown = {0};

	vector_each (offer, &suggestions->offers) {
		if (shown.count == limit || offer->distance > farthest)
			break;

		char *text = describe(offer);

		table_put(&shown, text, strlen(text));
		free(text);
	}
	table_each (entry, &shown)
		buffer_format(out, "%s%s", entry == shown.first ? "nearest: " : ", ", entry->key);
	table_free(&shown, NULL);
}

/* Returns whether the nearest name is one of a numbered family, and then the family's ends. */
static bool find_family(const struct suggestions *suggestions, const char **first, const char **last)
{
	const struct probe_name *nearest = &suggestions->offers.items[0].probe;
	size_t stem = match_stem_length(nearest->name), count = 0;

	*first = *last = nearest->name;
	vector_each (offer, &suggestions->offers) {
		const char *name = offer->probe.name;

		if (match_stem_length(name) != stem || !name[stem] || strncmp(name, nearest->name, stem) != 0 ||
		    strcmp(offer->probe.provider, nearest->provider) != 0)
			continue;
		count++;
		if (strverscmp(name, *first) < 0)
			*first = name;
		if (strverscmp(name, *last) > 0)
			*last = name;
	}
	return count >= SMALLEST_FAMILY && strcmp(*first, *last) != 0;
}

void suggestions_finish(struct suggestions *suggestions, struct buffer *out)
{
	const char *first, *last;

	if (!suggestions->offers.count)
		return;
	qsort(suggestions->offers.items, suggestions->offers.count, sizeof(struct suggestion), compare_offers);

	bool is_family = find_family(suggestions, &first, &last);

	add_nearest(suggestions, is_family ? 1 : MAX_SHOWN, out);
	if (is_family)
		buffer_format(out, "; there are %s to %s", first, last);
	vector_free(&suggestions->offers);
}
