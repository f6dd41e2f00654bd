/* The table of options, and how each kind of value is read. */
#include "util/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/quantity.h"

#define MIB (1ULL << 20)

struct option {
	const char *name;
	/* `value` is never NULL. */
	int (*parse)(const struct option *option, const char *value, uint64_t *result, struct error *error);
	const char *words; /* for a choice: the values, between bars; the result is the place of the one given */
	uint64_t minimum, maximum;
	bool is_capped;      /* a value above the maximum is lowered to it, as DTrace lowers its buffer sizes */
	bool is_dynamic;     /* setopt() may change it */
	size_t offset, size; /* of the member, a bool or a uint64_t; the size is 0 if the option has no effect here */
};

/* The place of `word` in a list such as "a|b|c", or -1. */
static int find_word(const char *words, const char *word)
{
	for (int place = 0; *words; place++) {
		size_t length = strcspn(words, "|");

		if (length == strlen(word) && !strncasecmp(words, word, length))
			return place;
		words += length + (words[length] == '|');
	}
	return -1;
}

static int parse_flag(const struct option *option, const char *value, uint64_t *result, struct error *error)
{
	*result = !*value || find_word("on|yes|true|set|enable|enabled|1", value) >= 0;
	if (!*result && find_word("off|no|false|unset|disable|disabled|0", value) < 0)
		return error_set(error, EINVAL, "option %s is on or off, not '%s'", option->name, value);
	return 0;
}

static int parse_choice(const struct option *option, const char *value, uint64_t *result, struct error *error)
{
	int place = find_word(option->words, value);

	if (place < 0)
		return error_set(error, EINVAL, "option %s needs one of %s, not '%s'", option->name, option->words, value);
	*result = (uint64_t)place;
	return 0;
}

static int parse_size(const struct option *option, const char *value, uint64_t *result, struct error *error)
{
	if (!quantity_parse_size(value, result))
		return error_set(error, EINVAL, "option %s needs a number such as 512, 64k or 16m, not '%s'", option->name,
		                 value);
	if (option->is_capped && *result > option->maximum)
		*result = option->maximum;
	if (*result < option->minimum || *result > option->maximum)
		return error_set(error, EINVAL, "option %s goes from %" PRIu64 " to %" PRIu64 "; %s is outside that",
		                 option->name, option->minimum, option->maximum, value);
	return 0;
}

static int parse_rate(const struct option *option, const char *value, uint64_t *result, struct error *error)
{
	*result = 0; /* as in DTrace, with no value */
	if (*value && !quantity_parse_time(value, "hz", result))
		return error_set(error, EINVAL, "option %s needs a rate such as 10hz or 100ms, not '%s'", option->name, value);
	return 0;
}

static int parse_anything(const struct option *option, const char *value, uint64_t *result, struct error *error)
{
	*result = 0;
	return *value ? 0 : error_set(error, EINVAL, "option %s needs a value: %s=VALUE", option->name, option->name);
}

static int refuse(const struct option *option, const char *value, uint64_t *result, struct error *error)
{
	(void)value;
	*result = 0;
	return error_set(error, EINVAL, "option %s is not supported: %s", option->name, option->words);
}

#define MEMBER(member) .offset = offsetof(struct settings, member), .size = sizeof((struct settings){0}.member)
#define FLAG(member) .name = #member, .parse = parse_flag, MEMBER(member)
#define SIZE(member, low, high) \
	.name = #member, .parse = parse_size, .minimum = (low), .maximum = (high), MEMBER(member)
#define IGNORED(text, parser) .name = (text), .parse = (parser), .maximum = INT64_MAX

