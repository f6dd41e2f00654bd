/* Elapsed time, events and drops, at the right margin of a terminal's current line. It leaves the cursor where it is,
 * so it can share the terminal with the output as long as it is hidden before anything else is written. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct status_line {
	bool is_possible, is_shown;
};

void status_line_init(struct status_line *line);
/* Does nothing in the first seconds of a run, in the background, or when stderr is no terminal. */
void status_line_show(struct status_line *line, uint64_t elapsed_ns, uint64_t events, uint64_t drops);
void status_line_hide(struct status_line *line);
