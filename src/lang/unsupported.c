/* The names of DTrace's that sdttrace does not have, and what to use in their place. */
#include "lang/checker.h"

/* Each list of names has a space at both ends. */
static const struct {
	const char *names, *reason;
} refusals[] = {
	{" copyout copyoutstr ", "sdttrace never writes to a traced process"},
	{" panic chill breakpoint ", "sdttrace never disturbs the kernel"},
	{" curproc ", "a process is a task on Linux: use curpsinfo, or curthread->group_leader"},
	{" getf ", "use fds[], whose fi_file is the struct file"},
	{" d_path ", "use xlate<fileinfo_t>(file).fi_pathname"},
	{" ddi_pathname getmajor getminor ", "use dev_statname, dev_major and dev_minor of args[1] in the io probes"},
	{" link_ntop pcap msgsize msgdsize ", "there are no probes on packets; the tcp probes have addresses and sizes"},
	{" ipl chip lgrp pset ", "it is Solaris's own; cpu and curcpu tell of the processor"},
	{" mutex_owned mutex_owner mutex_type_adaptive mutex_type_spin rw_read_held rw_write_held rw_iswriter ",
     "read the members of the kernel's struct mutex or struct rw_semaphore"},
};

void checker_refuse_unsupported(struct checker *checker, const struct syntax *name)
{
	const char *word = arena_format(checker->arena, " %s ", name->text);

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (strstr(refusals[i].names, word))
			FAIL(checker, name->position, "D_UNSUPPORTED", "%s is not supported: %s", name->text, refusals[i].reason);
	if (definitions_look_up(&checker->definitions, NAMES_EXTERN, name->text))
		FAIL(checker, name->position, "D_UNSUPPORTED",
		     "%s is external: write `%s for a variable; a script cannot call a function", name->text, name->text);
}
