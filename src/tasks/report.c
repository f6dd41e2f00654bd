/* Output and wording that the formats of --tasks share. */
#include "tasks/report.h"

#include <stdio.h>

#include "output/json.h"
#include "util/escape.h"

static const struct {
	const char *name, *description;
} flaw_words[TASK_FLAW_COUNT] = {
	{"no-receive", "a send has no receive"},
	{"no-send", "a receive has no send"},
	{"duplicate", "a key is used twice"},
	{"cycle", "the edges form a cycle"},
	{"drops", "a recording had drops, faults or damage"},
	{"unjoined", "no edge joins its recordings"},
};

int task_report_write(struct task_report *report, void (*write)(struct task_report *report), const char *path,
                      struct error *error)
{
	int result = sink_open(&report->sink, path, SINK_TRUNCATE, error);

	if (result < 0)
		return result;
	report->out = &report->sink.pending;
	write(report);
	sink_close(&report->sink);
	result = sink_check(&report->sink, error);
	sink_free(&report->sink);
	buffer_free(&report->phrase);
	return result;
}

void task_report_line(struct task_report *report)
{
	buffer_add_char(report->out, '\n');
	sink_spill(&report->sink);
}

void task_report_string(struct task_report *report, const char *prefix, const char *text)
{
	buffer_add_string(report->out, prefix);
	json_write_text(report->out, text);
}

void task_report_text(struct task_report *report, const char *text, size_t width)
{
	size_t start = report->out->size;

	while (*text) {
		size_t size = strcspn(text, "\n\t");

		escape_for_terminal(report->out, text, size);
		text += size;
		if (*text)
			buffer_format(report->out, "\\x%02x", *text++);
	}
	while (report->out->size - start < width)
		buffer_add_char(report->out, ' ');
}

const char *task_describe_process(struct task_report *report, const struct task_lane *lane)
{
	report->phrase.size = 0;
	buffer_format(&report->phrase, "%s:%u", lane->recording->host, lane->pid);
	return buffer_text(&report->phrase);
}

const char *task_describe_lane(struct task_report *report, const struct task_lane *lane)
{
	task_describe_process(report, lane);
	if (lane->entity)
		buffer_format(&report->phrase, "/%s", lane->entity);
	else if (lane->tid != lane->pid)
		buffer_format(&report->phrase, "/%u", lane->tid);
	return buffer_text(&report->phrase);
}

const char *task_describe_roles(struct task_report *report, struct step_roles roles)
{
	if (!roles.to)
		return roles.from;
	report->phrase.size = 0;
	buffer_format(&report->phrase, "%s -> %s", roles.from ? roles.from : "?", roles.to);
	return buffer_text(&report->phrase);
}

const char *task_describe_step(struct task_report *report, const struct task_step *step)
{
	return task_describe_roles(
		report, (struct step_roles){step->from ? step->from->activity : NULL, step->to ? step->to->activity : NULL});
}

const char *task_describe_flaws(struct task_report *report, unsigned flaws)
{
	report->phrase.size = 0;
	for (unsigned bit = 0; bit < TASK_FLAW_COUNT; bit++)
		if (flaws & 1U << bit)
			buffer_format(&report->phrase, "%s%s", report->phrase.size ? "; " : "", flaw_words[bit].description);
	return buffer_text(&report->phrase);
}

struct task_duration task_describe_duration(double nanoseconds)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	struct task_duration duration;
	size_t unit = 0;

	for (; unit + 1 < ARRAY_SIZE(units) && (nanoseconds >= 1000 || nanoseconds <= -1000); unit++)
		nanoseconds /= 1000;
	snprintf(duration.text, sizeof(duration.text), "%.*f %s", unit ? 2 : 0, nanoseconds, units[unit]);
	return duration;
}

const struct task_lane *task_step_lane(const struct task_step *step)
{
	return (step->to ? step->to : step->from)->lane;
}

const char *task_step_kind_name(enum task_step_kind kind)
{
	static const char *const names[] = {[TASK_WORK] = "work", [TASK_TRANSIT] = "transit", [TASK_UNTRACED] = "untraced"};

	return names[kind];
}

const char *task_event_kind_name(enum task_event_kind kind)
{
	static const char *const names[] = {
		[TASK_MARK] = "mark",           [TASK_SEND] = "send",     [TASK_RECV] = "recv",
		[TASK_INTERLUDE] = "interlude", [TASK_RESUME] = "resume",
	};

	return names[kind];
}

const char *task_flaw_name(unsigned bit)
{
	return flaw_words[bit].name;
}
