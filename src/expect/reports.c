/* JUnit's XML and GitHub's Markdown. Keys, commands and file names in them come from traced programs, and stay text. */
#include "expect/reports.h"

#include "output/digits.h"
#include "output/text.h"

static size_t count_cases(const struct report_contents *contents, enum case_result result)
{
	size_t count = 0;

	vector_each (item, &contents->cases)
		count += item->result == result;
	return count;
}

/* On one line, in UTF-8 with no control characters. */
static void add_xml(struct buffer *out, const char *before, const char *text, const char *after)
{
	struct buffer line = {0};

	buffer_add_string(out, before);
	text_add_line(&line, text, strlen(text));
	for (const char *at = buffer_text(&line); *at; at++) {
		if (strncmp(at, "\xef\xbf\xbe", 3) == 0 || strncmp(at, "\xef\xbf\xbf", 3) == 0) { /* not allowed in XML */
			buffer_add_string(out, "\xef\xbf\xbd");
			at += 2;
		} else if (strchr("<>&\"", *at)) {
			buffer_format(out, "&#%d;", *at);
		} else {
			buffer_add_char(out, *at);
		}
	}
	buffer_add_string(out, after);
	buffer_free(&line);
}

/* A line on what was lost, and one on each gap. */
static void add_losses(struct buffer *out, const struct summary *summary,
                       void (*add_line)(struct buffer *out, const char *text))
{
	struct buffer text = {0};

	buffer_add_string(&text, "The trace is incomplete: ");
	if (summary_describe_losses(&text, summary))
		add_line(out, buffer_text(&text));
	for (size_t i = 0; i < summary->listed_gap_count; i++) {
		text.size = 0;
		gap_describe(&text, &summary->listed_gaps[i]);
		add_line(out, buffer_text(&text));
	}
	buffer_free(&text);
}

static void add_xml_line(struct buffer *out, const char *text)
{
	add_xml(out, "", text, "\n");
}

static void write_junit(struct buffer *out, const struct report_contents *contents)
{
	static const char *const elements[] = {[CASE_FAILED] = "failure", [CASE_ERROR] = "error"};

	buffer_add_string(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
	buffer_format(out, "  <testsuite name=\"sdttrace\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\">\n",
	              contents->cases.count, count_cases(contents, CASE_FAILED), count_cases(contents, CASE_ERROR),
	              contents->seconds);
	add_xml(out, "    <properties>\n      <property name=\"script\" value=\"", contents->title, "\"/>\n");
	add_xml(out, "      <property name=\"run\" value=\"", contents->description, "\"/>\n");
	if (contents->baseline)
		add_xml(out, "      <property name=\"baseline\" value=\"", contents->baseline, "\"/>\n");
	buffer_add_string(out, "    </properties>\n");
	vector_each (item, &contents->cases) {
		add_xml(out, "    <testcase classname=\"sdttrace\" name=\"", item->name, "\">\n");
		if (item->result != CASE_PASSED) {
			buffer_format(out, "      <%s", elements[item->result]);
			add_xml(out, " message=\"", item->detail, "\"/>\n");
		}
		add_xml(out, "      <system-out>", item->detail, "</system-out>\n    </testcase>\n");
	}
	buffer_add_string(out, "    <system-err>");
	add_losses(out, contents->summary, add_xml_line);
	buffer_add_string(out, "</system-err>\n  </testsuite>\n</testsuites>\n");
}

/* A code span shows all as it is, and keeps @name from mentioning a user. Its fence must be longer than any run of
 * backquotes in it. In a table, a bar ends the cell even there. */
static void add_code(struct buffer *out, const char *text, bool is_in_table)
{
	struct buffer line = {0};
	size_t longest = 0;

	text_add_line(&line, text, strlen(text));
	for (const char *at = buffer_text(&line); *at; at++)
		longest = strspn(at, "`") > longest ? strspn(at, "`") : longest;
	digits_repeat(out, '`', line.size ? longest + 1 : 0);
	buffer_add_string(out, longest ? " " : "");
	for (size_t at = 0; at < line.size; at++) {
		/* Whether \\| is an escaped bar differs between readers, so a backslash is kept away from one. */
		if (is_in_table && line.bytes[at] == '|')
			buffer_add_string(out, at > 0 && line.bytes[at - 1] == '\\' ? " \\" : "\\");
		buffer_add_char(out, line.bytes[at]);
	}
	buffer_add_string(out, longest ? " " : "");
	digits_repeat(out, '`', line.size ? longest + 1 : 0);
	buffer_free(&line);
}

static void add_item(struct buffer *out, const char *label, const char *text)
{
	if (!text || !*text)
		return;
	buffer_format(out, "- %s", label);
	add_code(out, text, false);
	buffer_add_char(out, '\n');
}

static void add_warning(struct buffer *out, const char *text)
{
	add_item(out, "**Warning:** ", text);
}

static void write_markdown(struct buffer *out, const struct report_contents *contents)
{
	static const char *const results[] = {
		[CASE_PASSED] = "holds", [CASE_FAILED] = "**FAILED**", [CASE_ERROR] = "**ERROR**"};
	size_t count = contents->cases.count, passed = count_cases(contents, CASE_PASSED);

	if (passed == count)
		buffer_format(out, "### sdttrace: %zu of %zu checks passed\n\n", passed, count);
	else
		buffer_format(out, "### sdttrace: %zu of %zu checks failed\n\n", count - passed, count);
	buffer_add_string(out, "| Result | Check | Found |\n|---|---|---|\n");
	vector_each (item, &contents->cases) {
		buffer_format(out, "| %s | ", results[item->result]);
		add_code(out, item->name, true);
		buffer_add_string(out, " | ");
		add_code(out, item->detail, true);
		buffer_add_string(out, " |\n");
	}
	buffer_add_char(out, '\n');
	add_item(out, "Script: ", contents->title);
	add_item(out, "Run: ", contents->description);
	add_item(out, "Baseline: ", contents->baseline);
	add_losses(out, contents->summary, add_warning);
}

report_writer *reports_find_writer(const char *kind, size_t size)
{
	static const struct {
		const char *kind;
		report_writer *write;
	} writers[] = {{"junit", write_junit}, {"markdown", write_markdown}};

	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		if (strlen(writers[i].kind) == size && memcmp(writers[i].kind, kind, size) == 0)
			return writers[i].write;
	return NULL;
}
