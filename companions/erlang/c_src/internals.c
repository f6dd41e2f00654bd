/* Finds where this VM keeps what the probes need, and reads it. The names in capitals are those of erl_process.h and
 * erl_message.h in OTP 25 to 29. */
#include "internals.h"

#include <dlfcn.h>
#include <string.h>

enum field {
	/* Of ErlNifEnv. */
	TRACEE,
	/* Of Process: sig_qs.cont, then sig_qs.len or mq_len, which OTP 27 raises only after the event. */
	MIDDLE_QUEUE,
	LENGTH_WITH_MESSAGE,
	LENGTH_WITHOUT_MESSAGE,
	SEQ_TRACE_TOKEN,
	SEQ_TRACE_LASTCNT,
	SEQ_TRACE_CLOCK,
	FIELDS,
};

enum {
	ENV_WORDS = 9,
	MAX_PROCESS_WORDS = 160,
	/* The tags of erl_term.h. */
	PRIMARY_MASK = 3,
	PRIMARY_BOXED = 2,
	POINTER_TAG_MASK = 7,
	IMMEDIATE_MASK = 15,
	HEADER_ARITY_SHIFT = 6,
	/* A token is {Flags, Label, Serial, Sender, Previous}. */
	TOKEN_LABEL = 1,
	TOKEN_SERIAL,
	TOKEN_SENDER,
	TOKEN_PREVIOUS,
	TOKEN_ARITY,
};

bool internals_known;

static size_t offsets[FIELDS];
static bool length_lacks_message;
static unsigned long (*size_object)(ERL_NIF_TERM term, void *literal_area);
static size_t (*term_bytes)(ERL_NIF_TERM term); /* OTP 29 exports this in place of the above */
static ERL_NIF_TERM alias_header, pid_tag;

/* The survey. Each step rules out the words that do not hold what the field must hold at that moment. */

static struct {
	ERL_NIF_TERM pid;
	vm_process process;
	size_t words;
	bool knows_sizes;
	bool knows_aliases;
	bool is_ruled_out[FIELDS][MAX_PROCESS_WORDS];
} survey;

static void require_value(enum field field, ERL_NIF_TERM value)
{
	for (size_t i = 0; i < survey.words; i++)
		survey.is_ruled_out[field][i] |= survey.process[i] != value;
}

/* A field is known only if exactly one word is left. */
static bool settle(enum field field)
{
	size_t left = 0, last = 0;

	for (size_t i = 0; i < survey.words; i++) {
		if (!survey.is_ruled_out[field][i]) {
			left++;
			last = i;
		}
	}
	if (left == 1)
		offsets[field] = last;
	return left == 1;
}

static const ERL_NIF_TERM *unbox(ERL_NIF_TERM term)
{
	return (const ERL_NIF_TERM *)(term & ~(ERL_NIF_TERM)POINTER_TAG_MASK);
}

/* The second word of a NIF's environment is its process, and the first word of that is the pid. */
static void survey_begin(ErlNifEnv *env, unsigned long words)
{
	vm_process process = ((const vm_process *)env)[1];
	ErlNifPid self;

	memset(&survey, 0, sizeof(survey));
	survey.pid = enif_make_pid(env, enif_self(env, &self));
	survey.process = process;
	if (process && process[0] == survey.pid)
		survey.words = words < MAX_PROCESS_WORDS ? words : MAX_PROCESS_WORDS;
}

static void survey_token(ErlNifEnv *env, ERL_NIF_TERM serial)
{
	unsigned long previous, clock;
	const ERL_NIF_TERM *pair;
	int arity;

	if (!enif_get_tuple(env, serial, &arity, &pair) || arity != 2 || !enif_get_ulong(env, pair[0], &previous) ||
	    !enif_get_ulong(env, pair[1], &clock)) {
		require_value(SEQ_TRACE_TOKEN, enif_make_list(env, 0));
		return;
	}
	require_value(SEQ_TRACE_LASTCNT, previous);
	require_value(SEQ_TRACE_CLOCK, clock);
	for (size_t i = 0; i < survey.words; i++)
		survey.is_ruled_out[SEQ_TRACE_TOKEN][i] |= (survey.process[i] & PRIMARY_MASK) != PRIMARY_BOXED;
}

/* An alias ends in its owner's pid. */
static void survey_alias(ERL_NIF_TERM alias)
{
	const ERL_NIF_TERM *words = unbox(alias);
	size_t arity = words[0] >> HEADER_ARITY_SHIFT;

	alias_header = words[0];
	pid_tag = survey.pid & IMMEDIATE_MASK;
	survey.knows_aliases = arity < 8 && words[arity] == survey.pid;
}

static void survey_size(ErlNifEnv *env, ERL_NIF_TERM term)
{
	const ERL_NIF_TERM *elements;
	int arity;

	size_object = (unsigned long (*)(ERL_NIF_TERM, void *))dlsym(RTLD_DEFAULT, "size_object_x");
	term_bytes = (size_t(*)(ERL_NIF_TERM))dlsym(RTLD_DEFAULT, "enif_term_size");
	survey.knows_sizes = (size_object || term_bytes) && enif_get_tuple(env, term, &arity, &elements) &&
	                     internals_size(term) == arity + 1U;
}

