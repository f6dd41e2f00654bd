/* Opening and closing the targets, and bringing a command to the point where its libraries are mapped. */
#include "attach/target_set.h"

#include <elf.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/proc_status.h"

struct hook_key {
	struct object_identity loader;
	int64_t pid;
};

static int add_process(struct targets *targets, struct target target, struct error *error)
{
	target.pidfd = (int)syscall(SYS_pidfd_open, target.pid, 0);
	int code = errno;

	vector_push(&targets->processes, target);
	if (target.pidfd >= 0)
		return 0;
	pid_t owner = lineage_process_of_thread(target.pid);
	if (owner && owner != target.pid)
		return error_set(error, ESRCH, "%d is a thread of the process with pid %d: give that", target.pid, owner);
	if (!owner)
		return error_set(error, ESRCH, "there is no process with pid %d", target.pid);
	return error_set(error, code, "cannot follow pid %d: %s", target.pid, strerror(code));
}

static int add_processes(struct targets *targets, struct error *error)
{
	const struct target_request *request = &targets->request;
	int result = 0;

	for (size_t i = 0; i < request->command_count && result == 0; i++) {
		struct command command;

		result = command_fork(&command, request->commands[i], request->user, error);
		if (result == 0)
			result = add_process(targets, (struct target){.pid = command.pid, .command = command, .is_starting = true},
			                     error);
	}
	for (size_t i = 0; i < request->pid_count && result == 0; i++)
		if (!targets_find(targets, request->pids[i]))
			result = add_process(targets, (struct target){.pid = request->pids[i]}, error);
	return result;
}

static int add_files(struct targets *targets, struct error *error)
{
	for (size_t i = 0; i < targets->request.file_count; i++) {
		struct object *object = catalog_open(&targets->catalog, targets->request.files[i], error);

		if (!object)
			return -error->code;
		object_list_add(&targets->files, object);
	}
	return 0;
}

/* Where the kernel has put the program's interpreter, or 0. */
static uint64_t read_loader_base(pid_t pid, size_t word_size)
{
	struct buffer vector = {0};
	uint64_t base = 0;

	process_read_file(pid, "auxv", &vector);
	for (size_t at = 0; at + 2 * word_size <= vector.size && !base; at += 2 * word_size) {
		uint64_t type = 0;

		memcpy(&type, vector.bytes + at, word_size);
		if (type == AT_BASE)
			memcpy(&base, vector.bytes + at + word_size, word_size);
	}
	buffer_free(&vector);
	return base;
}

/* A program with no interpreter does its own loading, if any. */
static struct object *find_loader(struct targets *targets, pid_t pid, struct object *program)
{
	struct object *loader = NULL;
	struct mappings mappings;
	struct error ignored;

	if (!program || !program->interpreter)
		return program;
	uint64_t base = read_loader_base(pid, program->pointer_size);
	process_read_mappings(pid, &mappings, &ignored);
	vector_each (mapping, &mappings.items)
		if (mapping->start == base)
			loader = process_mapped_object(&targets->catalog, &mappings, mapping, &ignored);
	mappings_free(&mappings);
	return loader;
}

/* Descendants cannot be hooked in time one by one, so with --children a hook is for every process. */
static struct hook_key hook_key_of(const struct targets *targets, const struct object *loader, pid_t pid)
{
	return (struct hook_key){loader->identity, targets->request.children ? 0 : pid};
}

/* A loader calls _dl_debug_state, an empty function, so that debuggers can learn of libraries. Returns whether the
 * process is going to call it before it runs any code of its own. */
static bool hook_loader(struct targets *targets, pid_t pid, bool has_new_leader)
{
	struct object_symbol function, state;
	struct error error;
	struct object *program = process_program(&targets->catalog, pid, &error);
	struct object *loader = find_loader(targets, pid, program);

	if (program)
		targets->last_program = program;
	if (!loader)
		return false;
	struct hook_key key = hook_key_of(targets, loader, pid);
	if (table_find(&targets->hooked, &key, sizeof(key)) && !(has_new_leader && key.pid))
		return loader != program;
	if (!object_find_symbol(loader, "_dl_debug_state", &function) || !function.offset)
		return false;
	/* r_state is the fourth word of struct r_debug. musl has no such symbol, and only calls when it is done. */
	int64_t distance = 0;
	if (object_find_symbol(loader, "_r_debug", &state))
		distance = (int64_t)(state.address + 3UL * loader->pointer_size - function.address);
	if (watch_add_hook(targets->watch, &targets->hooks, loader, (pid_t)key.pid, function.offset, distance, &error)) {
		if (error.code != ESRCH)
			notice("pid %d cannot be held while it loads libraries, so their first firings may be missed: %s", pid,
			       error.text);
		return false;
	}
	table_put(&targets->hooked, &key, sizeof(key));
	return loader != program;
}

