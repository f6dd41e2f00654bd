/* The signals that end a run. Handlers, unlike a mask or an ignored signal, do not pass to the programs we start. */
#pragma once

#include <stdbool.h>

/* Undoes what the parent may have left: blocked signals, and an ignored SIGCHLD, under which the kernel discards the
 * status of every child. */
void signals_reset_inherited(void);
/* Whether SIGCHLD was ignored before that. */
bool signals_inherited_ignored_sigchld(void);
/* From now on SIGINT, SIGTERM and SIGHUP are only noted, and a failed write is an error and not a signal. A second
 * request to stop, over a second after the first, kills: the way out when the output is blocked. */
void signals_catch(void);
/* The first of those three to have come, or 0. */
int signals_received(void);
