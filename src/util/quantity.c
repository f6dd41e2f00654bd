/* Parsing counts, sizes and times. */
#include "util/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/memory.h"

static const struct time_unit {
	const char *name, *long_name;
	uint64_t nanoseconds; /* 0 for a frequency */
} time_units[] = {
	{"ns", "nsec", 1},         {"us", "usec", 1000},         {"ms", "msec", 1000000},      {"s", "sec", 1000000000},
	{"m", "min", 60000000000}, {"h", "hour", 3600000000000}, {"d", "day", 86400000000000}, {"hz", "hz", 0},
};

/* Returns what follows the number, or NULL. */
static const char *parse_number(const char *text, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return errno ? NULL : end;
}

bool quantity_parse_count(const char *text, uint64_t *count)
{
	const char *rest = parse_number(text, count);

	return rest && !*rest;
}

bool quantity_parse_size(const char *text, uint64_t *bytes)
{
	static const char suffixes[] = "kmgt";
	const char *rest = parse_number(text, bytes);

	if (!rest)
		return false;
	if (!*rest)
		return true;
	const char *suffix = strchr(suffixes, tolower((unsigned char)*rest));
	return suffix && !rest[1] && !__builtin_mul_overflow(*bytes, 1ULL << (10 * (suffix - suffixes + 1)), bytes);
}

static const struct time_unit *find_time_unit(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(time_units); i++)
		if (!strcasecmp(name, time_units[i].name) || !strcasecmp(name, time_units[i].long_name))
			return &time_units[i];
	return NULL;
}

bool quantity_parse_time(const char *text, const char *bare_unit, uint64_t *nanoseconds)
{
	size_t length = strspn(text, "0123456789.");
	char *end;
	double number = strtod(text, &end);
	const struct time_unit *unit = find_time_unit(text[length] ? text + length : bare_unit);

	if (!length || end != text + length || !unit || (!unit->nanoseconds && number <= 0))
		return false;
	double value = unit->nanoseconds ? number * (double)unit->nanoseconds : 1e9 / number;
	if (value >= (double)INT64_MAX)
		return false;
	*nanoseconds = (uint64_t)value;
	return true;
}
