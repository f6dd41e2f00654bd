/* Prints a diagnostic in one write, so that it does not mix with a command's output. */
#include "cli/messages.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/escape.h"

static bool is_holding;
static struct buffer held;

static void print(void *context, const struct diagnostic *diagnostic)
{
	struct buffer line = {0};

	(void)context;
	buffer_add_string(&line, diagnostic->kind == DIAGNOSTIC_DEBUG ? "sdttrace: debug: " : "sdttrace: ");
	escape_for_terminal(&line, diagnostic->text, strlen(diagnostic->text));
	buffer_add_char(&line, '\n');
	if (is_holding)
		buffer_add(&held, line.bytes, line.size);
	else
		fwrite(line.bytes, 1, line.size, stderr);
	buffer_free(&line);
}

struct diagnostics messages_to_stderr(bool wants_debug)
{
	return (struct diagnostics){.report = print, .wants_debug = wants_debug};
}

void messages_hold(void)
{
	is_holding = isatty(STDERR_FILENO);
}

void messages_release(void)
{
	is_holding = false;
	fputs(buffer_text(&held), stderr);
	buffer_free(&held);
}
