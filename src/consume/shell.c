/* Traced text never becomes part of a command. It travels in the environment, and the command refers to it there, so
 * the shell does not parse it, even where the quoting around it has been misjudged. */
#include "consume/shell.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/arena.h"

struct command {
	struct buffer text;
	struct buffer open; /* the quotes and parentheses that are open at the end of the text, innermost last */
	bool is_escaping;   /* the text ends in a backslash that quotes what follows */
	VECTOR(char *) environment;
	struct arena arena;
};

static char innermost(const struct command *command)
{
	return (char)(command->open.size ? command->open.bytes[command->open.size - 1] : '\0');
}

static void add_literal(struct command *command, char character)
{
	char context = innermost(command);
	bool is_after_dollar = command->text.size && command->text.bytes[command->text.size - 1] == '$';

	buffer_add_char(&command->text, character);
	if (command->is_escaping)
		command->is_escaping = false;
	else if (character == (context == '(' ? ')' : context))
		command->open.size -= command->open.size > 0;
	else if (context == '\'')
		return;
	else if (character == '\\')
		command->is_escaping = true;
	else if (character == '`' || (context == '"' ? character == '(' && is_after_dollar : !!strchr("'\"(", character)))
		buffer_add_char(&command->open, character);
}

static void add_word(struct command *command, const char *word)
{
	char context = innermost(command);
	const char *before = context == '"' ? "" : context == '\'' ? "'\"" : "\"";
	const char *after = context == '"' ? "" : context == '\'' ? "\"'" : "\"";
	size_t number = command->environment.count + 1;

	if (command->is_escaping)
		add_literal(command, '\\');
	buffer_format(&command->text, "%s${SDTTRACE_WORD_%zu}%s", before, number, after);
	vector_push(&command->environment, arena_format(&command->arena, "SDTTRACE_WORD_%zu=%s", number, word));
}

static void compose(struct command *command, const struct style *style, const struct format *format,
                    struct printf_arguments *arguments)
{
	struct style raw = *style;
	struct buffer word = {0};

	raw.escapes = false;
	list_each (piece, format->pieces) {
		for (size_t i = 0; i < piece->text_size; i++)
			add_literal(command, piece->text[i]);
		word.size = 0;
		printf_add_conversion(&word, &raw, piece, arguments);
		if (printf_is_numeric(piece))
			for (size_t i = 0; i < word.size; i++)
				add_literal(command, word.bytes[i]);
		else if (piece->conversion)
			add_word(command, buffer_text(&word));
	}
	buffer_free(&word);
	for (char **variable = environ; *variable; variable++)
		if (strncmp(*variable, "SDTTRACE_WORD_", strlen("SDTTRACE_WORD_")) != 0)
			vector_push(&command->environment, *variable);
	vector_push(&command->environment, NULL);
}

/* Returns 0 or an errno. Resets the signal mask and dispositions, which the command would otherwise inherit from the
 * tracer. */
static int spawn(struct command *command, int output, pid_t *child)
{
	char *words[] = {"sh", "-c", (char *)buffer_text(&command->text), NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGPIPE);
	posix_spawnattr_setsigdefault(&attributes, &signals);

	int failure = posix_spawn(child, "/bin/sh", &actions, &attributes, words, command->environment.items);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

int shell_run(const struct style *style, const struct format *format, struct printf_arguments *arguments, int output,
              struct error *error)
{
	struct command command = {0};
	pid_t child;

	compose(&command, style, format, arguments);

	int failure = spawn(&command, output, &child);

	while (!failure && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	buffer_free(&command.text);
	buffer_free(&command.open);
	vector_free(&command.environment);
	arena_free(&command.arena);
	return failure ? error_set(error, failure, "cannot run /bin/sh: %s", strerror(failure)) : 0;
}
