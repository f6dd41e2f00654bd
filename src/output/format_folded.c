/* --format folded: a line for each path of frames, with its value. A comparison has the earlier value before it, which
 * is what flamegraph.pl draws as a differential graph. */
#include "output/diff.h"
#include "output/digits.h"
#include "output/paths.h"

static void write_paths(struct output *output, const struct report_pair *pair, bool is_named, bool is_comparison)
{
	struct buffer *out = &output->sink.pending;
	struct paths paths = {0};

	paths_fill(&paths, output, pair->after, pair->before);
	vector_each (path, &paths.list) {
		if (is_named)
			buffer_format(out, "@%s;", pair->measure->aggregation->name);
		buffer_add(out, path->text, path->size);
		buffer_add_char(out, ' ');
		if (is_comparison) {
			digits_add_signed(out, path->before);
			buffer_add_char(out, ' ');
		}
		digits_add_signed(out, path->value);
		buffer_add_char(out, '\n');
		sink_spill(&output->sink);
	}
	paths_free(&paths);
}

static void write_comparison(struct output *output, const struct results *before, const struct results *after)
{
	struct report_pairs pairs = diff_pair_reports(output, before, after);

	paths_explain_emptiness(output, pairs.count);
	vector_each (pair, &pairs)
		write_paths(output, pair, pairs.count > 1, before != NULL);
	vector_free(&pairs);
}

static void write_totals(struct output *output, const struct results *results)
{
	write_comparison(output, NULL, results);
}

const struct output_methods folded_methods = {
	.sink_mode = SINK_TRUNCATE,
	.is_cumulative = true,
	.totals = write_totals,
	.diff = write_comparison,
};
