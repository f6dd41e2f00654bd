/* The provider `dtrace`: BEGIN, END and ERROR. */
#include <errno.h>

#include "provider/provider.h"

#define MAX_REPEATS 4000000

enum {
	BEGIN,
	END,
	ERROR,
	PROBE_COUNT
};

struct dtrace_state {
	uint64_t cookies[PROBE_COUNT]; /* 0 unless enabled */
};

static void list_probes(builtin_probe_callback *callback, void *context)
{
	static const struct builtin_probe probes[PROBE_COUNT] = {
		{"", "BEGIN", &program_direct, .refuses_args = true, .detail = BEGIN},
		{"", "END", &program_direct, .refuses_args = true, .detail = END},
		{"", "ERROR", &program_error, 6, {0, 1, 2, 3, 4, 5}, .detail = ERROR},
	};

	for (size_t i = 0; i < PROBE_COUNT; i++)
		callback(context, &probes[i]);
}

static int attach(const struct provider_run *run, const struct builtin_probe *probe, uint64_t cookie,
                  struct error *error)
{
	((struct dtrace_state *)run->state)->cookies[probe->detail] = cookie;
	if (probe->detail != ERROR)
		return engine_program(run->engine, probe->program, error) < 0 ? -error->code : 0;
	engine_set_error_site(run->engine, cookie);
	return 0;
}

static int fire(const struct provider_run *run, int probe, struct error *error)
{
	uint64_t cookie = ((const struct dtrace_state *)run->state)->cookies[probe];

	return cookie ? engine_fire(run->engine, cookie, probe == END, error) : 0;
}

static int fire_begin(const struct provider_run *run, struct error *error)
{
	return fire(run, BEGIN, error);
}

static int fire_end(const struct provider_run *run, struct error *error)
{
	for (int turn = 0; turn <= MAX_REPEATS; turn++) {
		if (fire(run, END, error) < 0)
			return -error->code;
		if (!engine_take_repeat(run->engine))
			return 0;
	}
	return error_set(error, ELOOP, "END has called repeat() %d times; give its clause a predicate that comes to an end",
	                 MAX_REPEATS);
}

const struct provider_descriptor provider_dtrace = {
	.probes = {.name = "dtrace", .list_probes = list_probes, .owns_names = true},
	.state_size = sizeof(struct dtrace_state),
	.attach = attach,
	.begin = fire_begin,
	.end = fire_end,
};
