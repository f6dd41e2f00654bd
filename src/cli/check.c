/* Reporting the kernel's features, then tracing a copy of this process with each kind of probe. */
#include "cli/check.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run.h"
#include "cli/signals.h"
#include "load/features.h"
#include "sdttrace/probe.h"

#define TRIAL_SECONDS "10"

/* Each calls exit(0) once it has seen the right thing. */
static const struct trial {
	const char *name, *proof, *program;
} trials[] = {
	{"static probes", "raised the semaphore of sdttrace:::self-test, and read its arguments",
     "sdttrace$target:::self-test /arg0 == -42 && copyinstr(arg1) == \"alive\"/ { exit(0) }"},
	{"system calls", "saw getppid() return", "syscall::getppid:return /arg0 == $pid/ { exit(0) }"},
	{"sampling", "took a sample with profile-97", "profile-97 /pid == $target/ { exit(0) }"},
};

static void report(const char *verdict, const char *name, const char *detail)
{
	printf("%-8s %-19s ", verdict, name);
	for (; *detail; detail++) {
		putchar(*detail);
		if (*detail == '\n')
			printf("%27s", "");
	}
	putchar('\n');
	fflush(stdout);
}

static void report_feature(const char *name, bool is_present, bool is_allowed, const char *gain, const char *loss)
{
	if (is_present)
		report("ok", name, gain);
	else
		report("fallback", name, is_allowed ? loss : "turned off by an option");
}

static bool check_features(const struct settings *settings)
{
	struct features features;
	struct error error;

	if (features_detect(&features, settings, &error)) {
		report("FAILED", error.code == EPERM ? "privilege" : "kernel", error.text);
		return false;
	}
	report("ok", "privilege", "BPF programs can be loaded");
	report("ok", "kernel", "it has BTF, ring buffers and attach cookies");
	report_feature("uprobe_multi", features.uprobe_multi, settings->uprobe_multi,
	               "many sites attach and detach at once",
	               "each site takes a perf event, and is slow to detach; Linux 6.10 or 6.6.35 mends that");
	report_feature("sleepable programs", features.sleepable, settings->sleepable,
	               "strings are read from pages that the target has not touched",
	               "a string on a page that the target has not touched is a fault; Linux 6.1 mends that");
	report_feature("wide nops", features.wide_nop, settings->wide_nop,
	               "probes built with sdttrace's headers need no trap",
	               "probes built with sdttrace's headers trap, as all others do");
	return true;
}

static _Noreturn void be_traced(pid_t parent)
{
	const char word[] = "alive";

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent)
		if (SDTTRACE_ENABLED(sdttrace, self__test))
			SDTTRACE_PROBE(sdttrace, self__test, (int, number, -42), (const char *, word, word));
	_exit(0);
}

static int run_trial(const struct trial *trial, pid_t subject, const struct settings *settings, struct error *error)
{
	struct program_option programs[] = {
		{.text = trial->program, .field = FIELD_NAME},
		{.text = "tick-" TRIAL_SECONDS "s { exit(1) }", .field = FIELD_NAME},
	};
	struct options options = {
		.invoked_as = "sdttrace",
		.settings = *settings,
		.programs = {programs, ARRAY_SIZE(programs), 0},
		.pids = {&subject, 1, 0},
		.output_path = "/dev/null",
		.format = formats_at(0),
		.methods = &text_methods,
	};

	options.settings.quiet = true;
	options.settings.system_scope = false;
	int status = run_trace(&options, error);
	if (signals_received())
		return error_set(error, EINTR, "interrupted");
	if (status && !error->code)
		return error_set(error, ETIMEDOUT, "it attached, but saw no right event in " TRIAL_SECONDS " seconds");
	return status;
}

static bool check_trial(const struct trial *trial, const struct settings *settings)
{
	struct error error = {0};
	pid_t parent = getpid(), subject = fork();
	bool has_passed = false;

	if (subject == 0)
		be_traced(parent);
	if (subject < 0) {
		error_from_errno(&error, "cannot start a process to trace");
	} else {
		has_passed = run_trial(trial, subject, settings, &error) == STATUS_OK;
		kill(subject, SIGKILL);
		waitpid(subject, NULL, 0);
	}
	report(has_passed ? "ok" : "FAILED", trial->name, has_passed ? trial->proof : error.text);
	return has_passed;
}

int check_machine(struct options *options, struct error *error)
{
	struct utsname system;
	bool has_passed = true;

	(void)error;
	if (!uname(&system))
		printf("%s %s on %s\n", system.sysname, system.release, system.machine);
	if (!check_features(&options->settings))
		return STATUS_ERROR;
	for (size_t i = 0; i < ARRAY_SIZE(trials) && !signals_received(); i++)
		has_passed = check_trial(&trials[i], &options->settings) && has_passed;
	return has_passed ? STATUS_OK : STATUS_ERROR;
}