/* The messages are the integers from 1 up, and none is taken. A timeout follows each. */
void internals_survey_arrival(ErlNifEnv *env, ERL_NIF_TERM tracee, ERL_NIF_TERM message)
{
	unsigned long length = 0;
	bool is_arrival = enif_get_ulong(env, message, &length);

	if (tracee != survey.pid)
		return;
	for (size_t i = 0; i < survey.words; i++) {
		vm_process word = &survey.process[i];

		survey.is_ruled_out[TRACEE][i] |= i >= ENV_WORDS || ((const vm_process *)env)[i] != survey.process;
		/* An empty queue is a NULL, and then a pointer to it. */
		survey.is_ruled_out[MIDDLE_QUEUE][i] |=
			i + 1 == survey.words || (is_arrival ? !word[0] : word[0] || word[1] != (ERL_NIF_TERM)word);
	}
	if (is_arrival) {
		require_value(LENGTH_WITH_MESSAGE, length);
		require_value(LENGTH_WITHOUT_MESSAGE, length - 1);
	}
}

static ERL_NIF_TERM survey_end(ErlNifEnv *env)
{
	length_lacks_message = !settle(LENGTH_WITH_MESSAGE);
	internals_known = survey.knows_sizes && survey.knows_aliases && settle(TRACEE) && settle(MIDDLE_QUEUE) &&
	                  (!length_lacks_message || settle(LENGTH_WITHOUT_MESSAGE)) && settle(SEQ_TRACE_TOKEN) &&
	                  settle(SEQ_TRACE_LASTCNT) && settle(SEQ_TRACE_CLOCK);
	survey.words = 0;
	return enif_make_atom(env, internals_known ? "true" : "false");
}

ERL_NIF_TERM internals_survey(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	unsigned long words;
	ErlNifPid self;

	(void)argc;
	if (argv[0] == enif_make_atom(env, "begin") && enif_get_ulong(env, argv[1], &words))
		survey_begin(env, words);
	else if (enif_make_pid(env, enif_self(env, &self)) != survey.pid)
		return enif_make_badarg(env);
	else if (argv[0] == enif_make_atom(env, "token"))
		survey_token(env, argv[1]);
	else if (argv[0] == enif_make_atom(env, "alias") && enif_is_ref(env, argv[1]))
		survey_alias(argv[1]);
	else if (argv[0] == enif_make_atom(env, "size"))
		survey_size(env, argv[1]);
	else
		return survey_end(env);
	return enif_make_atom(env, "true");
}

/* Reading */

vm_process internals_tracee(ErlNifEnv *env, ERL_NIF_TERM tracee)
{
	vm_process process;

	if (!internals_known)
		return NULL;
	process = ((const vm_process *)env)[offsets[TRACEE]];
	return process && process[0] == tracee ? process : NULL;
}

uint32_t internals_size(ERL_NIF_TERM term)
{
	return term_bytes ? term_bytes(term) / sizeof(ERL_NIF_TERM) : size_object(term, NULL);
}

bool internals_is_arrival(vm_process process)
{
	return process[offsets[MIDDLE_QUEUE]] != 0;
}

uint32_t internals_mailbox_length(vm_process process)
{
	return length_lacks_message ? process[offsets[LENGTH_WITHOUT_MESSAGE]] + 1 : process[offsets[LENGTH_WITH_MESSAGE]];
}

bool internals_token(ErlNifEnv *env, vm_process process, struct token *token)
{
	const ERL_NIF_TERM *elements;
	unsigned long previous, serial;
	int arity;

	if (!enif_get_tuple(env, process[offsets[SEQ_TRACE_TOKEN]], &arity, &elements) || arity != TOKEN_ARITY ||
	    !enif_get_ulong(env, elements[TOKEN_PREVIOUS], &previous) ||
	    !enif_get_ulong(env, elements[TOKEN_SERIAL], &serial))
		return false;
	*token = (struct token){.previous = (int)previous, .serial = (int)serial, .sender = elements[TOKEN_SENDER]};
	token->sender_hash = enif_hash(ERL_NIF_INTERNAL_HASH, token->sender, 0);
	if (!enif_get_int(env, elements[TOKEN_LABEL], &token->label))
		token->label = INT32_MIN;
	return true;
}

/* As seq_trace_update_serial() will. */
void internals_stamp(vm_process process, struct token *token)
{
	token->previous = (int)process[offsets[SEQ_TRACE_LASTCNT]];
	token->serial = (int)(process[offsets[SEQ_TRACE_CLOCK]] + 1);
}

bool internals_token_received(ErlNifEnv *env, vm_process process, struct token *token)
{
	return internals_token(env, process, token) && token->serial &&
	       token->serial == (int)process[offsets[SEQ_TRACE_LASTCNT]];
}

ERL_NIF_TERM internals_alias_owner(ERL_NIF_TERM reference)
{
	const ERL_NIF_TERM *words = unbox(reference);
	ERL_NIF_TERM last = words[0] == alias_header ? words[alias_header >> HEADER_ARITY_SHIFT] : 0;

	return (last & IMMEDIATE_MASK) == pid_tag ? last : reference;
}
