/* Matches the four globs of a probe description against a probe's names. */
#include "match/pattern.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

enum {
	FIELD_SIZE = 2048,
	MAX_PID_DIGITS = 7,
};

static bool is_open(const char *glob)
{
	return !glob || !*glob;
}

static bool match_start(const char *glob, const char *text, size_t length)
{
	char start[FIELD_SIZE];

	snprintf(start, sizeof(start), "%.*s", (int)length, text);
	return !fnmatch(glob, start, 0);
}

const char *match_dashes(const char *name, char *out, size_t size)
{
	size_t length = 0;

	for (; *name && length + 1 < size; name++) {
		bool is_pair = name[0] == '_' && name[1] == '_';

		out[length++] = (char)(is_pair ? '-' : *name);
		name += is_pair;
	}
	out[length] = '\0';
	return out;
}

bool match_name(const char *glob, const char *name)
{
	char plain_glob[FIELD_SIZE], plain_name[FIELD_SIZE];

	return is_open(glob) || !fnmatch(match_dashes(glob, plain_glob, sizeof(plain_glob)),
	                                 match_dashes(name, plain_name, sizeof(plain_name)), 0);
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
	const char *glob = query->has_two_fields ? query->function : query->provider;
	const char *digits = glob ? glob + match_stem_length(glob) : "";

	return strlen(digits) <= MAX_PID_DIGITS ? (pid_t)strtol(digits, NULL, 10) : 0;
}

/* A provider's own name can end in digits, so each place where the pid could start is tried. */
static bool match_provider_of_any(const char *glob, const char *provider)
{
	char start[FIELD_SIZE];

	for (size_t length = match_stem_length(glob); glob[length]; length++) {
		snprintf(start, sizeof(start), "%.*s", (int)length, glob);
		if (length && match_name(start, provider))
			return true;
	}
	return false;
}

bool match_provider(const char *glob, const struct probe_name *probe)
{
	char with_pid[FIELD_SIZE];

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
	return (struct probe_name){site->provider, object->name, site->function, site->name, pid, object};
}

bool match_names_provider(const struct probe_query *query, const char *provider)
{
	const char *glob = query->has_two_fields ? query->function : query->provider;
	size_t length = strlen(provider);

	return glob && !strncmp(glob, provider, length) && !glob[length + strspn(glob + length, "0123456789*")];
}

/* A function with several names is matched under only one, and never by the name of the one that it was split from. */
static bool match_call_site(const struct probe_query *query, const struct site *site)
{
	const char *glob = query->has_two_fields || is_open(query->function) ? "*" : query->function;

	if (!match_names_provider(query, site->provider) || fnmatch(glob, site->function, 0))
		return false;
	for (const struct site *alias = site->better_alias; alias; alias = alias->better_alias) {
		if (!fnmatch(glob, alias->function, 0))
			return false;
	}
	return true;
}

bool match_site(const struct probe_query *query, const struct object *object, const struct site *site, pid_t pid)
{
	struct probe_name probe = match_site_name(object, site, pid);

	return (site->kind == SITE_STATIC || match_call_site(query, site)) && match_probe(query, &probe);
}
