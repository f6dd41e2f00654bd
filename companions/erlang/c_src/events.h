/* The VM's own probes, fired from the callbacks of erl_tracer. */
#pragma once

#include <erl_nif.h>

void events_load(ErlNifEnv *env);

/* The NIF wanted(): the trace flags that the enabled probes need, with `call`, `return` and `seq_trace` for what is not
 * a flag, and `survey` if they need internals that are not known.
 * The caller is the companion's own process, which fires no probe from then on. */
ERL_NIF_TERM events_wanted(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]);

/* The callbacks enabled/3 and trace/5. */
ERL_NIF_TERM events_enabled(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]);
ERL_NIF_TERM events_trace(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]);
