/* The probes that dyntrace fires. The NIFs return what those of the probe-enabled VM do. */
#pragma once

#include <erl_nif.h>

void user_load(ErlNifEnv *env);

/* (Probe, FirstArgument): a probe is its number, or the atom i4s4. */
ERL_NIF_TERM user_enabled(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]);
/* (Probe, Tag, Integers, Strings) */
ERL_NIF_TERM user_fire(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]);
/* (Message) */
ERL_NIF_TERM user_fire_s1(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]);
