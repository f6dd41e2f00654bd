/* The sites of user_trace-i4s4, user_trace-s1 and the 951 numbered probes. */
#include "user.h"

#include <stdint.h>

#include "probe.h"
#include "terms.h"

/* The probe-enabled VM's limits: a longer string is absent, and a number beyond the last probe is an error. */
enum {
	MAX_STRING = 1024,
	MAX_NUMBER = 1023,
};

/* All user probes are keyed on their first integer, and share one table. */
#define KEYS "erlang_user_trace"

struct arguments {
	const char *process;
	const char *tag;
	int64_t integers[4];
	const char *strings[4];
};

struct user_probe {
	const volatile uint16_t *semaphore;
	void (*fire)(const struct arguments *arguments);
};

/* clang-format off */
#define TEN(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7) m(n##8) m(n##9)
#define HUNDRED(m, n) \
	TEN(m, n##0) TEN(m, n##1) TEN(m, n##2) TEN(m, n##3) TEN(m, n##4) \
	TEN(m, n##5) TEN(m, n##6) TEN(m, n##7) TEN(m, n##8) TEN(m, n##9)
#ifdef __clang_analyzer__
/* It would take a minute over a thousand functions that are all alike. */
#define NUMBERED(m) TEN(m, n)
#else
#define NUMBERED(m) \
	TEN(m, n) TEN(m, n1) TEN(m, n2) TEN(m, n3) TEN(m, n4) TEN(m, n5) TEN(m, n6) TEN(m, n7) TEN(m, n8) TEN(m, n9) \
	HUNDRED(m, n1) HUNDRED(m, n2) HUNDRED(m, n3) HUNDRED(m, n4) \
	HUNDRED(m, n5) HUNDRED(m, n6) HUNDRED(m, n7) HUNDRED(m, n8) \
	TEN(m, n90) TEN(m, n91) TEN(m, n92) TEN(m, n93) TEN(m, n94) m(n950)
#endif

/* The profile declares their arguments, so these sites carry no note of types. */
#define DEFINE_SITE(name) \
	extern const volatile uint16_t erlang_user_trace__##name##_semaphore __attribute__((visibility("hidden"))); \
	static void user_trace_##name(const struct arguments *a) \
	{ \
		SDTTRACE_FIRE_KEYED_("erlang", "user_trace__" #name, KEYS, i1, name, \
		               (const char *, process, a->process), (const char *, tag, a->tag), \
		               (int64_t, i1, a->integers[0]), (int64_t, i2, a->integers[1]), \
		               (int64_t, i3, a->integers[2]), (int64_t, i4, a->integers[3]), \
		               (const char *, s1, a->strings[0]), (const char *, s2, a->strings[1]), \
		               (const char *, s3, a->strings[2]), (const char *, s4, a->strings[3])); \
	}
#define ENTRY(name) {&erlang_user_trace__##name##_semaphore, user_trace_##name},

DEFINE_SITE(i4s4)
NUMBERED(DEFINE_SITE)

static const struct user_probe shared[] = {ENTRY(i4s4)};
static const struct user_probe numbered[] = {NUMBERED(ENTRY)};
/* clang-format on */

static ERL_NIF_TERM atom_true, atom_false, atom_error, atom_badarg, atom_i4s4;

void user_load(ErlNifEnv *env)
{
	atom_true = enif_make_atom(env, "true");
	atom_false = enif_make_atom(env, "false");
	atom_error = enif_make_atom(env, "error");
	atom_badarg = enif_make_atom(env, "badarg");
	atom_i4s4 = enif_make_atom(env, "i4s4");
}

/* Returns true, or the atom that says why there is no such probe. */
static ERL_NIF_TERM find(ErlNifEnv *env, ERL_NIF_TERM name, const struct user_probe **probe)
{
	unsigned number;

	*probe = shared;
	if (name == atom_i4s4)
		return atom_true;
	if (!enif_get_uint(env, name, &number) || number > MAX_NUMBER)
		return atom_badarg;
	if (number >= sizeof(numbered) / sizeof(*numbered))
		return atom_error;
	*probe = &numbered[number];
	return atom_true;
}

static const char *string_of(ErlNifEnv *env, ERL_NIF_TERM term)
{
	ErlNifBinary binary;

	if (!enif_inspect_iolist_as_binary(env, term, &binary) || binary.size > MAX_STRING)
		return NULL;
	return binary_text(env, &binary, MAX_STRING);
}

/* An absent integer is 0, and so is one that is too large. */
static int64_t integer_of(ErlNifEnv *env, ERL_NIF_TERM term)
{
	ErlNifSInt64 integer;

	return enif_get_int64(env, term, &integer) ? integer : 0;
}

ERL_NIF_TERM user_enabled(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	const struct user_probe *probe;
	ERL_NIF_TERM found = find(env, argv[0], &probe);

	(void)argc;
	if (found != atom_true || *probe->semaphore)
		return found;
	return SDTTRACE_KEY_RAISED_(KEYS, integer_of(env, argv[1])) ? atom_true : atom_false;
}

ERL_NIF_TERM user_fire(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	const struct user_probe *probe;
	ERL_NIF_TERM found = find(env, argv[0], &probe), integers = argv[2], strings = argv[3], term;
	struct arguments arguments = {0};
	char process[TERM_TEXT_SIZE];
	ErlNifPid self;

	(void)argc;
	if (found != atom_true || !enif_self(env, &self))
		return found;
	arguments.process = term_text(process, enif_make_pid(env, &self));
	arguments.tag = string_of(env, argv[1]);
	for (int i = 0; i < 4; i++) {
		if (enif_get_list_cell(env, integers, &term, &integers))
			arguments.integers[i] = integer_of(env, term);
		if (enif_get_list_cell(env, strings, &term, &strings))
			arguments.strings[i] = string_of(env, term);
	}
	probe->fire(&arguments);
	return atom_true;
}

ERL_NIF_TERM user_fire_s1(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	const char *message;

	(void)argc;
	if (!SDTTRACE_ENABLED(erlang, user_trace__s1))
		return atom_false;
	message = string_of(env, argv[0]);
	if (!message)
		return atom_badarg;
	SDTTRACE_PROBE(erlang, user_trace__s1, (const char *, message, message));
	return atom_true;
}
