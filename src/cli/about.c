/* --help, -V, --scripts and --show. */
#include "cli/about.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "cli/flags.h"
#include "cli/version.h"
#include "session/scripts.h"

static void describe_tunables(void)
{
	const char *name;

	printf("\nTunables:");
	for (size_t i = 0; (name = settings_name(i)); i++)
		printf("%s %s", i % 7 ? "" : "\n ", name);
	printf("\n");
}

int about_usage(struct options *options, struct error *error)
{
	const struct format_choice *format;

	(void)options, (void)error;
	puts("Usage: sdttrace [OPTION]... ['PROGRAM' | SCRIPT.d] [MACRO ARGUMENT]... [-- COMMAND ...]\n"
	     "Traces the static probes of Linux programs with DTrace's language, D.\n\n"
	     "  sdttrace -l -p PID                     which probes has it?\n"
	     "  sdttrace -p PID 'python:::gc-*'        print each firing, with its arguments\n"
	     "  sdttrace 'syscall:::entry { @[probefunc] = count() }' -- ls");
	flags_describe(stdout);
	puts("\nFormats:");
	for (size_t i = 0; (format = formats_at(i)); i++)
		printf("  %-19s %s\n", format->name, format->summary);
	describe_tunables();
	puts("\nStatus: 0; 1 for an error; 2 for bad usage or missing privilege; 3 for a failed\n"
	     "--expect or --strict; or the script's exit(n). The manual: man sdttrace");
	return STATUS_OK;
}

int about_version(struct options *options, struct error *error)
{
	(void)options, (void)error;
	printf("sdttrace %s (libbpf %u.%u)\n", SDTTRACE_VERSION, libbpf_major_version(), libbpf_minor_version());
	return STATUS_OK;
}

int about_scripts(struct options *options, struct error *error)
{
	(void)options, (void)error;
	scripts_list(stdout);
	return STATUS_OK;
}

int about_script(struct options *options, struct error *error)
{
	const struct script *script = scripts_find(options->shown_script);

	if (!script) {
		error_set(error, ENOENT, "there is no ready-made script '%s'; --scripts lists them", options->shown_script);
		return STATUS_ERROR;
	}
	fwrite(script->text, 1, script->size, stdout);
	return STATUS_OK;
}
