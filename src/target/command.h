/* Starting a -c command, in two steps, so that it can be watched from before its exec. */
#pragma once

#include "target/targets.h"

struct command {
	const char *name;
	pid_t pid;
	int lifeline[2]; /* a pipe whose closing sends it SIGCONT; -1 until command_exec() */
	int channel;     /* to the child until it has called exec; then -1 */
};

/* Forks a child that waits. It will run as the request says, and gets SIGCONT when the tracer dies. */
int command_fork(struct command *command, char *const *words, const struct target_request *request,
                 struct error *error);
/* Lets the child call exec, and returns when it has. Call it only once all commands are forked. */
int command_exec(struct command *command, struct error *error);
/* Lets go of the child, which gets SIGCONT. */
void command_close(struct command *command);
