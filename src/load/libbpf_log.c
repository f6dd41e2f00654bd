/* Passes libbpf's messages on. */
#include "load/libbpf_log.h"

#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>

static const struct diagnostics *receiver;

static int pass_on(enum libbpf_print_level level, const char *format, va_list arguments)
{
	char *text;

	(void)level;
	if (!receiver || !receiver->wants_debug)
		return 0;

	int length = vasprintf(&text, format, arguments);

	if (length < 0)
		memory_exhausted();
	diagnostics_debug(receiver, "%.*s", length - (length && text[length - 1] == '\n'), text);
	free(text);
	return length;
}

void libbpf_log_to(const struct diagnostics *diagnostics)
{
	receiver = diagnostics;
	libbpf_set_print(pass_on);
}
