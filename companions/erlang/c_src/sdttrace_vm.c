/* The NIFs of sdttrace_vm: the library that holds the provider `erlang`. */
#include "events.h"
#include "internals.h"
#include "user.h"

static int load(ErlNifEnv *env, void **data, ERL_NIF_TERM info)
{
	(void)data;
	(void)info;
	events_load(env);
	user_load(env);
	return 0;
}

static int upgrade(ErlNifEnv *env, void **data, void **old_data, ERL_NIF_TERM info)
{
	(void)old_data;
	return load(env, data, info);
}

static ErlNifFunc functions[] = {
	{"enabled", 3, events_enabled, 0},    {"trace", 5, events_trace, 0},        {"wanted", 0, events_wanted, 0},
	{"survey", 2, internals_survey, 0},   {"user_enabled", 2, user_enabled, 0}, {"user_fire", 4, user_fire, 0},
	{"user_fire_s1", 1, user_fire_s1, 0},
};

ERL_NIF_INIT(sdttrace_vm, functions, load, NULL, upgrade, NULL)
