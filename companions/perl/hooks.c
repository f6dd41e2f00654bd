/* Fires Perl's probes from wrappers round four ops and the run loop. With no tracer, a wrapper tests its semaphores and
 * jumps on. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"

#include <pthread.h>

#include "hooks.h"
#include "probe.h"

#define MY_CXT_KEY "Devel::Sdttrace::_state"
#define INSTALLED_KEY "Devel::Sdttrace::installed"
#define ARE_SUBS_TRACED() (SDTTRACE_ENABLED(perl, sub__entry) || SDTTRACE_ENABLED(perl, sub__return))
#define ARE_FILES_TRACED() (SDTTRACE_ENABLED(perl, loading__file) || SDTTRACE_ENABLED(perl, loaded__file))
/* Keeps the traced path's stack frame out of the wrapper. */
#define SLOW_PATH __attribute__((noinline, cold))

typedef struct {
	enum perl_phase phase;
} my_cxt_t;

START_MY_CXT

/* Perl has one op table for all the interpreters of a process. */
static Perl_ppaddr_t real_entersub, real_goto, real_require, real_dofile;
static runops_proc_t real_runops;
static unsigned long forks;

/* Phases. Perl has no hook for them, so a change is noticed when code first runs in the new phase. */

SLOW_PATH static void fire_phase_change(enum perl_phase new_phase, enum perl_phase old_phase)
{
	SDTTRACE_PROBE(perl, phase__change, (const char *, new_phase, PL_phase_names[new_phase]),
	               (const char *, old_phase, PL_phase_names[old_phase]));
}

static inline void notice_phase(pTHX)
{
	dMY_CXT;
	enum perl_phase old_phase = MY_CXT.phase;

	if (UNLIKELY(PL_phase != old_phase)) {
		MY_CXT.phase = PL_phase;
		fire_phase_change(PL_phase, old_phase);
	}
}

static void notice_last_phase(pTHX_ void *unused)
{
	PERL_UNUSED_ARG(unused);
	notice_phase(aTHX);
}

/* An interpreter that never loaded this module shares the hooked ops, but has no MY_CXT. */
static bool is_installed(pTHX)
{
	return PL_modglobal && hv_exists(PL_modglobal, INSTALLED_KEY, sizeof(INSTALLED_KEY) - 1);
}

/* Subs */

/* A call whose entry has fired. It lies on the save stack, which Perl unwinds however the sub is left. */
struct call {
	/* NULL once the return has fired. The sub's context keeps it alive until then. */
	CV *cv;
	unsigned long forks;
};

struct sub {
	const char *name;
	const char *file;
	int line;
	const char *package;
};

/* The next op of a tree, parents first; NULL after the last. */
static OP *next_in_tree(OP *op, const OP *root)
{
	if ((op->op_flags & OPf_KIDS) && cUNOPx(op)->op_first)
		return cUNOPx(op)->op_first;
	while (op && op != root && !OpHAS_SIBLING(op))
		op = op_parent(op);
	return op && op != root ? OpSIBLING(op) : NULL;
}

/* A sub need not start with a statement: a method does not, nor one whose first statement was optimised away. */
static const COP *first_statement(const CV *cv)
{
	OP *op = CvSTART(cv);

	if (op && (op->op_type == OP_NEXTSTATE || op->op_type == OP_DBSTATE))
		return (const COP *)op;
	for (op = CvROOT(cv); op; op = next_in_tree(op, CvROOT(cv))) {
		if (OP_TYPE_IS_OR_WAS(op, OP_NEXTSTATE) || OP_TYPE_IS_OR_WAS(op, OP_DBSTATE))
			return (const COP *)op;
	}
	return NULL;
}

/* The key of both probes. */
static const char *name_of(pTHX_ CV *cv)
{
	GV *gv = CvNAMED(cv) ? NULL : CvGV(cv);

	if (CvNAMED(cv) && CvNAME_HEK(cv))
		return HEK_KEY(CvNAME_HEK(cv));
	if (gv && isGV_with_GP(gv))
		return GvGP(gv) ? GvENAME(gv) : GvNAME(gv);
	return "__ANON__";
}

static struct sub describe(pTHX_ CV *cv)
{
	const COP *statement = first_statement(cv);
	HV *stash = statement ? CopSTASH(statement) : CvSTASH(cv);
	struct sub sub = {name_of(aTHX_ cv), statement ? CopFILE(statement) : CvFILE(cv),
	                  statement ? CopLINE(statement) : 0, NULL};

	/* A statement does not keep its package alive. caller() makes the same test. */
	if (stash && SvTYPE(stash) == SVt_PVHV)
		sub.package = HvNAME(stash);
	return sub;
}

