/* Opening and closing an output, for a live run and for a replay. */
#include "output/output.h"

#include <errno.h>
#include <inttypes.h>

int output_open(struct output *output, const struct output_methods *methods, const char *path, struct error *error)
{
	if (sink_open(&output->sink, path, methods->sink_mode, error) < 0)
		return -error->code;
	if (methods->is_binary && output->sink.is_terminal) {
		sink_free(&output->sink);
		return error_set(error, EINVAL, "this format is binary, and would garble the terminal; name a file with -o");
	}
	output->methods = methods;
	output->style.is_bare = !methods->is_plain_text;
	output->state = memory_new(1, methods->state_size);
	return 0;
}

void output_start(struct output *output)
{
	output->style.escapes = output->sink.is_terminal && !output->methods->escapes_itself;
	OUTPUT_CALL(output, start);
}

void output_say_fault(struct output *output, const struct event *event, const struct fault *fault)
{
	sink_flush(&output->sink); /* so that both streams are in order on a terminal */
	diagnostics_notice(output->diagnostics, "error in %s:%" PRIu32 " for probe ID %" PRIu32 " (%s): %s", fault->file,
	                   fault->line, event->probe->id, event->probe->full_name, fault->message);
}

void output_free(struct output *output)
{
	if (!output->methods)
		return;
	OUTPUT_CALL(output, free);
	free(output->state);
	sink_free(&output->sink);
}
