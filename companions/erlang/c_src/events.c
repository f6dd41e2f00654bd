/* Turns trace events into probes. A callback may run on any thread, with the VM's locks held, so it only formats terms.
 * A probe has a second site, with fewer arguments, for a VM whose internals are not known. */
#include "events.h"

#include <string.h>

#include "internals.h"
#include "probe.h"
#include "terms.h"

#define ON(probe) SDTTRACE_ENABLED(erlang, probe)
/* The profile declares the arguments, so a site carries no note of types. */
#define FIRE(probe, ...) SDTTRACE_FIRE_("erlang", #probe, probe, __VA_ARGS__)
#define TEXT(name, value) (const char *, name, value)

/* clang-format off */
#define ATOMS(m) \
	m(call) m(discard) m(exception_from) m(exit) m(extra) m(gc_major_end) m(gc_major_start) m(gc_minor_end) \
	m(gc_minor_start) m(in) m(in_exiting) m(ok) m(out) m(out_exited) m(out_exiting) m(receive) m(return_from) m(send) \
	m(seq_trace) m(spawned) m(survey) m(timeout) m(trace) m(trace_status) m(wordsize)
#define DECLARE_ATOM(name) static ERL_NIF_TERM atom_##name;
#define MAKE_ATOM(name) atom_##name = enif_make_atom(env, #name);
ATOMS(DECLARE_ATOM)
/* clang-format on */

struct event {
	ErlNifEnv *env;
	ERL_NIF_TERM tag;
	ERL_NIF_TERM tracee;
	ERL_NIF_TERM term;
	ERL_NIF_TERM options;
	/* The tracee as text. */
	const char *process;
};

static ERL_NIF_TERM own_process;

/* The process that this thread runs, while seq_trace-receive is on, and the last token that it was seen to receive. */
static __thread struct {
	ERL_NIF_TERM pid;
	vm_process process;
	struct token token;
} running;

void events_load(ErlNifEnv *env)
{
	ATOMS(MAKE_ATOM)
}

static ERL_NIF_TERM extra_of(const struct event *event)
{
	ERL_NIF_TERM extra;

	return enif_get_map_value(event->env, event->options, atom_extra, &extra) ? extra : event->term;
}

/* {Module, Function, Arity or Arguments} as text, or NULL. */
static const char *mfa_text(ErlNifEnv *env, char text[TERM_TEXT_SIZE], ERL_NIF_TERM mfa)
{
	const ERL_NIF_TERM *parts;
	unsigned arity;
	int count;

	if (!enif_get_tuple(env, mfa, &count, &parts) || count != 3 ||
	    !(enif_get_uint(env, parts[2], &arity) || enif_get_list_length(env, parts[2], &arity)))
		return NULL;
	enif_snprintf(text, TERM_TEXT_SIZE, "%T:%T/%u", parts[0], parts[1], arity);
	return text;
}

/* Messages */

/* Finds the process behind a local name or alias. False for what is not a process: a port, or a name that nobody has.
 */
static bool find_receiver(ErlNifEnv *env, ERL_NIF_TERM *receiver)
{
	ErlNifPid pid;

	if (enif_is_atom(env, *receiver)) {
		if (!enif_whereis_pid(env, *receiver, &pid))
			return false;
		*receiver = enif_make_pid(env, &pid);
	} else if (enif_is_ref(env, *receiver) && internals_known) {
		*receiver = internals_alias_owner(*receiver);
	}
	return enif_is_pid(env, *receiver) || enif_is_ref(env, *receiver) || enif_is_tuple(env, *receiver);
}

/* No call gives a NIF its node's name. In the external format, a pid is a tag and then that atom. */
static bool is_node_of(ErlNifEnv *env, ERL_NIF_TERM node, ERL_NIF_TERM pid)
{
	ErlNifBinary atom, process;
	bool is_same = false;

	if (!enif_term_to_binary(env, node, &atom))
		return false;
	if (enif_term_to_binary(env, pid, &process)) {
		is_same = process.size > atom.size && memcmp(process.data + 2, atom.data + 1, atom.size - 1) == 0;
		enif_release_binary(&process);
	}
	enif_release_binary(&atom);
	return is_same;
}

/* For what find_receiver() has left: a pid, an alias with no owner here, or {Name, Node}. */
static bool is_remote(const struct event *event, ERL_NIF_TERM receiver)
{
	const ERL_NIF_TERM *pair;
	ErlNifPid local;
	int arity;

	if (enif_get_tuple(event->env, receiver, &arity, &pair))
		return arity == 2 && !is_node_of(event->env, pair[1], event->tracee);
	return !enif_get_local_pid(event->env, receiver, &local);
}

