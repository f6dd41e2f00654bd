/* Opening, reaping and closing the targets. */
#include "target/targets.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/proc_status.h"
#include "target/command.h"
#include "util/file.h"

struct targets {
	struct target_request request;
	VECTOR(struct target) processes;
	VECTOR(struct command) commands; /* those of the first processes */
	struct object_list files;
	struct cgroup cgroup; /* its folder is NULL without --cgroup */
	bool are_running;
};

static int add_process(struct targets *targets, pid_t pid, const char *command, struct error *error)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0), code = errno;

	vector_push(&targets->processes, (struct target){pid, pidfd, command, 0});
	if (pidfd >= 0)
		return 0;
	pid_t owner = proc_status_read(pid).process;
	if (owner && owner != pid)
		return error_set(error, ESRCH, "%d is a thread of the process with pid %d: give that", pid, owner);
	if (!owner)
		return error_set(error, ESRCH, "there is no process with pid %d", pid);
	return error_set(error, code, "cannot follow pid %d: %s", pid, strerror(code));
}

static int add_processes(struct targets *targets, struct error *error)
{
	const struct target_request *request = &targets->request;

	for (size_t i = 0; i < request->command_count; i++) {
		struct command command;

		if (command_fork(&command, request->commands[i], request, error) < 0)
			return -error->code;
		vector_push(&targets->commands, command);
		if (add_process(targets, command.pid, command.name, error) < 0)
			return -error->code;
	}
	for (size_t i = 0; i < request->pid_count; i++)
		if (!targets_find(targets, request->pids[i]) && add_process(targets, request->pids[i], NULL, error) < 0)
			return -error->code;
	return 0;
}

static int open_all(struct targets *targets, struct catalog *catalog, struct error *error)
{
	const struct target_request *request = &targets->request;

	if ((request->cgroup && cgroup_find(&targets->cgroup, request->cgroup, error) < 0) ||
	    add_processes(targets, error) < 0)
		return -error->code;
	/* Only now, so that the commands do not inherit it. */
	file_raise_descriptor_limit();
	for (size_t i = 0; i < request->file_count; i++) {
		struct object *object = catalog_open(catalog, request->files[i], error);

		if (!object)
			return -error->code;
		object_list_add(&targets->files, object);
	}
	return 0;
}

struct targets *targets_open(const struct target_request *request, struct catalog *catalog, struct error *error)
{
	struct targets *targets = memory_new(1, sizeof(*targets));

	targets->request = *request;
	if (open_all(targets, catalog, error) == 0)
		return targets;
	targets_close(targets, COMMANDS_END);
	return NULL;
}

/* A command is our child until it is reaped, so its pid is still its own. */
static void end_command(const struct targets *targets, pid_t pid)
{
	kill(pid, targets->are_running ? SIGTERM : SIGKILL);
	if (!targets->are_running)
		waitpid(pid, NULL, 0);
}

void targets_close(struct targets *targets, enum command_fate fate)
{
	if (!targets)
		return;
	vector_each (command, &targets->commands) {
		if (fate == COMMANDS_END && targets_find(targets, command->pid))
			end_command(targets, command->pid);
		command_close(command);
	}
	vector_each (target, &targets->processes)
		if (target->pidfd >= 0)
			close(target->pidfd);
	cgroup_free(&targets->cgroup);
	vector_free(&targets->files.objects);
	vector_free(&targets->commands);
	vector_free(&targets->processes);
	free(targets);
}

const struct target *targets_next(const struct targets *targets, const struct target *previous)
{
	size_t index = previous ? (size_t)(previous - targets->processes.items) + 1 : 0;

	return index < targets->processes.count ? &targets->processes.items[index] : NULL;
}

const struct target *targets_find(const struct targets *targets, pid_t pid)
{
	vector_each (target, &targets->processes)
		if (target->pid == pid && target->pidfd >= 0)
			return target;
	return NULL;
}

pid_t targets_first_pid(const struct targets *targets)
{
	return targets->processes.count ? targets->processes.items[0].pid : 0;
}

const struct target_request *targets_request(const struct targets *targets)
{
	return &targets->request;
}

enum target_scope targets_scope(const struct targets *targets, bool system_scope)
{
	if (system_scope || (!targets->processes.count && !targets->cgroup.folder))
		return TARGET_MACHINE;
	if (targets->cgroup.folder)
		return TARGET_CGROUP;
	return targets->request.children ? TARGET_DESCENDANTS : TARGET_PROCESSES;
}

const struct object_list *targets_files(const struct targets *targets)
{
	return &targets->files;
}

const struct cgroup *targets_cgroup(const struct targets *targets)
{
	return targets->cgroup.folder ? &targets->cgroup : NULL;
}

bool targets_are_gone(const struct targets *targets)
{
	vector_each (target, &targets->processes)
		if (target->pidfd >= 0)
			return false;
	return targets->processes.count > 0;
}

bool targets_command_failed(const struct targets *targets)
{
	vector_each (target, &targets->processes)
		if (target->wait_status)
			return true;
	return false;
}

int targets_exec(struct targets *targets, pid_t pid, struct error *error)
{
	vector_each (command, &targets->commands)
		if (command->pid == pid)
			return command_exec(command, error);
	return 0;
}

void targets_note_running(struct targets *targets)
{
	targets->are_running = true;
}

static void report_death(const struct target *target, const struct diagnostics *diagnostics)
{
	int number = WTERMSIG(target->wait_status);
	const char *name = sigabbrev_np(number);

	diagnostics_notice(diagnostics, "%s (pid %d) died of %s%s (signal %d%s)", target->command, target->pid,
	                   name ? "SIG" : "", name ? name : "a real-time signal", number,
	                   WCOREDUMP(target->wait_status) ? ", core dumped" : "");
}

void targets_reap(struct targets *targets, pid_t pid, const struct diagnostics *diagnostics)
{
	struct target *target = (struct target *)targets_find(targets, pid);

	if (!target)
		return;
	if (target->command && waitpid(pid, &target->wait_status, WNOHANG) == pid && WIFSIGNALED(target->wait_status))
		report_death(target, diagnostics);
	close(target->pidfd);
	target->pidfd = -1;
}

void targets_reap_commands(struct targets *targets, const struct diagnostics *diagnostics)
{
	vector_each (target, &targets->processes)
		if (target->command && poll(&(struct pollfd){.fd = target->pidfd, .events = POLLIN}, 1, 0) > 0)
			targets_reap(targets, target->pid, diagnostics);
}

void targets_forget_file(struct targets *targets, const struct object *object)
{
	vector_each (file, &targets->files.objects)
		if (*file == object)
			*file = targets->files.objects.items[--targets->files.objects.count];
}