void targets_note_change(struct targets *targets, const struct abi_change *change)
{
	pid_t pid = (pid_t)change->pid;

	if ((change->flags & ABI_CHANGE_EXEC) && watch_role(targets->watch, pid) >= ABI_ROLE_DESCENDANT)
		hook_loader(targets, pid, change->flags & ABI_CHANGE_NEW_LEADER);
}

bool targets_will_hold(struct targets *targets, pid_t pid)
{
	unsigned least_role = targets->features.sleepable ? ABI_ROLE_DESCENDANT : ABI_ROLE_COMMAND;
	struct error ignored;

	if (!targets->watch || watch_role(targets->watch, pid) < least_role)
		return false;
	struct object *program = process_program(&targets->catalog, pid, &ignored);
	const struct object *loader = find_loader(targets, pid, program);
	if (loader == program || !loader)
		return targets_find(targets, pid) != NULL; /* only the command itself stops at an exec */
	struct hook_key key = hook_key_of(targets, loader, pid);
	return targets_find(targets, pid) || table_find(&targets->hooked, &key, sizeof(key));
}

/* Changes of other processes need no action yet: all are examined before tracing starts. */
static int await_change(struct targets *targets, struct target *target, struct error *error)
{
	struct pollfd events[] = {{watch_descriptor(targets->watch), POLLIN, 0}, {target->pidfd, POLLIN, 0}};
	struct abi_change change;

	while (true) {
		while (watch_next(targets->watch, &change)) {
			if ((pid_t)change.pid == target->pid) {
				target->start = change;
				return 0;
			}
			watch_release(targets->watch, &change);
		}
		if (targets_reap(targets, target))
			return error_set(error, ESRCH, "%s ended before it could be traced", target->command.name);
		poll(events, ARRAY_SIZE(events), -1);
	}
}

static int start_command(struct targets *targets, struct target *target, struct error *error)
{
	if (command_exec(&target->command, error) < 0 || await_change(targets, target, error) < 0)
		return -error->code;
	bool will_load = hook_loader(targets, target->pid, false);
	if (!(target->start.flags & ABI_CHANGE_STOPPED)) {
		notice("%s changes its credentials as it starts, so it cannot be held, and its first firings may be missed",
		       target->command.name);
		return 0;
	}
	if (!will_load)
		return 0;
	watch_release(targets->watch, &target->start);
	return await_change(targets, target, error);
}

static int start_watching(struct targets *targets, const struct features *features, struct error *error)
{
	const struct target_request *request = &targets->request;
	struct settings defaults;

	settings_init(&defaults);
	if (features)
		targets->features = *features;
	else if (request->command_count && features_detect(&targets->features, &defaults, error) < 0)
		return -error->code;
	if (!request->command_count && (!request->pid_count || !features))
		return 0;
	targets->watch =
		watch_new(&targets->features, request->command_count > 0, request->children, request->diagnostics, error);
	if (!targets->watch)
		return -error->code;
	vector_each (target, &targets->processes) {
		enum abi_role role = target->command.name ? ABI_ROLE_STARTING : ABI_ROLE_OBSERVED;

		if (watch_set_role(targets->watch, target->pid, role, error) < 0 ||
		    (target->command.name && start_command(targets, target, error) < 0))
			return -error->code;
	}
	return 0;
}

static int open_all(struct targets *targets, const struct features *features, struct error *error)
{
	const struct target_request *request = &targets->request;

	if (request->cgroup && (request->pid_count || request->command_count))
		return error_set(error, EINVAL, "--cgroup cannot be combined with -p or -c");
	if (request->cgroup && cgroup_find(&targets->cgroup, request->cgroup, error) < 0)
		return -error->code;
	if (targets->cgroup.level < 0 && !request->is_listing)
		return error_set(error, ENOENT,
		                 "--cgroup: cannot tell how deep %s lies; give its folder in a mount of the whole hierarchy",
		                 targets->cgroup.folder);
	/* Commands are forked first, so that they inherit neither a link nor the raised limit. */
	if (add_processes(targets, error) < 0)
		return -error->code;
	link_raise_descriptor_limit();
	targets->has_descendants = request->children && targets->processes.count;
	return add_files(targets, error) < 0 ? -error->code : start_watching(targets, features, error);
}

