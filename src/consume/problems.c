/* The wording of drops and faults, and the bound on a flood of them. */
#include "consume/problems.h"

#include <inttypes.h>

#include "util/clock.h"

enum {
	FAULT_BURST = 100,
	FAULTS_PER_REPORT = 10
};

static const struct cause {
	unsigned counter;
	const char *kind, *noun, *reason, *option;
} causes[] = {
	{ABI_DROP_RECORD, "record", "drop", "the record buffer was full", "bufsize"},
	{ABI_DROP_AGGREGATION, "aggregation", "aggregation drop", "the aggregation buffer was full", "aggsize"},
	{ABI_DROP_VARIABLE, "variable", "dynamic variable drop", "no room for another element", "dynvarsize"},
	{ABI_DROP_ENTITY, "entity", "entity drop", "no room for another entity", "maxentities"},
	{ABI_DROP_UPDATE, "update", "lost update",
     "the kernel had no memory at hand for a variable, or too many CPUs were changing it", NULL},
	{ABI_DROP_FIRING, "firing", "firing drop", "too many probes were firing at once", "frames"},
	{ABI_DROP_SPECULATION, "speculation", "failed speculation", "no speculative buffer available", "nspec"},
	{ABI_DROP_TICK, "tick", "missed tick",
     "sdttrace could not keep up: give the timer a longer period, or its clause less to do", NULL},
	{ABI_DROP_RETURN, "return", "lost return", "too many calls were waiting to return at once", NULL},
	{COUNTER_SPECULATIVE, "speculative", "speculative drop", "a speculative buffer was full", "specsize"},
	{COUNTER_MALFORMED, "malformed", "malformed record", "a bug in sdttrace", NULL},
};

enum detail {
	DETAIL_NONE,
	DETAIL_HEX,
	DETAIL_DECIMAL,
};

static const struct fault_wording {
	const char *kind, *text;
	enum detail detail;
} wordings[] = {
	[0] = {"unknown", "unknown fault", DETAIL_HEX},
	[ABI_FAULT_BAD_ADDRESS] = {"bad_address", "invalid address", DETAIL_HEX},
	[ABI_FAULT_BAD_ALIGNMENT] = {"bad_alignment", "invalid alignment", DETAIL_HEX},
	[ABI_FAULT_ILLEGAL_OPERATION] = {"illegal_operation", "illegal operation", DETAIL_NONE},
	[ABI_FAULT_DIVIDE_BY_ZERO] = {"divide_by_zero", "divide-by-zero", DETAIL_NONE},
	[ABI_FAULT_NO_SCRATCH] = {"no_scratch", "out of scratch space; raise -x scratchsize", DETAIL_NONE},
	[ABI_FAULT_BAD_SIZE] = {"bad_size", "invalid size", DETAIL_HEX},
	[ABI_FAULT_BAD_INDEX] = {"bad_index", "index out of bounds", DETAIL_DECIMAL},
	[ABI_FAULT_UNREADABLE_ARGUMENT] = {"unreadable_argument", "unreadable argument", DETAIL_DECIMAL},
	[ABI_FAULT_OTHER_PROCESS] = {"other_process",
                                 "a program's variable can be read only when a probe fires in a target or its fork",
                                 DETAIL_NONE},
	[ABI_FAULT_NOT_RUNNING] =
		{"not_running",
         "the thread that this firing is about is not the one on the CPU, so its process is out of reach", DETAIL_NONE},
};

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void tell_fault(struct problems *problems, struct output *output, const struct event *event,
                       const struct fault *fault)
{
	OUTPUT_CALL(output, fault, event, fault);
	if (problems->faults_shown >= FAULT_BURST) {
		problems->faults_hidden++;
		return;
	}
	problems->faults_shown++;
	output_say_fault(output, event, fault);
}