static void fire_return(pTHX_ void *offset)
{
	struct call *call = SSPTR(PTR2IV(offset), struct call *);
	CV *cv = call->cv;

	call->cv = NULL;
	/* A child does not report the end of a call that began in its parent. */
	if (cv && call->forks == forks && SDTTRACE_WANTED(perl, sub__return, name_of(aTHX_ cv))) {
		struct sub sub = describe(aTHX_ cv);

		SDTTRACE_KEYED_PROBE(perl, sub__return, name, (const char *, name, sub.name), (const char *, file, sub.file),
		                     (int, line, sub.line), (const char *, package, sub.package));
	}
}

/* Returns what fire_return() takes. */
static void *fire_entry(pTHX_ CV *cv)
{
	IV offset = SSNEW(sizeof(struct call));

	*SSPTR(offset, struct call *) = (struct call){cv, forks};
	SAVEDESTRUCTOR_X(fire_return, INT2PTR(void *, offset));
	if (PL_phase != PERL_PHASE_RUN && is_installed(aTHX))
		notice_phase(aTHX);
	if (SDTTRACE_WANTED(perl, sub__entry, name_of(aTHX_ cv))) {
		struct sub sub = describe(aTHX_ cv);

		SDTTRACE_KEYED_PROBE(perl, sub__entry, name, (const char *, name, sub.name), (const char *, file, sub.file),
		                     (int, line, sub.line), (const char *, package, sub.package));
	}
	return INT2PTR(void *, offset);
}

/* The sub of the innermost context, if `op` is its first. */
static CV *sub_starting_at(pTHX_ const OP *op)
{
	const PERL_CONTEXT *context = cxstack_ix < 0 ? NULL : CX_CUR();
	CV *cv = context && CxTYPE(context) == CXt_SUB ? context->blk_sub.cv : NULL;

	return op && cv && !CvISXSUB(cv) && CvSTART(cv) == op ? cv : NULL;
}

SLOW_PATH static OP *traced_entersub(pTHX)
{
	I32 depth = cxstack_ix;
	OP *next = real_entersub(aTHX);
	CV *cv = cxstack_ix > depth ? sub_starting_at(aTHX_ next) : NULL;

	if (cv)
		fire_entry(aTHX_ cv);
	return next;
}

static OP *hook_entersub(pTHX)
{
	return ARE_SUBS_TRACED() ? traced_entersub(aTHX) : real_entersub(aTHX);
}

/* goto &sub unwinds the scope of the sub that it leaves, which fires that return, and saves two words of its own. A
 * goto to a label on the first statement also leads to the first op, but leaves the larger struct call where it is. */
SLOW_PATH static OP *traced_goto(pTHX)
{
	bool is_computed = PL_op->op_flags & OPf_STACKED;
	OP *next = real_goto(aTHX);
	CV *cv = is_computed ? sub_starting_at(aTHX_ next) : NULL;

	if (cv && !CxMULTICALL(CX_CUR()) && PL_savestack_ix - CX_CUR()->blk_oldsaveix <= 2)
		fire_entry(aTHX_ cv);
	return next;
}

static OP *hook_goto(pTHX)
{
	return ARE_SUBS_TRACED() ? traced_goto(aTHX) : real_goto(aTHX);
}

/* Files */

static void notice_loaded_file(pTHX_ const OP *next)
{
	const PERL_CONTEXT *context = cxstack_ix < 0 ? NULL : CX_CUR();

	if (next && next == PL_eval_start && context && CxTYPE(context) == CXt_EVAL && context->blk_eval.old_namesv &&
	    SvPOK(context->blk_eval.old_namesv))
		SDTTRACE_PROBE(perl, loaded__file, (const char *, file, SvPVX(context->blk_eval.old_namesv)));
}

/* The op's argument as a plain scalar, so that a tied or overloaded one is still asked for its value only once. */
static SV *plain_argument(pTHX)
{
	SV *argument = *PL_stack_sp;

	if (!SvGMAGICAL(argument) && !SvAMAGIC(argument))
		return argument;
	argument = sv_mortalcopy(argument);
	if (SvAMAGIC(argument)) {
		SV *object = argument;

		argument = sv_newmortal();
		sv_copypv(argument, object);
	}
#ifdef PERL_RC_STACK
	rpp_replace_1_1(argument);
#else
	*PL_stack_sp = argument;
#endif
	return argument;
}

/* require does not look for a version, nor for a file that it has loaded before. */
static bool will_search(pTHX_ SV *file)
{
	HV *loaded = GvHVn(PL_incgv);

	if (!SvPOK(file) || !SvCUR(file))
		return false;
	if (PL_op->op_type == OP_DOFILE)
		return true;
	return !SvNIOKp(file) && !SvVOK(file) &&
	       (SvTIED_mg((SV *)loaded, PERL_MAGIC_tied) || !hv_exists(loaded, SvPVX(file), SvCUR(file)));
}

