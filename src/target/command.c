/* The child's way from fork to exec, and how it reports a failure on it. */
#include "target/command.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "target/companions.h"

enum {
	STATUS_NOT_RUN = 127
};

/* Takes a name or a number. A number with no account, as is usual in containers, is its own group too. */
static int become_user(const char *user, struct error *error)
{
	const struct passwd *account = getpwnam(user);
	char *end;
	unsigned long number = strtoul(user, &end, 10);
	struct passwd nameless = {.pw_name = (char *)user, .pw_uid = number, .pw_gid = number, .pw_dir = "/"};

	if (!account && isdigit((unsigned char)*user) && !*end && number < (uid_t)-1) {
		account = getpwuid(number);
		if (!account)
			account = &nameless;
	}
	if (!account)
		return error_set(error, ENOENT, "--user: there is no user '%s'", user);
	uid_t uid = account->pw_uid;
	gid_t gid = account->pw_gid;
	setenv("HOME", account->pw_dir, true);
	setenv("USER", account->pw_name, true);
	setenv("LOGNAME", account->pw_name, true);
	if (uid != geteuid() && (initgroups(account->pw_name, gid) < 0 || setgid(gid) < 0 || setuid(uid) < 0))
		return error_from_errno(error, "--user %s needs CAP_SETUID and CAP_SETGID", user);
	/* A tracer that is not root may have its capabilities in the set that an exec passes on. */
	prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
	return 0;
}

static _Noreturn void run_child(int channel, char *const *words, const struct target_request *request)
{
	struct error error = {0};
	sigset_t none;
	char go;

	if (read(channel, &go, 1) != 1)
		_exit(STATUS_NOT_RUN);
	if ((!request->user || become_user(request->user, &error) == 0) &&
	    (!request->loads_companion || companions_prepare(&words, &error) == 0)) {
		/* After the change of user, which would clear it. */
		prctl(PR_SET_PDEATHSIG, SIGCONT);
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		if (request->ignores_sigchld)
			signal(SIGCHLD, SIG_IGN);
		execvp(words[0], words);
		error_from_errno(&error, "failed to execute %s", words[0]);
	}
	send(channel, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(STATUS_NOT_RUN);
}

int command_fork(struct command *command, char *const *words, const struct target_request *request, struct error *error)
{
	int ends[2];

	if (!words[0])
		return error_set(error, EINVAL, "the command to run is empty");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_from_errno(error, "cannot start %s", words[0]);
	pid_t pid = fork();
	if (pid == 0) {
		close(ends[0]);
		run_child(ends[1], words, request);
	}
	int result = pid < 0 ? error_from_errno(error, "cannot start %s", words[0]) : 0;
	close(ends[1]);
	if (pid < 0)
		close(ends[0]);
	else
		*command = (struct command){.name = words[0], .pid = pid, .lifeline = {-1, -1}, .channel = ends[0]};
	return result;
}

/* The parent-death signal is lost when the child changes its credentials, or execs from a second thread. The signal for
 * asynchronous I/O is not: whichever end of the pipe the kernel closes first, the other sends it. */
static int tie_lifeline(struct command *command)
{
	if (pipe2(command->lifeline, O_CLOEXEC) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(command->lifeline); i++) {
		int end = command->lifeline[i];

		if (fcntl(end, F_SETOWN, command->pid) < 0 || fcntl(end, F_SETSIG, SIGCONT) < 0 ||
		    fcntl(end, F_SETFL, O_ASYNC) < 0)
			return -1;
	}
	return 0;
}

int command_exec(struct command *command, struct error *error)
{
	struct error failure = {0};
	ssize_t size = tie_lifeline(command) < 0 ? -1 : send(command->channel, "", 1, MSG_NOSIGNAL);

	if (size == 1)
		size = TEMP_FAILURE_RETRY(recv(command->channel, &failure, sizeof(failure), 0));
	int result = size < 0 ? error_from_errno(error, "cannot start %s", command->name) : 0;
	if (size == sizeof(failure))
		result = error_set(error, failure.code, "%s", failure.text);
	close(command->channel);
	command->channel = -1;
	return result;
}

void command_close(struct command *command)
{
	const int descriptors[] = {command->channel, command->lifeline[0], command->lifeline[1]};

	for (size_t i = 0; i < ARRAY_SIZE(descriptors); i++)
		if (descriptors[i] >= 0)
			close(descriptors[i]);
}