void problems_fault(struct problems *problems, struct output *output, const struct event *event,
                    const struct source_file *file, const struct abi_fault *fault)
{
	bool is_known = fault->kind < ARRAY_SIZE(wordings) && wordings[fault->kind].kind;
	const struct fault_wording *wording = &wordings[is_known ? fault->kind : 0];
	struct buffer message = {0};

	buffer_add_string(&message, wording->text);
	if (wording->detail == DETAIL_HEX)
		buffer_format(&message, " (0x%llx)", fault->value);
	else if (wording->detail == DETAIL_DECIMAL)
		buffer_format(&message, " (%lld)", (long long)fault->value);
	problems->faults_seen++;
	tell_fault(problems, output, event, &(struct fault){file->name, fault->line, wording->kind, buffer_text(&message)});
	buffer_free(&message);
}

void problems_failed_action(struct problems *problems, struct output *output, const struct event *event,
                            struct position position, const char *reason)
{
	problems->failed_actions++;
	tell_fault(problems, output, event, &(struct fault){position.file->name, position.line, "failed_action", reason});
}

static void report_cause(struct output *output, const struct cause *cause, uint64_t count)
{
	OUTPUT_CALL(output, loss, &(struct loss){cause->kind, cause->option, count, clock_timestamp()});
	diagnostics_notice(output->diagnostics, "%" PRIu64 " %s%s (%s)%s%s", count, cause->noun, plural(count),
	                   cause->reason, cause->option ? "; raise -x " : "", cause->option ? cause->option : "");
}

void problems_report(struct problems *problems, struct output *output, const uint64_t counters[COUNTER_COUNT])
{
	uint64_t commands = counters[ABI_DROP_COMMAND] - problems->reported[ABI_DROP_COMMAND];

	/* The journal has said them on stderr already. */
	for (; problems->gaps_written < problems->journal->gaps.count; problems->gaps_written++)
		OUTPUT_CALL(output, gap, &problems->journal->gaps.items[problems->gaps_written], clock_timestamp());
	for (const struct cause *cause = causes; cause < causes + ARRAY_SIZE(causes); cause++)
		if (counters[cause->counter] > problems->reported[cause->counter])
			report_cause(output, cause, counters[cause->counter] - problems->reported[cause->counter]);
	if (commands)
		diagnostics_notice(
			output->diagnostics,
			"%" PRIu64 " of the lost records held an action such as printa(), clear() or commit(), which did not run",
			commands);
	memcpy(problems->reported, counters, sizeof(problems->reported));
	if (problems->faults_hidden)
		diagnostics_notice(output->diagnostics, "%" PRIu64 " more error%s not shown", problems->faults_hidden,
		                   plural(problems->faults_hidden));
	problems->faults_hidden = 0;
	problems->faults_shown -= problems->faults_shown < FAULTS_PER_REPORT ? problems->faults_shown : FAULTS_PER_REPORT;
}

void problems_finish(struct problems *problems, struct output *output, const uint64_t counters[COUNTER_COUNT])
{
	uint64_t cut = counters[ABI_COUNT_CUT_STRING];

	/* Some faults make no record: those that find the ring full, and bad pointers among a bare probe's arguments. */
	if (counters[ABI_COUNT_FAULT] > problems->faults_seen)
		problems->faults_hidden += counters[ABI_COUNT_FAULT] - problems->faults_seen;
	problems_report(problems, output, counters);
	if (cut)
		diagnostics_notice(output->diagnostics, "%" PRIu64 " string%s cut at %" PRIu64 " characters; raise -x strsize",
		                   cut, cut == 1 ? " was" : "s were", output->style.settings->strsize);
}

struct summary problems_summary(const struct problems *problems, const uint64_t counters[COUNTER_COUNT])
{
	struct summary summary = {
		.faults = counters[ABI_COUNT_FAULT] + problems->failed_actions,
		.cut_strings = counters[ABI_COUNT_CUT_STRING],
		.gaps = problems->journal->gap_count,
		.listed_gaps = problems->journal->gaps.items,
		.listed_gap_count = problems->journal->gaps.count,
	};

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		summary.drops += counters[causes[i].counter];
	return summary;
}
