/* Feeding a script to cpp, and collecting what comes out. */
#include "session/preprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/bom.h"
#include "util/file.h"

/* __GNUC__ stays, or the system's headers would leave out the attributes that pack their structs. `linux` and `unix`
 * are fair names in D. */
static const char *const fixed_arguments[] = {
	"-xc",
	"-std=gnu99",
	"-D__builtin_offsetof=offsetof",
	"-D__builtin_expect(value,likely)=(value)",
	"-Ulinux",
	"-Uunix",
	"-D__SUNW_D=1",
	"-D__SUNW_D_64=1",
	"-D__SUNW_D_VERSION=0x02000000",
	"-D__SDTTRACE__=1",
};

/* The script under its own name, without the byte-order mark and the #! line that cpp would stumble on. */
static void prepare_input(const char *path, struct buffer *text, struct buffer *input)
{
	const char *start = buffer_text(text);

	start += bom_length(start);
	if (!strncmp(start, "#!", 2))
		start += strcspn(start, "\n");
	buffer_add_string(input, "#line 1 \"");
	for (const char *at = path; *at; at++)
		buffer_format(input, strchr("\"\\\n", *at) ? "\\%03o" : "%c", *at);
	buffer_add_string(input, "\"\n");
	buffer_add(input, start, text->size - (size_t)(start - text->bytes));
}

static int open_input(const char *path, struct buffer *text, struct error *error)
{
	struct buffer input = {0};
	int descriptor = memfd_create("script", MFD_CLOEXEC);

	prepare_input(path, text, &input);
	if (descriptor < 0 || pwrite(descriptor, input.bytes, input.size, 0) != (ssize_t)input.size) {
		error_from_errno(error, "cannot hand %s to the preprocessor", path);
		close(descriptor);
		descriptor = -error->code;
	}
	buffer_free(&input);
	return descriptor;
}

/* Returns the pid, or a negative errno. */
static pid_t start(const struct source_request *request, const char *path, int input, int output)
{
	struct words words = {0};
	char *folder = memory_string(path);
	posix_spawn_file_actions_t actions;
	pid_t pid;

	vector_push(&words, request->preprocessor);
	for (size_t i = 0; i < ARRAY_SIZE(fixed_arguments); i++)
		vector_push(&words, fixed_arguments[i]);
	vector_push(&words, "-iquote");
	vector_push(&words, dirname(folder));
	vector_each (argument, &request->preprocessor_arguments)
		vector_push(&words, *argument);
	vector_push(&words, NULL);

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	int code = posix_spawnp(&pid, request->preprocessor, &actions, NULL, (char *const *)words.items, environ);
	posix_spawn_file_actions_destroy(&actions);
	vector_free(&words);
	free(folder);
	return code ? -code : pid;
}

static int run(const struct source_request *request, const char *path, int input, struct buffer *text,
               struct error *error)
{
	int ends[2], status = 0;

	if (pipe2(ends, O_CLOEXEC))
		return error_from_errno(error, "cannot make a pipe for the preprocessor");
	pid_t pid = start(request, path, input, ends[1]);
	close(ends[1]);
	text->size = 0;
	int result = file_read_and_close(ends[0], PREPROCESS_MAX_SIZE, text);

	if (pid < 0)
		return error_set(error, -pid,
		                 "-C cannot run %s: %s\n  install the package cpp, or name one with -x cpppath=PATH",
		                 request->preprocessor, strerror(-pid));
	waitpid(pid, &status, 0);
	if (result == -EFBIG)
		return error_set(error, EFBIG, "%s grows past the limit of %d MiB in the preprocessor", path,
		                 PREPROCESS_MAX_SIZE >> 20);
	return result || status ? error_set(error, EINVAL, "the preprocessor failed on %s", path) : 0;
}

int preprocess(const struct source_request *request, const char *path, struct buffer *text, struct error *error)
{
	int input = open_input(path, text, error);

	if (input < 0)
		return input;
	int result = run(request, path, input, text, error);
	close(input);
	return result;
}
