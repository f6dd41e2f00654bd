/* Matches the four globs of a probe description against a probe's names. */
#include "match/pattern.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "match/function_names.h"
#include "util/dashes.h"

enum {
	MAX_PID_DIGITS = 7,
};

static bool is_open(const char *glob)
{
	return !glob || !*glob;
}

static bool match_start(const char *glob, const char *text, size_t length)
{
	char start[MATCH_FIELD_SIZE];

	snprintf(start, sizeof(start), "%.*s", (int)length, text);
	return !fnmatch(glob, start, 0);
}

bool match_name(const char *glob, const char *name)
{
	char plain_glob[MATCH_FIELD_SIZE], plain_name[MATCH_FIELD_SIZE];

	return is_open(glob) || !fnmatch(dashes_put(glob, plain_glob, sizeof(plain_glob)),
	                                 dashes_put(name, plain_name, sizeof(plain_name)), 0);
}

bool match_is_literal(const char *glob)
{
	return !is_open(glob) && !strpbrk(glob, "*?[");
}

const char *match_query_provider(const struct probe_query *query)
{
	const char *glob = query->has_two_fields ? query->function : query->provider;

	return glob ? glob : "";
}

size_t match_stem_length(const char *text)
{
	size_t length = strlen(text);

	while (length && isdigit((unsigned char)text[length - 1]))
		length--;
	return length;
}

pid_t match_query_pid(const struct probe_query *query)
{
	const char *glob = match_query_provider(query), *digits = glob + match_stem_length(glob);

	return strlen(digits) <= MAX_PID_DIGITS ? (pid_t)strtol(digits, NULL, 10) : 0;
}

/* The length of the part of a glob that stands for one character, or of a `*`. */
static size_t element_length(const char *glob)
{
	if (*glob == '\\' && glob[1])
		return 2;
	if (*glob != '[')
		return 1;

	const char *at = glob + 1 + (glob[1] == '!' || glob[1] == '^');

	for (at += *at == ']'; *at && *at != ']'; at++)
		if (at[0] == '[' && at[1] == ':' && strstr(at, ":]"))
			at = strstr(at, ":]") + 1;
	return *at ? (size_t)(at + 1 - glob) : 1;
}

static bool can_be_digit(const char *element, size_t length)
{
	char glob[MATCH_FIELD_SIZE];

	snprintf(glob, sizeof(glob), "%.*s", (int)length, element);
	for (char digit[] = "0"; *digit <= '9'; ++*digit)
		if (!fnmatch(glob, digit, 0))
			return true;
	return false;
}

/* A provider's own name can end in digits, so each place is tried from which the rest of the glob could be a pid. */
static bool match_provider_of_any(const char *glob, const char *provider)
{
	char start[MATCH_FIELD_SIZE];
	size_t first = 0;

	for (size_t at = 0, length; glob[at]; at += length) {
		length = element_length(glob + at);
		if (!can_be_digit(glob + at, length))
			first = at + length;
	}
	for (size_t at = first; glob[at]; at += element_length(glob + at)) {
		snprintf(start, sizeof(start), "%.*s", (int)at, glob);
		if (at && match_name(start, provider))
			return true;
	}
	return false;
}

bool match_provider(const char *glob, const struct probe_name *probe)
{
	char with_pid[MATCH_FIELD_SIZE];

	if (match_name(glob, probe->provider))
		return true;
	if (probe->pid == MATCH_NO_PID)
		return false;
	if (probe->pid == MATCH_ANY_PID)
		return match_provider_of_any(glob, probe->provider);
	snprintf(with_pid, sizeof(with_pid), "%s%d", probe->provider, probe->pid);
	return match_name(glob, with_pid);
}

/* "python3.11" is also "python3" and "python"; "libruby-3.1.so" is also "libruby". */
static bool can_cut_file_name(const char *name, size_t length)
{
	const char *rest = name + length;

	if (*rest == '.')
		return true;
	if (*rest == '-')
		return isdigit((unsigned char)rest[1]);
	return isalpha((unsigned char)rest[-1]) && isdigit((unsigned char)*rest) && rest[strspn(rest, "0123456789")] == '.';
}

static bool match_file_name(const char *glob, const char *name)
{
	if (!fnmatch(glob, name, 0))
		return true;
	for (size_t length = 1; length < NAME_MAX && name[length - 1]; length++) {
		if (can_cut_file_name(name, length) && match_start(glob, name, length))
			return true;
	}
	return false;
}

bool match_module(const char *glob, const struct object *object)
{
	return is_open(glob) || match_file_name(glob, object->name) ||
	       (object->soname && match_file_name(glob, object->soname)) || (object->is_program && !strcmp(glob, "a.out"));
}

bool match_probe_module(const char *glob, const struct probe_name *probe)
{
	return probe->object ? match_module(glob, probe->object) : is_open(glob) || !fnmatch(glob, probe->module, 0);
}

bool match_function(const char *glob, const char *function)
{
	if (is_open(glob) || !fnmatch(glob, function, 0))
		return true;

	size_t length = strcspn(function, ".@");

	return length && function[length] && match_start(glob, function, length);
}

bool match_probe(const struct probe_query *query, const struct probe_name *probe)
{
	if (!match_name(query->name, probe->name))
		return false;
	if (query->has_two_fields && match_provider(query->function, probe))
		return true;
	return match_function(query->function, probe->function) && match_provider(query->provider, probe) &&
	       match_probe_module(query->module, probe);
}

struct probe_name match_site_name(const struct object *object, const struct site *site, pid_t pid)
{
	return (struct probe_name){site->provider, object->name,        site->function, site->name, pid,
	                           object,         site->argument_count};
}

bool match_names_provider(const struct probe_query *query, const char *provider)
{
	const char *glob = match_query_provider(query);
	size_t length = strlen(provider);

	return !strncmp(glob, provider, length) && !glob[length + strspn(glob + length, "0123456789*")];
}

/* A function with several names is matched under only one, and never by the name of the one that it was split from. */
static bool match_call_site(const struct probe_query *query, const struct site *site)
{
	const char *glob = query->has_two_fields || is_open(query->function) ? "*" : query->function;

	if (!match_names_provider(query, site->provider) || !match_name(query->name, site->name) ||
	    !function_is_named(glob, site->function))
		return false;
	while (site->better_alias) {
		site -= site->better_alias;
		if (function_is_named(glob, site->function))
			return false;
	}
	return true;
}

bool match_site(const struct probe_query *query, const struct object *object, const struct site *site, pid_t pid)
{
	struct probe_name probe = match_site_name(object, site, pid);
	struct probe_query rest = *query;

	if (site->kind == SITE_STATIC)
		return match_probe(query, &probe);
	if (!query->has_two_fields)
		rest.function = NULL;
	return match_call_site(query, site) && match_probe(&rest, &probe);
}
