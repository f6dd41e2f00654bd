/* The options and the environment variables of SystemTap's dtrace. */
#include "cli/systemtap.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/words.h"
#include "util/file.h"

static const char *const idle_options[] = {"-k", "-fpic", "-fPIC", "--no-pyparsing", "--types", NULL};
/* The script ignores every -x. These are the ones that have an effect on -h and -G here. */
static const char *const heeded_settings[] = {"cpp",     "cpphdrs", "cpppath", "define",
                                              "errtags", "incdir",  "undef",   NULL};

static bool is_among(const char *word, size_t length, const char *const *words)
{
	while (*words && (strlen(*words) != length || strncmp(*words, word, length) != 0))
		words++;
	return *words != NULL;
}

static bool generates(int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (!strcmp(argv[i], "-h") || !strcmp(argv[i], "-G"))
			return true;
	return false;
}

char **systemtap_filter_arguments(struct arena *arena, int *argc, char **argv)
{
	if (!generates(*argc, argv))
		return argv;
	char **kept = arena_new(arena, ((size_t)*argc + 1) * sizeof(*kept));
	int count = 0;

	for (int i = 0; i < *argc; i++) {
		const char *next = argv[i + 1];

		if (!strcmp(argv[i], "-x") && i + 1 < *argc && !is_among(next, strcspn(next, "="), heeded_settings))
			i++;
		else if (!is_among(argv[i], strlen(argv[i]), idle_options))
			kept[count++] = argv[i];
	}
	*argc = count;
	return kept;
}

static const char *variable(const char *name, const char *otherwise)
{
	const char *value = getenv(name);

	return value && *value ? value : otherwise;
}

bool systemtap_has_compiler(void)
{
	return variable("CC", NULL) || variable("CFLAGS", NULL);
}

static bool succeeds(const char **words)
{
	pid_t pid;
	int status;

	return !posix_spawnp(&pid, words[0], NULL, NULL, (char *const *)words, environ) &&
	       waitpid(pid, &status, 0) == pid && !status;
}

int systemtap_compile_empty(struct arena *arena, struct buffer *object, struct error *error)
{
	char *folder = arena_format(arena, "%s/sdttrace.XXXXXX", variable("TMPDIR", "/tmp"));

	if (!mkdtemp(folder))
		return error_from_errno(error, "cannot make the folder %s", folder);
	const char *path = arena_format(arena, "%s/empty.o", folder);
	const char *command =
		arena_format(arena, "%s %s -w -c -x c /dev/null -o '%s'", variable("CC", "cc"), variable("CFLAGS", ""), path);
	const char **words = words_split(arena, command, error);
	bool is_made = words && succeeds(words) && !file_read_and_close(open(path, O_RDONLY | O_CLOEXEC), SIZE_MAX, object);

	unlink(path);
	rmdir(folder);
	return is_made
	           ? 0
	           : error_set(error, EINVAL, "-G compiles its object as CC and CFLAGS say, and this failed: %s", command);
}
