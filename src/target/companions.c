/* Finds the installed companions, tells which one a command needs, and sets the variables that load it. */
#include "target/companions.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/file.h"

#define PERL_OPTION "-MDevel::Sdttrace"

struct companion {
	const char *folder;   /* and the end of its package's name */
	const char *programs; /* an extended glob for the commands that run on it */
	void (*set_environment)(const char *folder);
};

static void prepend(const char *variable, const char *value, char separator)
{
	const char *old = getenv(variable);
	char *joined = old && *old ? memory_format("%s%c%s", value, separator, old) : memory_string(value);

	setenv(variable, joined, true);
	free(joined);
}

/* -s would fail in a release, which loads no module on demand. The path has a variable of its own, to need no quoting.
 */
static void set_for_erlang(const char *folder)
{
	char *module = memory_format("%s/sdttrace/ebin/sdttrace", folder);

	setenv("SDTTRACE_ERLANG", module, true);
	prepend("ERL_AFLAGS", "-eval 'code:load_abs(os:getenv(\"SDTTRACE_ERLANG\")),ok=sdttrace:start()' --", ' ');
	free(module);
}

static void set_for_perl(const char *folder)
{
	prepend("PERL5LIB", folder, ':');
	prepend("PERL5OPT", PERL_OPTION, ' ');
}

static const struct companion companions[] = {
	{"erlang", "@(erl|escript|elixir|iex|mix)", set_for_erlang},
	{"perl", "perl?(5*)", set_for_perl},
};

/* build/sdttrace has them in build/lib, and PREFIX/bin/sdttrace in PREFIX/lib. */
char *companions_folder(void)
{
	char path[PATH_MAX] = "";

	if (readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
		return memory_string("/usr/local/lib/sdttrace");

	char *folder = dirname(path);

	return memory_format("%s/lib/sdttrace", strcmp(strrchr(folder, '/'), "/bin") ? folder : dirname(folder));
}

static const struct companion *find_by_name(const char *program)
{
	const char *slash = strrchr(program, '/');

	for (size_t i = 0; i < ARRAY_SIZE(companions); i++)
		if (fnmatch(companions[i].programs, slash ? slash + 1 : program, FNM_EXTMATCH) == 0)
			return &companions[i];
	return NULL;
}

static int open_command(const char *command)
{
	if (strchr(command, '/'))
		return file_open("%s", command);

	const char *path = getenv("PATH");
	char *folders = memory_string(path ? path : ""), *rest = folders;
	int descriptor = -1;

	for (const char *folder; descriptor < 0 && (folder = strsep(&rest, ":"));)
		descriptor = file_open("%s/%s", *folder ? folder : ".", command);
	free(folders);
	return descriptor;
}

/* Any word of the line counts, as in "#!/usr/bin/env perl". */
static const struct companion *find_by_interpreter(const char *command)
{
	const struct companion *found = NULL;
	int descriptor = open_command(command);
	char line[256] = "", *rest = line + 2;

	if (descriptor < 0)
		return NULL;
	if (read(descriptor, line, sizeof(line) - 1) > 2 && strncmp(line, "#!", 2) == 0) {
		line[strcspn(line, "\r\n")] = '\0';
		for (const char *word; !found && (word = strsep(&rest, " \t"));)
			found = find_by_name(word);
	}
	close(descriptor);
	return found;
}

/* Perl reads PERL5OPT after its own -M options, and under -T not at all. Loading the module twice would fire a BEGIN
 * that is not the program's, so the module itself sets PERL5OPT for the children. */
static char *const *put_first_in_perl(char *const *words, const char *folder)
{
	size_t count = 0;

	prepend("PERL5LIB", folder, ':');
	setenv("SDTTRACE_PERL5OPT", PERL_OPTION, true);
	while (words[count])
		count++;

	char **longer = memory_new(count + 3, sizeof(*longer));

	longer[0] = words[0];
	longer[1] = memory_format("-I%s", folder);
	longer[2] = PERL_OPTION;
	memcpy(longer + 3, words + 1, count * sizeof(*words));
	return longer;
}

int companions_prepare(char *const **words, struct error *error)
{
	const char *command = (*words)[0];
	const struct companion *needed = find_by_name(command);
	bool is_perl = needed && needed->set_environment == set_for_perl;
	char *root = companions_folder();
	int result = -ENOENT;

	if (!needed)
		needed = find_by_interpreter(command);
	for (const struct companion *companion = companions; companion < companions + ARRAY_SIZE(companions); companion++) {
		char *folder = memory_format("%s/%s", root, companion->folder);

		if ((!needed || companion == needed) && access(folder, R_OK | X_OK) == 0) {
			if (is_perl)
				*words = put_first_in_perl(*words, folder);
			else
				companion->set_environment(folder);
			result = 0;
		}
		free(folder);
	}
	if (result < 0)
		error_set(error, ENOENT,
		          "--companion: %s cannot read a companion in %s/%s\n  install %s%s, or run `make install` where the "
		          "runtime's headers are",
		          command, root, needed ? needed->folder : "",
		          needed ? "the package sdttrace-" : "the package sdttrace-erlang or sdttrace-perl",
		          needed ? needed->folder : "");
	free(root);
	return result;
}