struct targets *targets_open(const struct target_request *request, const struct features *features, struct error *error)
{
	struct targets *targets = memory_new(1, sizeof(*targets));

	targets->request = *request;
	if (open_all(targets, features, error) == 0)
		return targets;
	targets_close(targets, COMMANDS_END);
	return NULL;
}

pid_t targets_first_pid(const struct targets *targets)
{
	return targets->processes.count ? targets->processes.items[0].pid : 0;
}

struct target *targets_find(const struct targets *targets, pid_t pid)
{
	vector_each (target, &targets->processes)
		if (target->pid == pid && target->pidfd >= 0)
			return target;
	return NULL;
}

bool targets_are_gone(const struct targets *targets)
{
	vector_each (target, &targets->processes)
		if (target->pidfd >= 0)
			return false;
	return targets->processes.count && !targets->has_descendants;
}

bool targets_command_failed(const struct targets *targets)
{
	vector_each (target, &targets->processes)
		if (target->has_failed)
			return true;
	return false;
}

bool targets_reap(struct targets *targets, struct target *target)
{
	int status = 0;

	if (target->pidfd < 0)
		return true;
	if (poll(&(struct pollfd){target->pidfd, POLLIN, 0}, 1, 0) <= 0)
		return false;
	if (target->command.name && waitpid(target->pid, &status, WNOHANG) > 0)
		target->has_failed = status != 0;
	if (targets->watch && !targets->request.children)
		watch_forget(targets->watch, target->pid);
	close(target->pidfd);
	target->pidfd = -1;
	return true;
}

void targets_check_descendants(struct targets *targets)
{
	struct pid_list descendants = {0};

	if (!targets->has_descendants)
		return;
	vector_each (target, &targets->processes)
		if (target->pidfd >= 0)
			return;
	watch_list(targets->watch, &descendants);
	targets->has_descendants = descendants.pids.count > 0;
	vector_each (pid, &descendants.pids) {
		if (lineage_is_alive(*pid))
			break;
		watch_forget(targets->watch, *pid);
	}
	vector_free(&descendants.pids);
}

int targets_release(struct targets *targets, bool keeps_holding, struct error *error)
{
	vector_each (target, &targets->processes) {
		if (!target->is_starting || target->pidfd < 0)
			continue;
		if (watch_set_role(targets->watch, target->pid, keeps_holding ? ABI_ROLE_COMMAND : ABI_ROLE_OBSERVED, error) <
		    0)
			return -error->code;
		target->is_starting = false;
		watch_release(targets->watch, &target->start);
	}
	return 0;
}

bool targets_have_launcher(struct targets *targets)
{
	static const char *const launchers[] = {
		"sh",      "ash",     "dash",    "bash",    "ksh",     "zsh",     "busybox", "env",     "nice",
		"ionice",  "nohup",   "chrt",    "chroot",  "setsid",  "stdbuf",  "taskset", "numactl", "prlimit",
		"setarch", "setpriv", "nsenter", "unshare", "timeout", "runuser", "time",    "xargs",   "java",
	};
	struct error ignored;

	vector_each (target, &targets->processes) {
		if (!target->command.name)
			continue;
		if (targets->request.children)
			return true;
		const struct object *program = process_program(&targets->catalog, target->pid, &ignored);
		for (size_t i = 0; program && i < ARRAY_SIZE(launchers); i++)
			if (strcmp(program->name, launchers[i]) == 0)
				return true;
	}
	return false;
}

/* A command is our child until it is reaped, so its pid is still its own. */
static void dismiss_command(struct target *target, enum command_fate fate)
{
	bool must_end = fate == COMMANDS_END && target->pidfd >= 0;

	if (must_end)
		kill(target->pid, target->is_starting ? SIGKILL : SIGTERM);
	if (must_end && target->is_starting)
		waitpid(target->pid, NULL, 0);
	command_close(&target->command);
}

void targets_close(struct targets *targets, enum command_fate fate)
{
	if (!targets)
		return;
	watch_stop_holding(targets->watch);
	vector_each (target, &targets->processes) {
		if (target->command.name)
			dismiss_command(target, fate);
		if (target->pidfd >= 0)
			close(target->pidfd);
	}
	links_close(&targets->hooks);
	watch_free(targets->watch);
	table_free(&targets->hooked, NULL);
	cgroup_free(&targets->cgroup);
	vector_free(&targets->files.objects);
	vector_free(&targets->processes);
	catalog_free(&targets->catalog);
	free(targets);
}
