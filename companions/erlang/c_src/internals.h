/* What the VM's probes pass and no interface of OTP gives a tracer: a message's size, a mailbox's length, a seq_trace
 * token, an alias's owner. They are read, never written, at offsets that sdttrace_survey finds by experiment on this
 * very VM. Call a reader only if they are known. */
#pragma once

#include <erl_nif.h>
#include <stdbool.h>
#include <stdint.h>

/* The VM's struct Process, as words. */
typedef const ERL_NIF_TERM *vm_process;

struct token {
	/* INT32_MIN for a label that is not a 32-bit integer, as in the probe-enabled VM. */
	int label;
	int previous;
	int serial;
	/* The term may move once the callback has returned. Its hash can be kept. */
	ERL_NIF_TERM sender;
	uint64_t sender_hash;
};

/* Whether the survey found them all. */
extern bool internals_known;

/* The NIF survey(Step, Value), and what the tracer's callback does for a message to the surveying process. */
ERL_NIF_TERM internals_survey(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]);
void internals_survey_arrival(ErlNifEnv *env, ERL_NIF_TERM tracee, ERL_NIF_TERM message);

/* The process that a callback of erl_tracer is about. NULL if the internals are not known. */
vm_process internals_tracee(ErlNifEnv *env, ERL_NIF_TERM tracee);

/* In words. */
uint32_t internals_size(ERL_NIF_TERM term);

/* For a `receive` event, which the VM also reports for a receive's timeout. The length includes the new message. */
bool internals_is_arrival(vm_process process);
uint32_t internals_mailbox_length(vm_process process);

/* These return false if the process has no token. Only the thread that runs the process may call them. */
bool internals_token(ErlNifEnv *env, vm_process process, struct token *token);
/* Also false if the token is not as a receive leaves it. */
bool internals_token_received(ErlNifEnv *env, vm_process process, struct token *token);
/* Changes a copy of its token to what the next message will carry. */
void internals_stamp(vm_process process, struct token *token);

/* The pid behind a local alias, or else the reference itself. */
ERL_NIF_TERM internals_alias_owner(ERL_NIF_TERM reference);
