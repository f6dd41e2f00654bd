/* Devel::Sdttrace's functions: named probes, and the start of the hooks. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

#include "hooks.h"
#include "named.h"

#define PROBE_CLASS "Devel::Sdttrace::Probe"

/* A Perl that has probes of its own is not hooked, or it would fire each twice. The tests make an exception. */
#if defined(USE_DTRACE) && !defined(SDTTRACE_ALWAYS_HOOK)
#define HAS_OWN_PROBES true
#else
#define HAS_OWN_PROBES false
#endif

/* An object holds a probe's id and no pointer, so a copy in another thread, or a forged one, is harmless. */
static const struct named_probe *probe_of(pTHX_ SV *object)
{
	const struct named_probe *probe = NULL;

	SvGETMAGIC(object);
	if (SvROK(object) && SvOBJECT(SvRV(object)) && SvTYPE(SvRV(object)) == SVt_PVMG && SvIOK(SvRV(object)))
		probe = named_get(SvIVX(SvRV(object)));
	if (!probe)
		croak("Not a probe from Devel::Sdttrace::declare");
	return probe;
}

static bool read_integer(pTHX_ SV *scalar, const struct named_type *type, uint64_t *value)
{
	bool is_negative;
	UV magnitude;

	if (SvIOK(scalar)) {
		is_negative = !SvIsUV(scalar) && SvIVX(scalar) < 0;
		magnitude = is_negative ? -SvUVX(scalar) : SvUVX(scalar);
	} else if (SvNOK(scalar)) {
		NV size = Perl_fabs(SvNVX(scalar));

		if (!(size < UV_MAX_P1) || size != Perl_floor(size))
			return false;
		is_negative = SvNVX(scalar) < 0;
		magnitude = (UV)size;
	} else {
		STRLEN length = 0;
		const char *text = SvOK(scalar) ? SvPV_nomg_const(scalar, length) : "";
		int kind = grok_number(text, length, &magnitude);

		if ((kind & ~IS_NUMBER_NEG) != IS_NUMBER_IN_UV)
			return false;
		is_negative = kind & IS_NUMBER_NEG;
	}
	*value = is_negative ? -magnitude : magnitude;
	return magnitude <= (is_negative ? -(uint64_t)type->min : type->max);
}

static bool read_value(pTHX_ SV *scalar, const struct named_type *type, union named_value *value)
{
	switch (type->kind) {
	case NAMED_INTEGER:
		return read_integer(aTHX_ scalar, type, &value->integer);
	case NAMED_DOUBLE:
		if (!looks_like_number(scalar))
			return false;
		value->real = SvNV_nomg(scalar);
		return true;
	case NAMED_STRING:
		value->string = SvOK(scalar) ? SvPV_nomg_nolen(scalar) : NULL;
		return true;
	}
	return false;
}

MODULE = Devel::Sdttrace  PACKAGE = Devel::Sdttrace

PROTOTYPES: DISABLE

BOOT:
	if (!HAS_OWN_PROBES)
		sdttrace_hooks_install(aTHX);

void
CLONE(...)
    CODE:
	PERL_UNUSED_VAR(items);
	sdttrace_hooks_clone(aTHX);

void
declare(SV *declarations)
    PREINIT:
	char error[NAMED_ERROR_SIZE];
	const char *text;
	size_t *ids, count;
	STRLEN length;
    PPCODE:
	text = SvPV_const(declarations, length);
	count = named_declare(text, length, &ids, error);
	if (!count)
		croak("Devel::Sdttrace::declare: %s", error);
	EXTEND(SP, (SSize_t)count);
	for (size_t i = 0; i < count; i++)
		PUSHs(sv_setref_iv(sv_newmortal(), PROBE_CLASS, ids[i]));
	free(ids);

MODULE = Devel::Sdttrace  PACKAGE = Devel::Sdttrace::Probe

bool
enabled(SV *self)
    CODE:
	RETVAL = named_enabled(probe_of(aTHX_ self));
    OUTPUT:
	RETVAL

bool
fire(SV *self, ...)
    PREINIT:
	union named_value values[NAMED_MAX_ARGUMENTS];
	const struct named_probe *probe;
	SV *arguments[NAMED_MAX_ARGUMENTS];
	bool runs_code = false;
    CODE:
	probe = probe_of(aTHX_ self);
	if ((size_t)items - 1 != probe->argument_count)
		croak("%s:::%s takes %d arguments, not %d", probe->provider, probe->name, (int)probe->argument_count,
		      (int)items - 1);
	/* A tied or overloaded argument runs code, which could change or free the others. */
	for (int i = 1; i < items; i++) {
		arguments[i - 1] = ST(i);
		runs_code = runs_code || SvGMAGICAL(ST(i)) || SvAMAGIC(ST(i));
	}
	for (int i = 1; runs_code && i < items; i++)
		sv_2mortal(SvREFCNT_inc(ST(i)));
	for (int i = 1; runs_code && i < items; i++) {
		SV *copy = sv_mortalcopy_flags(ST(i), SV_GMAGIC | SV_NOSTEAL), *plain = copy;

		if (SvAMAGIC(copy))
			sv_copypv(plain = sv_newmortal(), copy);
		arguments[i - 1] = plain;
	}
	/* They are checked with no tracer too, so that tracing never makes a program die. */
	for (int i = 1; i < items; i++) {
		if (!read_value(aTHX_ arguments[i - 1], probe->arguments[i - 1].type, &values[i - 1]))
			croak("%s:::%s: %s is not a value of type %s", probe->provider, probe->name,
			      probe->arguments[i - 1].name, probe->arguments[i - 1].type->name);
	}
	RETVAL = named_enabled(probe);
	if (RETVAL)
		probe->fire(values);
    OUTPUT:
	RETVAL
