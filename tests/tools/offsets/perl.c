/* Prints struct abi_perl for the Perl whose headers it is compiled with. */
#include <EXTERN.h>
#include <perl.h>
#undef printf

#include "row.h"

SAME(CXTYPEMASK, 15);
SAME(CXt_NULL, 0);
SAME(CXt_SUB, 9);
SAME(CXt_FORMAT, 10);
SAME(CXt_EVAL, 11);
SAME(CXp_EVALBLOCK | CXp_TRY, 0xc0);
SAME(CXp_SUB_RE_FAKE, 0x80);
SAME(offsetof(SV, sv_flags), 12);
SAME(SVt_PVCV, 13);
SAME(SVt_PVFM, 14);
SAME(CVf_ANON, 0x80);
SAME(CVf_NAMED, 0x8000);
SAME(CVf_LEXICAL, 0x10000);
SAME(offsetof(HEK, hek_len), 4);
SAME(offsetof(HEK, hek_key), 8);
SAME(HVhek_UTF8, 1);
SAME(OA_CLASS_MASK, 0xf00);
SAME(OA_COP, 0xa00);
SAME(OP_DBSTATE, OP_NEXTSTATE + 1);
SAME(offsetof(PERL_CONTEXT, blk_sub.cv), offsetof(PERL_CONTEXT, blk_format.cv));
SAME(offsetof(PERL_CONTEXT, blk_sub.retop), offsetof(PERL_CONTEXT, blk_eval.retop));

int main(void)
{
	VALUE(minor, PERL_VERSION);
#ifdef USE_ITHREADS
	CONSTANT(is_threaded, 1);
	OFFSET(current_cop, PerlInterpreter, Icurcop);
	OFFSET(current_stack, PerlInterpreter, Icurstackinfo);
	OFFSET(cop_file, COP, cop_file);
#else
	OFFSET(cop_file, COP, cop_filegv);
#endif
	OFFSET(stack_contexts, PERL_SI, si_cxstack);
	OFFSET(stack_previous, PERL_SI, si_prev);
	OFFSET(stack_top, PERL_SI, si_cxix);
	CONSTANT(context_size, sizeof(PERL_CONTEXT));
	OFFSET(context_cop, PERL_CONTEXT, blk_oldcop);
	OFFSET(context_return, PERL_CONTEXT, blk_sub.retop);
	OFFSET(context_sub, PERL_CONTEXT, blk_sub.cv);
	OFFSET(context_required, PERL_CONTEXT, blk_eval.old_namesv);
	OFFSET(cop_line, COP, cop_line);
	CONSTANT(op_type, offsetof(OP, op_targ) + sizeof(PADOFFSET));
	OFFSET(sub_stash, XPVCV, xcv_stash);
	OFFSET(sub_start, XPVCV, xcv_start_u);
	OFFSET(sub_glob, XPVCV, xcv_gv_u);
	OFFSET(sub_flags, XPVCV, xcv_flags);
	OFFSET(glob_name, XPVGV, xiv_u.xivu_namehek);
	OFFSET(glob_stash, XPVGV, xnv_u.xgv_stash);
	OFFSET(stash_name, struct xpvhv_with_aux, xhv_aux.xhv_name_u);
	OFFSET(stash_name_count, struct xpvhv_with_aux, xhv_aux.xhv_name_count);
	return 0;
}
