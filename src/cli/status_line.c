/* Drawing and erasing the status line. */
#include "cli/status_line.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/clock.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define GO_TO_COLUMN "\033[%dG"
#define ERASE_TO_MARGIN "\033[K"

enum {
	DELAY_SECONDS = 2,
	USUAL_WIDTH = 80,
};

void status_line_init(struct status_line *line)
{
	const char *terminal = getenv("TERM");

	*line = (struct status_line){.is_possible = isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"))};
}

static int terminal_width(void)
{
	struct winsize size;

	return !ioctl(STDERR_FILENO, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

void status_line_show(struct status_line *line, uint64_t elapsed_ns, uint64_t events, uint64_t drops)
{
	uint64_t seconds = elapsed_ns / NANOSECONDS_PER_SECOND;
	char text[128];

	if (!line->is_possible || seconds < DELAY_SECONDS || is_in_background())
		return;
	int length =
		snprintf(text, sizeof(text), "[%" PRIu64 ":%02" PRIu64 " elapsed, %" PRIu64 " events, %" PRIu64 " drops]",
	             seconds / 60, seconds % 60, events, drops);
	int column = terminal_width() - length;
	if (column < 1)
		return;
	fprintf(stderr, SAVE_CURSOR GO_TO_COLUMN "%s" RESTORE_CURSOR, column, text);
	line->is_shown = true;
}

void status_line_hide(struct status_line *line)
{
	if (line->is_shown)
		fputs(ERASE_TO_MARGIN, stderr);
	line->is_shown = false;
}
