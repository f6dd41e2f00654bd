/* The NIFs of sdttrace_named: probes that the program declares. */
#include <stdlib.h>

#include "named.h"
#include "terms.h"

enum {
	MAX_STRING = 65536
};

static ERL_NIF_TERM atom_true, atom_false, atom_undefined, atom_nil;

static ERL_NIF_TERM declare(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	char error[NAMED_ERROR_SIZE];
	ErlNifBinary text;
	size_t *ids;

	(void)argc;
	if (!enif_inspect_iolist_as_binary(env, argv[0], &text))
		return enif_make_badarg(env);
	if (!named_declare((const char *)text.data, text.size, &ids, error))
		return enif_make_tuple2(env, enif_make_atom(env, "error"), enif_make_string(env, error, ERL_NIF_LATIN1));
	free(ids);
	return enif_make_atom(env, "ok");
}

static const struct named_probe *find(ErlNifEnv *env, const ERL_NIF_TERM argv[])
{
	char provider[NAMED_NAME_SIZE], name[NAMED_NAME_SIZE];

	if (!enif_get_atom(env, argv[0], provider, sizeof(provider), ERL_NIF_LATIN1) ||
	    !enif_get_atom(env, argv[1], name, sizeof(name), ERL_NIF_LATIN1))
		return NULL;
	return named_find(provider, name);
}

static ERL_NIF_TERM enabled(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	const struct named_probe *probe = find(env, argv);

	(void)argc;
	if (!probe)
		return enif_make_badarg(env);
	return named_enabled(probe) ? atom_true : atom_false;
}

static bool read_value(ErlNifEnv *env, ERL_NIF_TERM term, const struct named_type *type, bool is_enabled,
                       union named_value *value)
{
	ErlNifUInt64 natural;
	ErlNifSInt64 integer;
	ErlNifBinary binary;

	switch (type->kind) {
	case NAMED_INTEGER:
		if (enif_get_uint64(env, term, &natural)) {
			value->integer = natural;
			return natural <= type->max;
		}
		if (!enif_get_int64(env, term, &integer))
			return false;
		value->integer = integer;
		return integer >= type->min;
	case NAMED_DOUBLE:
		if (!enif_get_int64(env, term, &integer))
			return enif_get_double(env, term, &value->real);
		value->real = (double)integer;
		return true;
	case NAMED_STRING:
		value->string = NULL;
		if (term == atom_undefined || term == atom_nil)
			return true;
		if (!enif_inspect_iolist_as_binary(env, term, &binary))
			return false;
		if (is_enabled)
			value->string = binary_text(env, &binary, MAX_STRING);
		return true;
	}
	return false;
}

/* The values are checked with no tracer too, so that tracing never makes a process fail. */
static ERL_NIF_TERM fire(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[])
{
	const struct named_probe *probe = find(env, argv);
	union named_value values[NAMED_MAX_ARGUMENTS];
	ERL_NIF_TERM rest = argv[2], term;
	bool is_enabled;

	(void)argc;
	if (!probe)
		return enif_make_badarg(env);
	is_enabled = named_enabled(probe);
	for (size_t i = 0; i < probe->argument_count; i++) {
		if (!enif_get_list_cell(env, rest, &term, &rest) ||
		    !read_value(env, term, probe->arguments[i].type, is_enabled, &values[i]))
			return enif_make_badarg(env);
	}
	if (!enif_is_empty_list(env, rest))
		return enif_make_badarg(env);
	if (!is_enabled)
		return atom_false;
	probe->fire(values);
	return atom_true;
}

static int load(ErlNifEnv *env, void **registry, ERL_NIF_TERM info)
{
	(void)info;
	atom_true = enif_make_atom(env, "true");
	atom_false = enif_make_atom(env, "false");
	atom_undefined = enif_make_atom(env, "undefined");
	atom_nil = enif_make_atom(env, "nil");
	*registry = named_registry;
	return 0;
}

static int upgrade(ErlNifEnv *env, void **registry, void **old_registry, ERL_NIF_TERM info)
{
	named_registry = *old_registry;
	return load(env, registry, info);
}

static ErlNifFunc functions[] = {
	{"declare", 1, declare, ERL_NIF_DIRTY_JOB_IO_BOUND},
	{"enabled", 2, enabled, 0},
	{"fire", 3, fire, 0},
};

ERL_NIF_INIT(sdttrace_named, functions, load, NULL, upgrade, NULL)