SLOW_PATH static OP *traced_load(pTHX_ Perl_ppaddr_t real)
{
	SV *file = plain_argument(aTHX);
	I32 depth = cxstack_ix;
	/* The op then runs the file in a run loop of its own, and that loop reports it. */
	bool runs_nested = CATCH_GET;
	OP *next;

	if (will_search(aTHX_ file))
		SDTTRACE_PROBE(perl, loading__file, (const char *, file, SvPVX(file)));
	next = real(aTHX);
	if (!runs_nested && cxstack_ix > depth)
		notice_loaded_file(aTHX_ next);
	return next;
}

static OP *hook_require(pTHX)
{
	return ARE_FILES_TRACED() ? traced_load(aTHX_ real_require) : real_require(aTHX);
}

static OP *hook_dofile(pTHX)
{
	return ARE_FILES_TRACED() ? traced_load(aTHX_ real_dofile) : real_dofile(aTHX);
}

/* The run loop. sort, and XS functions such as List::Util's, set up a sub's context once and then start a run loop for
 * each call. */

SLOW_PATH static int traced_runops(pTHX)
{
	CV *cv = ARE_SUBS_TRACED() ? sub_starting_at(aTHX_ PL_op) : NULL;
	I32 below = PL_savestack_ix, above;
	void *call;
	int result;

	notice_loaded_file(aTHX_ PL_op);
	if (!cv || !CxMULTICALL(CX_CUR()) || (CX_CUR()->cx_type & CXp_SUB_RE))
		return real_runops(aTHX);

	call = fire_entry(aTHX_ cv);
	above = PL_savestack_ix;
	result = real_runops(aTHX);
	/* What the sub has saved is for its caller to unwind: the result may be one of its variables. */
	if (PL_savestack_ix > above)
		fire_return(aTHX_ call);
	else
		LEAVE_SCOPE(below);
	return result;
}

static int hook_runops(pTHX)
{
	notice_phase(aTHX);
	return ARE_SUBS_TRACED() || ARE_FILES_TRACED() ? traced_runops(aTHX) : real_runops(aTHX);
}

static void count_fork(void)
{
	forks++;
}

static void replace_op(enum opcode type, Perl_ppaddr_t hook, Perl_ppaddr_t *real)
{
	*real = PL_ppaddr[type];
	__atomic_store_n(&PL_ppaddr[type], hook, __ATOMIC_RELEASE);
}

static void hook_ops(void)
{
	replace_op(OP_ENTERSUB, hook_entersub, &real_entersub);
	replace_op(OP_GOTO, hook_goto, &real_goto);
	replace_op(OP_REQUIRE, hook_require, &real_require);
	replace_op(OP_DOFILE, hook_dofile, &real_dofile);
	pthread_atfork(NULL, NULL, count_fork);
}

static void hook_tree(OP *root)
{
	for (OP *op = root; op; op = next_in_tree(op, root)) {
		if (op->op_ppaddr == real_entersub || op->op_ppaddr == real_goto || op->op_ppaddr == real_require ||
		    op->op_ppaddr == real_dofile)
			op->op_ppaddr = PL_ppaddr[op->op_type];
		if (op->op_type == OP_SUBST)
			hook_tree(cPMOPx(op)->op_pmreplrootu.op_pmreplroot);
	}
}

/* An op copies its function from the table when it is compiled. The first SV of an arena holds its size and the next.
 */
static void hook_compiled_code(pTHX)
{
	for (SV *arena = PL_sv_arenaroot; arena; arena = (SV *)SvANY(arena)) {
		for (SV *sv = arena + 1; sv < arena + SvREFCNT(arena); sv++) {
			if (SvTYPE(sv) == SVt_PVCV && SvREFCNT(sv) && !CvISXSUB(sv))
				hook_tree(CvROOT(sv));
		}
	}
	hook_tree(PL_main_root);
}

static void hook_interpreter(pTHX)
{
	runops_proc_t first = NULL;

	MY_CXT_INIT;
	MY_CXT.phase = PL_phase == PERL_PHASE_START ? PERL_PHASE_CONSTRUCT : PL_phase;
	/* An interpreter whose run loop differs from the first one's keeps it as it is. */
	if (__atomic_compare_exchange_n(&real_runops, &first, PL_runops, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
	    first == PL_runops)
		PL_runops = hook_runops;
	call_atexit(notice_last_phase, NULL);
	(void)hv_stores(PL_modglobal, INSTALLED_KEY, newSViv(1));
	notice_phase(aTHX);
}

void sdttrace_hooks_install(pTHX)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (is_installed(aTHX))
		return;
	pthread_once(&once, hook_ops);
	hook_compiled_code(aTHX);
	hook_interpreter(aTHX);
}

void sdttrace_hooks_clone(pTHX)
{
	if (is_installed(aTHX)) {
		MY_CXT_CLONE;
	}
}