static void message_send(const struct event *event)
{
	vm_process sender = internals_tracee(event->env, event->tracee);
	ERL_NIF_TERM receiver = extra_of(event);
	char text[TERM_TEXT_SIZE];
	struct token token = {0};

	if (!find_receiver(event->env, &receiver))
		return;
	term_text(text, receiver);
	if (!sender) {
		FIRE(message__send, TEXT(sender, event->process), TEXT(receiver, text));
		return;
	}
	/* The VM reports a send to another node after it has stamped the token, and any other before. */
	if (internals_token(event->env, sender, &token) && !is_remote(event, receiver))
		internals_stamp(sender, &token);
	FIRE(message__send, TEXT(sender, event->process), TEXT(receiver, text),
	     (uint32_t, size, internals_size(event->term)), (int, label, token.label), (int, previous, token.previous),
	     (int, serial, token.serial));
}

/* The VM reports a message when it enters the mailbox, and not again when a receive takes it. */
static void message_arrival(const struct event *event)
{
	vm_process receiver = internals_tracee(event->env, event->tracee);
	uint32_t size, length;

	if (!receiver) {
		FIRE(message__queued, TEXT(receiver, event->process));
		FIRE(message__receive, TEXT(receiver, event->process));
		return;
	}
	if (event->term == atom_timeout && !internals_is_arrival(receiver))
		return;
	size = internals_size(event->term);
	length = internals_mailbox_length(receiver);
	FIRE(message__queued, TEXT(receiver, event->process), (uint32_t, size, size), (uint32_t, length, length));
	FIRE(message__receive, TEXT(receiver, event->process), (uint32_t, size, size), (uint32_t, length, length));
}

/* The VM asks the system's seq_trace tracer whether it is enabled at each use of a token, and does not say which use.
 * It is a receive if the running process has a token as a receive leaves it, which it did not have before. */
static void token_use(ErlNifEnv *env, ERL_NIF_TERM pid)
{
	char receiver[TERM_TEXT_SIZE], sender[TERM_TEXT_SIZE];
	struct token token;

	if (pid != running.pid || !running.process || !internals_token_received(env, running.process, &token))
		return;
	if (token.label == running.token.label && token.previous == running.token.previous &&
	    token.serial == running.token.serial && token.sender_hash == running.token.sender_hash)
		return;
	running.token = token;
	term_text(sender, token.sender);
	FIRE(seq_trace__receive, TEXT(receiver, term_text(receiver, pid)), TEXT(sender, sender),
	     (uint32_t, length, internals_mailbox_length(running.process)), (int, label, token.label),
	     (int, previous, token.previous), (int, serial, token.serial));
}

/* Processes */

static void process_in(const struct event *event)
{
	char text[TERM_TEXT_SIZE];

	running.pid = event->tracee;
	running.process = ON(seq_trace__receive) ? internals_tracee(event->env, event->tracee) : NULL;
	running.token = (struct token){0};
	if (running.process)
		internals_token_received(event->env, running.process, &running.token);
	if (ON(process__scheduled))
		FIRE(process__scheduled, TEXT(process, event->process),
		     TEXT(mfa, event->tag == atom_in ? mfa_text(event->env, text, event->term) : "<exiting>"));
}

static void process_out(const struct event *event)
{
	FIRE(process__unscheduled, TEXT(process, event->process));
}

static void process_spawn(const struct event *event)
{
	char text[TERM_TEXT_SIZE];

	FIRE(process__spawn, TEXT(process, event->process), TEXT(mfa, mfa_text(event->env, text, extra_of(event))));
}

static void process_exit(const struct event *event)
{
	char text[TERM_TEXT_SIZE];

	FIRE(process__exit, TEXT(process, event->process), TEXT(reason, term_text(text, event->term)));
}

/* The event's list starts with {wordsize, Words}: those needed at the start, and those reclaimed at the end. */
static void collection(const struct event *event)
{
	ERL_NIF_TERM first, rest;
	const ERL_NIF_TERM *pair;
	ErlNifSInt64 words;
	int arity;

	if (!enif_get_list_cell(event->env, event->term, &first, &rest) ||
	    !enif_get_tuple(event->env, first, &arity, &pair) || arity != 2 || pair[0] != atom_wordsize ||
	    !enif_get_int64(event->env, pair[1], &words))
		return;
	if (event->tag == atom_gc_minor_start)
		FIRE(gc_minor__start, TEXT(process, event->process), (int, need, (int)words));
	else if (event->tag == atom_gc_major_start)
		FIRE(gc_major__start, TEXT(process, event->process), (int, need, (int)words));
	else if (event->tag == atom_gc_minor_end)
		FIRE(gc_minor__end, TEXT(process, event->process), (int64_t, reclaimed, words));
	else
		FIRE(gc_major__end, TEXT(process, event->process), (int64_t, reclaimed, words));
}

