/* Signal handlers, and the only state that they share with the rest. */
#include "cli/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "util/clock.h"

static atomic_int received;
static _Atomic uint64_t received_at;
static bool was_sigchld_ignored;

void signals_reset_inherited(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	was_sigchld_ignored = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

bool signals_inherited_ignored_sigchld(void)
{
	return was_sigchld_ignored;
}

/* timeout(1) and sudo deliver one request twice, so a repeat must come later to count. */
static void note_request(int number)
{
	if (!received) {
		received_at = clock_now();
		received = number;
	} else if (clock_now() - received_at > NANOSECONDS_PER_SECOND) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

static void do_nothing(int number)
{
	(void)number;
}

static void handle(int number, void (*handler)(int))
{
	sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

void signals_catch(void)
{
	struct sigaction hangup;

	/* A shell starts background jobs with SIGINT ignored, and scripts stop them with it all the same. An ignored
	 * SIGHUP is nohup's doing, and is meant. */
	handle(SIGINT, note_request);
	handle(SIGTERM, note_request);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		handle(SIGHUP, note_request);
	handle(SIGPIPE, do_nothing);
	handle(SIGXFSZ, do_nothing);
}

int signals_received(void)
{
	return received;
}
