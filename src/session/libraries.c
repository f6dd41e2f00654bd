/* Looks through a script for the words that each library defines. */
#include "session/libraries.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "util/memory.h"

enum library {
	TASK,
	FILES,
	SOCKET,
	PROC,
	SCHED,
	IO,
	TCP,
	COUNTERS,
	LONGEST_WORD = 32,
};

static const struct {
	const char *name;
	const char *words; /* a pattern for FNM_EXTMATCH; a provider's name has its colon */
	unsigned needs;
} libraries[] = {
	[TASK] = {"libraries/task",
              "@(cur@(thread|psinfo|lwpsinfo|cpu)|@(ps|lwps|cpu)info_t|zonename|caller|stackdepth|SOBJ_*|S@(SLEEP|RUN|"
              "ZOMB|STOP|IDL|ONPROC|WAIT))",
              0},
	[FILES] = {"libraries/files", "@(fds|cwd|root|fileinfo_t)", 1 << TASK},
	[SOCKET] = {"libraries/socket",
                "@(sockaddr|sockaddr_@(in|in6|un|storage)|in_addr|in6_addr|sa_family_t|in_port_t|socklen_t)", 0},
	[PROC] = {"libraries/proc", "@(proc:|CLD_*)", 1 << TASK},
	[SCHED] = {"libraries/sched", "sched:", 1 << TASK},
	[IO] = {"libraries/io", "@(io:|bufinfo_t|devinfo_t|B_@(READ|WRITE|ASYNC|ERROR|PHYS|PAGEIO))",
            1 << TASK | 1 << FILES},
	[TCP] = {"libraries/tcp", "@(tcp:|TCP_STATE_*|tcp_state_string)", 1 << TASK | 1 << FILES},
	[COUNTERS] = {"libraries/counters", "@(vminfo|sysinfo):", 0},
};

static bool is_in_word(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

static unsigned named_by(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++)
		if (fnmatch(libraries[i].words, word, FNM_EXTMATCH) == 0)
			return 1U << i | libraries[i].needs;
	return 0;
}

/* The first word of a text may be a provider's name too, as after -P. */
static unsigned named_by_word(const char *start, size_t length, bool may_be_provider)
{
	char word[LONGEST_WORD + 2] = {0};

	if (length > LONGEST_WORD)
		return 0;
	memcpy(word, start, length);

	unsigned named = named_by(word);

	word[length] = ':';
	return may_be_provider ? named | named_by(word) : named;
}

unsigned libraries_named_in(const char *text, size_t size)
{
	const char *end = text + size;
	unsigned named = 0;

	for (const char *at = text; at < end;) {
		const char *start = at;

		/* In a description, a star can follow a slash. */
		if (end - at > 1 && at[0] == '/' && at[1] == '*' && (at == text || isspace((unsigned char)at[-1]))) {
			at = memmem(at, (size_t)(end - at), "*/", 2) ?: end;
			continue;
		}
		while (at < end && is_in_word(*at))
			at++;
		if (at == start)
			at++;
		else
			named |= named_by_word(start, (size_t)(at - start), start == text || (at < end && *at == ':'));
	}
	return named;
}

const struct script *libraries_at(size_t index)
{
	return index < ARRAY_SIZE(libraries) ? scripts_find(libraries[index].name) : NULL;
}