/* Calls. A trace event tells neither the depth, nor a local call from a global one. */

static void function_entry(const struct event *event)
{
	char text[TERM_TEXT_SIZE];

	FIRE(local__function__entry, TEXT(process, event->process), TEXT(mfa, mfa_text(event->env, text, event->term)));
}

static void function_return(const struct event *event)
{
	char text[TERM_TEXT_SIZE];

	FIRE(function__return, TEXT(process, event->process), TEXT(mfa, mfa_text(event->env, text, event->term)));
}

/* The callbacks */

typedef void handler(const struct event *event);

static bool are_arrivals_on(void)
{
	return ON(message__queued) || ON(message__receive);
}

static bool are_collections_on(void)
{
	return ON(gc_minor__start) || ON(gc_minor__end) || ON(gc_major__start) || ON(gc_major__end);
}

static bool is_out(ERL_NIF_TERM tag)
{
	return tag == atom_out || tag == atom_out_exiting || tag == atom_out_exited;
}

/* NULL unless an enabled probe needs the event. */
static handler *handler_of(ERL_NIF_TERM tag)
{
	if (tag == atom_send)
		return ON(message__send) ? message_send : NULL;
	if (tag == atom_receive)
		return are_arrivals_on() ? message_arrival : NULL;
	if (tag == atom_in || tag == atom_in_exiting)
		return ON(process__scheduled) || ON(seq_trace__receive) ? process_in : NULL;
	if (is_out(tag))
		return ON(process__unscheduled) ? process_out : NULL;
	if (tag == atom_spawned)
		return ON(process__spawn) ? process_spawn : NULL;
	if (tag == atom_exit)
		return ON(process__exit) ? process_exit : NULL;
	if (tag == atom_call)
		return ON(local__function__entry) ? function_entry : NULL;
	if (tag == atom_return_from || tag == atom_exception_from)
		return ON(function__return) ? function_return : NULL;
	if (tag == atom_gc_minor_start || tag == atom_gc_minor_end || tag == atom_gc_major_start ||
	    tag == atom_gc_major_end)
		return are_collections_on() ? collection : NULL;
	return NULL;
}

ERL_NIF_TERM events_wanted(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	const bool is_scheduling_on = ON(process__scheduled) || ON(process__unscheduled) || ON(seq_trace__receive);
	const struct {
		const char *name;
		bool is_wanted;
	} needs[] = {
		{"send", ON(message__send)},
		{"receive", are_arrivals_on()},
		{"running", is_scheduling_on},
		{"exiting", is_scheduling_on},
		{"procs", ON(process__spawn) || ON(process__exit)},
		{"garbage_collection", are_collections_on()},
		{"call", ON(local__function__entry)},
		{"return", ON(function__return)},
		{"seq_trace", ON(seq_trace__receive)},
		{"survey", (ON(message__send) || are_arrivals_on() || ON(seq_trace__receive)) && !internals_known},
	};
	ERL_NIF_TERM wanted = enif_make_list(env, 0);
	ErlNifPid self;

	(void)argc;
	(void)argv;
	__atomic_store_n(&own_process, enif_make_pid(env, enif_self(env, &self)), __ATOMIC_RELAXED);
	for (size_t i = 0; i < sizeof(needs) / sizeof(*needs); i++) {
		if (needs[i].is_wanted)
			wanted = enif_make_list_cell(env, enif_make_atom(env, needs[i].name), wanted);
	}
	return wanted;
}

/* (Tag, State, Tracee) */
ERL_NIF_TERM events_enabled(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	(void)argc;
	if (argv[0] == atom_trace_status || argv[1] == atom_survey)
		return atom_trace;
	if (argv[0] == atom_seq_trace) {
		token_use(env, argv[2]);
		/* With any other answer the VM would stop stamping tokens. */
		return atom_trace;
	}
	if (is_out(argv[0]))
		running.process = NULL;
	return argv[2] != __atomic_load_n(&own_process, __ATOMIC_RELAXED) && handler_of(argv[0]) ? atom_trace
	                                                                                         : atom_discard;
}

/* (Tag, State, Tracee, Term, Options) */
ERL_NIF_TERM events_trace(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	struct event event = {.env = env, .tag = argv[0], .tracee = argv[2], .term = argv[3], .options = argv[4]};
	handler *handle = handler_of(event.tag);
	char process[TERM_TEXT_SIZE];

	(void)argc;
	if (argv[1] == atom_survey) {
		internals_survey_arrival(env, event.tracee, event.term);
	} else if (handle && enif_is_pid(env, event.tracee)) {
		event.process = term_text(process, event.tracee);
		handle(&event);
	}
	return atom_ok;
}
