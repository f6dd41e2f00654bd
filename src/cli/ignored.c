/* Which modes and formats each option applies to. */
#include "cli/ignored.h"

#define IN(mode) (1U << MODE_##mode)
/* -e is put in front of a whole command line to try it, so it takes all that tracing does. */
#define TRACING (IN(TRACE) | IN(COMPILE))
#define MATCHING (TRACING | IN(LIST))
#define READING (IN(REPLAY) | IN(DIFF) | IN(TASKS))

static const struct {
	const char *spellings; /* with a space on each side */
	unsigned modes;
} uses[] = {
	{" -n -f -m -P -i -s -Z -w -b -L -C -D -U -I -H -S ", ~READING},
	{" -p -c --cgroup --children --file --user ", MATCHING},
	{" --duration --ready-file --interval --top ", TRACING},
	{" --expect --strict --baseline --report -F ", TRACING | IN(REPLAY)},
	{" --format ", MATCHING | READING},
};

static bool has_use(const char *spelling, enum mode mode)
{
	char *word = memory_format(" %s ", spelling);
	bool is_used = true;

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		if (strstr(uses[i].spellings, word))
			is_used = uses[i].modes & 1U << mode;
	free(word);
	return is_used;
}

static void report_given(const struct options *options, const struct diagnostics *diagnostics)
{
	vector_each (given, &options->given) {
		const struct given_option *later = given + 1, *end = options->given.items + options->given.count;

		while (later < end && later->spelling != given->spelling)
			later++;
		if (later == end && !has_use(given->spelling, options->mode))
			diagnostics_notice(diagnostics, "%s has no effect with %s", given->spelling, options->mode_option);
		else if (later < end && given->sole_value && strcmp(given->sole_value, later->sole_value) != 0)
			diagnostics_notice(diagnostics, "%s %s is ignored, since %s %s comes after it%s", given->spelling,
			                   given->sole_value, later->spelling, later->sole_value,
			                   strcmp(given->spelling, "-o") == 0 || strcmp(given->spelling, "--format") == 0
			                       ? "\n  for several outputs, record with --format json and --replay that"
			                       : "");
	}
}

static bool mentions_baseline(const struct options *options)
{
	vector_each (text, &options->expectations)
		if (strstr(*text, "baseline"))
			return true;
	return false;
}

static void report_for_format(const struct options *options, const struct diagnostics *diagnostics)
{
	const struct output_methods *methods = options->methods;
	const char *name = options->format->name;

	if (options->mode == MODE_TRACE && options->interval_ns && !methods->interval) {
		if (!methods->interval_ns)
			diagnostics_notice(diagnostics,
			                   "--interval has no effect with --format %s\n"
			                   "  record with --format json, and pick a stretch with --replay, --from and --to",
			                   name);
		else if (!options->output_path)
			diagnostics_notice(diagnostics,
			                   "--interval has no effect without -o: the metrics are printed once, at the end");
	}
	if (options->settings.flowindent && !methods->begin_record)
		diagnostics_notice(diagnostics, "-F has no effect with %s%s", options->top ? "--top" : "--format ",
		                   options->top ? "" : name);
	if (options->baseline_path && !mentions_baseline(options))
		diagnostics_notice(diagnostics, "--baseline has no effect unless an expectation uses it, as in --expect "
		                                "'@calls <= baseline(@calls)'");
	if (options->reports.count && !options->expectations.count && !options->strict)
		diagnostics_notice(diagnostics, "--report has no checks to report on: add --expect or --strict");
}

void ignored_report(const struct options *options, const struct diagnostics *diagnostics)
{
	if (options->mode >= MODE_VERSION)
		return;
	report_given(options, diagnostics);
	if (options->mode == MODE_TRACE || options->mode == MODE_REPLAY)
		report_for_format(options, diagnostics);
	if (!options->format || !options->output_path || options->mode == MODE_LIST)
		return;

	const struct format_choice *meant =
		formats_suggest(options->output_path, options->format, options_format_use(options));

	if (meant)
		diagnostics_notice(diagnostics, "writing %s to %s; its name suggests --format %s", options->format->name,
		                   options->output_path, meant->name);
}