static const struct option options[] = {
	{FLAG(aggnonzero), .is_dynamic = true},
	{SIZE(aggrows, 0, INT32_MAX), .is_dynamic = true},
	{SIZE(aggsize, 0, 256 * MIB), .is_capped = true},
	{FLAG(aggsortkey), .is_dynamic = true},
	{SIZE(aggsortkeypos, 0, INT32_MAX), .is_dynamic = true},
	{SIZE(aggsortpos, 0, INT32_MAX), .is_dynamic = true},
	{FLAG(aggsortrev), .is_dynamic = true},
	{FLAG(argref)},
	{SIZE(bufsize, 0, 256 * MIB), .is_capped = true},
	{FLAG(debug)},
	{FLAG(defaultargs)},
	{FLAG(destructive)},
	{SIZE(dynvarsize, 1, 16384 * MIB), .is_capped = true},
	{FLAG(entities)},
	{FLAG(errtags)},
	{FLAG(flowindent), .is_dynamic = true},
	{SIZE(frames, 0, SETTINGS_MAX_FRAMES)},
	{"inline", parse_choice, "off|on|auto", MEMBER(inlining)},
	{FLAG(lines)},
	{SIZE(maxentities, 1, 64 * MIB)},
	{FLAG(nativeframes)},
	{SIZE(nspec, 0, SETTINGS_MAX_NSPEC)},
	{FLAG(pushdown)},
	{FLAG(quiet), .is_dynamic = true},
	{FLAG(rawbytes), .is_dynamic = true},
	{"scope", parse_choice, "target|system", MEMBER(system_scope)},
	{SIZE(scratchsize, 0, SETTINGS_MAX_SCRATCHSIZE)},
	{FLAG(sleepable)},
	{SIZE(specsize, 0, 1024 * MIB), .is_capped = true},
	{SIZE(stackindent, 0, 1024), .is_dynamic = true},
	{FLAG(stacktable), .is_dynamic = true},
	{SIZE(strsize, 2, SETTINGS_MAX_STRSIZE)},
	{FLAG(task_storage)},
	{FLAG(tracefs)},
	{SIZE(unwindsize, 0, 256 * MIB), .is_capped = true},
	{FLAG(uprobe_multi)},
	{SIZE(stackframes, 1, SETTINGS_MAX_USTACKFRAMES), .is_capped = true},
	{SIZE(ustackframes, 1, SETTINGS_MAX_USTACKFRAMES), .is_capped = true},
	{FLAG(wide_nop)},
	{FLAG(zdefs)},

	/* Scripts tune other DTraces with these. Their values are checked, so that a script that runs here runs there. */
	{IGNORED("agghist", parse_flag), .is_dynamic = true},
	{IGNORED("aggpack", parse_flag), .is_dynamic = true},
	{IGNORED("aggpercpu", parse_flag)},
	{IGNORED("aggrate", parse_rate), .is_dynamic = true},
	{IGNORED("aggzoom", parse_flag), .is_dynamic = true},
	{IGNORED("amin", parse_anything)},
	{IGNORED("bpflogsize", parse_size)},
	{IGNORED("bufpolicy", parse_choice), .words = "switch|fill|ring"},
	{IGNORED("bufresize", parse_choice), .words = "auto|manual"},
	{IGNORED("cleanrate", parse_rate)},
	{IGNORED("droptags", parse_flag)},
	{IGNORED("empty", parse_flag)},
	{IGNORED("encoding", parse_choice), .words = "ascii|utf8"},
	{IGNORED("evaltime", parse_choice), .words = "exec|preinit|postinit|main"},
	{IGNORED("iregs", parse_size)},
	{IGNORED("jstackframes", parse_size)},
	{IGNORED("jstackstrsize", parse_size)},
	{IGNORED("knodefs", parse_flag)},
	{IGNORED("late", parse_choice), .words = "dynamic|static"},
	{IGNORED("lazyload", parse_flag)},
	{IGNORED("linkmode", parse_choice), .words = "dynamic|kernel|static"},
	{IGNORED("lockmem", parse_anything)},
	{IGNORED("mangled", parse_flag)},
	{IGNORED("maxframes", parse_size)},
	{IGNORED("nolibs", parse_flag)},
	{IGNORED("pcapsize", parse_size)},
	{IGNORED("pgmax", parse_size)},
	{IGNORED("preallocate", parse_size)},
	{IGNORED("quietresize", parse_flag), .is_dynamic = true},
	{IGNORED("statusrate", parse_rate), .is_dynamic = true},
	{IGNORED("stdc", parse_choice), .words = "a|c|s|t"},
	{IGNORED("switchrate", parse_rate), .is_dynamic = true},
	{IGNORED("temporal", parse_flag), .is_dynamic = true},
	{IGNORED("tregs", parse_size)},
	{IGNORED("unodefs", parse_flag)},
	{IGNORED("version", parse_anything)},

	/* To ignore these would change what a script reports. */
	{"cpu", refuse, .words = "use a predicate such as /cpu == 0/"},
	{"grabanon", refuse, .words = "there is no anonymous tracing"},
};

void settings_init(struct settings *settings)
{
	*settings = (struct settings){
		.aggrows = SETTINGS_UNSET,
		.entities = true,
		.stackindent = 14,
		.strsize = 256,
		.dynvarsize = 64 * MIB,
		.maxentities = MIB,
		.specsize = 4 * MIB,
		.nspec = 1,
		.stackframes = 100,
		.ustackframes = 100,
		.nativeframes = true,
		.inlining = INLINING_AUTO,
		.uprobe_multi = true,
		.sleepable = true,
		.wide_nop = true,
		.pushdown = true,
		.tracefs = true,
		.task_storage = true,
	};
}

static const struct option *find_option(const char *name, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (!strcmp(options[i].name, name))
			return &options[i];
	error_set(error, EINVAL, "there is no option '%s'; sdttrace(1) lists them under TUNABLES", name);
	return NULL;
}

static int store(struct settings *settings, const struct option *option, const char *value, struct error *error)
{
	char *member = (char *)settings + option->offset;
	uint64_t result;

	if (option->parse(option, value ? value : "", &result, error))
		return -EINVAL;
	if (option->size == sizeof(bool))
		memcpy(member, &(bool){result != 0}, sizeof(bool));
	else
		memcpy(member, &result, option->size);
	return 0;
}

int settings_set(struct settings *settings, const char *name, const char *value, struct error *error)
{
	const struct option *option = find_option(name, error);

	return option ? store(settings, option, value, error) : -EINVAL;
}

int settings_parse(struct settings *settings, const char *assignment, struct error *error)
{
	char *name = memory_string(assignment);
	char *value = strchr(name, '=');

	if (value)
		*value++ = '\0';
	int result = settings_set(settings, name, value, error);
	free(name);
	return result;
}

int settings_change(struct settings *settings, const char *name, const char *value, struct error *error)
{
	const struct option *option = find_option(name, error);

	if (!option)
		return -EINVAL;
	if (!option->is_dynamic)
		return error_set(error, EINVAL, "option %s cannot change while tracing; set it with -x or #pragma D option",
		                 name);
	return store(settings, option, value, error);
}

const char *settings_name(size_t index)
{
	return index < ARRAY_SIZE(options) && options[index].size ? options[index].name : NULL;
}
