/* Names that DTrace takes from the kernel: the few that have a counterpart here, and why the others are refused. */
#include "lang/checker.h"

static const struct {
	const char *object, *member, *builtin;
} counterparts[] = {
	{"curpsinfo", "pr_pid", "pid"},     {"curpsinfo", "pr_ppid", "ppid"},      {"curpsinfo", "pr_uid", "uid"},
	{"curpsinfo", "pr_gid", "gid"},     {"curpsinfo", "pr_fname", "execname"}, {"curpsinfo", "pr_psargs", "execargs"},
	{"curlwpsinfo", "pr_lwpid", "tid"}, {"curlwpsinfo", "pr_onpro", "cpu"},    {"curcpu", "cpu_id", "cpu"},
};

/* Each list of names has a space at both ends. */
static const struct {
	const char *names, *reason;
} refusals[] = {
	{" copyout copyoutstr ", "sdttrace never writes to a traced process"},
	{" panic chill breakpoint ", "sdttrace never disturbs the kernel"},
	{" stack stackdepth caller func mod sym ", "it is about the kernel's code; ustack(), ustackdepth, ucaller, "
                                               "ufunc(), umod() and usym() are about the process's"},
	{" curpsinfo ", "of its members there are only pr_pid, pr_ppid, pr_uid, pr_gid, pr_fname and pr_psargs"},
	{" curlwpsinfo ", "of its members there are only pr_lwpid and pr_onpro"},
	{" curcpu ", "of its members there is only cpu_id"},
	{" curthread curproc fds cwd root ipl chip lgrp pset zonename mutex_owned mutex_owner mutex_type_adaptive "
     "mutex_type_spin rw_read_held rw_write_held rw_iswriter msgsize msgdsize getmajor getminor getf ddi_pathname "
     "d_path link_ntop pcap ",
     "it needs the kernel's own data, and sdttrace traces user space"},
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

struct node *check_process_member(struct checker *checker, const struct syntax *syntax)
{
	const struct syntax *object = syntax->left;

	if (syntax->kind != SYNTAX_ARROW || object->kind != SYNTAX_NAME || object->storage != STORAGE_GLOBAL ||
	    checker_find_binding(checker, object) || definitions_look_up(&checker->definitions, NAMES_GLOBAL, object->text))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(counterparts); i++) {
		if (strcmp(counterparts[i].object, object->text) != 0 || strcmp(counterparts[i].member, syntax->text) != 0)
			continue;
		return check_builtin(checker, checker->find_builtin(counterparts[i].builtin), object->position, NULL, NULL);
	}
	return NULL;
}
