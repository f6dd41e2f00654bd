/* Where diagnostics and errors end: on stderr. */
#pragma once

#include "util/diagnostics.h"

/* Writes each as "sdttrace: TEXT". Messages quote names from traced programs, so control bytes are escaped. */
struct diagnostics messages_to_stderr(bool wants_debug);
/* While --top has the screen, messages to a terminal would be drawn over, so they are kept until the release. */
void messages_hold(void);
void messages_release(void);
