/* The provider `profile`: profile-N samples every CPU by a perf event, and the tracer fires tick-N itself. */
#include <fnmatch.h>

#include "provider/provider.h"
#include "provider/sampler.h"
#include "util/quantity.h"

enum {
	MIN_PERIOD_NS = 200000,
	MAX_TICKS_AT_ONCE = 64, /* when catching up, so that their records are read in between */
};

/* Its extra registers are the kernel's program counter or 0, and the process's or 0. */
static const struct program_kind program_sample = {
	.name = "sdt_profile",
	.type = BPF_PROG_TYPE_PERF_EVENT,
	.entry = {"firing_begin_sample", .set_arguments = "timer_set_arguments", .context = CONTEXT_INTERRUPTED_REGISTERS,
              .asks_vm = true},
	.runs_in_targets = true,
};

struct tick {
	uint64_t cookie, period;
	uint64_t deadline; /* 0 before the start */
};

struct profile_state {
	VECTOR(struct tick) ticks;
	VECTOR(struct sampler *) samplers;
	uint64_t due_until; /* the ticks up to this time are known to have been due before any exit() */
};

static bool is_tick(const char *name)
{
	return fnmatch("tick-*", name, 0) == 0;
}

static bool is_meant(const struct probe_query *query)
{
	return match_name(match_query_provider(query), "profile") &&
	       (is_tick(query->name) || fnmatch("profile-*", query->name, 0) == 0);
}

static void offer_timer(const char *name, builtin_probe_callback *callback, void *context)
{
	struct builtin_probe probe = {"", name,   is_tick(name) ? &program_direct : &program_sample,
	                              2,  {0, 1}, .refuses_args = true};

	if (!is_tick(name))
		probe.silence =
			"no sample met a traced thread on a CPU: the process was idle, or ran too briefly for this rate";
	if (quantity_parse_time(strchr(name, '-') + 1, "hz", &probe.detail) && probe.detail >= MIN_PERIOD_NS &&
	    probe.detail <= INT64_MAX)
		callback(context, &probe);
}

static void list_probes(builtin_probe_callback *callback, void *context)
{
	static const char *const standard[] = {
		"profile-97", "profile-199", "profile-499", "profile-997", "profile-1999", "profile-4001", "profile-4999",
		"tick-1",     "tick-10",     "tick-100",    "tick-500",    "tick-1000",    "tick-5000",
	};

	for (size_t i = 0; i < ARRAY_SIZE(standard); i++)
		offer_timer(standard[i], callback, context);
}

static void make_up_probe(const struct probe_query *query, builtin_probe_callback *callback, void *context)
{
	if (is_meant(query))
		offer_timer(query->name, callback, context);
}

static const char *hint(const struct probe_query *query)
{
	return is_meant(query) ? "a timer has a rate or a period of at least 200us, as in tick-1s or profile-997" : NULL;
}

static int attach(const struct provider_run *run, const struct builtin_probe *probe, uint64_t cookie,
                  struct error *error)
{
	struct profile_state *state = run->state;
	int program = engine_program(run->engine, probe->program, error);

	if (program < 0)
		return program;
	if (probe->program == &program_direct) {
		vector_push(&state->ticks, (struct tick){cookie, probe->detail, 0});
		return 0;
	}

	struct sampler_request request = {probe->name, probe->detail, program, cookie,
	                                  .skips_idle = !engine_covers_all_processes(run->engine)};
	struct sampler *sampler = sampler_new(&request, error);

	if (!sampler)
		return -error->code;
	vector_push(&state->samplers, sampler);
	return 0;
}

static struct tick *earliest_tick(struct profile_state *state, uint64_t now)
{
	struct tick *earliest = NULL;

	vector_each (tick, &state->ticks) {
		if (!tick->deadline)
			tick->deadline = now + tick->period;
		if (!earliest || tick->deadline < earliest->deadline)
			earliest = tick;
	}
	return earliest;
}

/* Fires the ticks that are due, in order. */
static int fire_ticks(const struct provider_run *run, uint64_t now, uint64_t *next, struct error *error)
{
	struct profile_state *state = run->state;
	struct tick *tick = earliest_tick(state, now);

	if (engine_exited(run->engine, NULL))
		return 0;
	for (int count = 0; tick && tick->deadline <= now && count < MAX_TICKS_AT_ONCE; count++) {
		if (engine_fire(run->engine, tick->cookie, false, error) < 0)
			return -error->code;
		/* This tick has ended the run, as a rule, and then no later one is owed. */
		if (engine_exited(run->engine, NULL)) {
			state->due_until = 0;
			return 0;
		}
		tick->deadline += tick->period;
		tick = earliest_tick(state, now);
	}
	state->due_until = now;
	if (tick && tick->deadline < *next)
		*next = tick->deadline;
	return 0;
}

/* Catching up with all of them could take any time, so one more batch is fired, and the rest are counted. */
static void settle_ticks(const struct provider_run *run, uint64_t now)
{
	struct profile_state *state = run->state;
	struct error error;
	uint64_t next = 0;

	if (fire_ticks(run, now, &next, &error) < 0)
		state->due_until = now;
	vector_each (tick, &state->ticks)
		if (tick->deadline <= state->due_until)
			engine_count(run->engine, ABI_DROP_TICK, (state->due_until - tick->deadline) / tick->period + 1);
}

static void report_gaps(const struct provider_run *run)
{
	const struct profile_state *state = run->state;

	vector_each (sampler, &state->samplers)
		sampler_check(*sampler, run->diagnostics);
}

static void detach(const struct provider_run *run)
{
	struct profile_state *state = run->state;

	vector_each (sampler, &state->samplers)
		sampler_free(*sampler, run->links);
	vector_free(&state->samplers);
	vector_free(&state->ticks);
}

const struct provider_descriptor provider_profile = {
	.probes = {.name = "profile",
               .list_probes = list_probes,
               .make_up_probe = make_up_probe,
               .owns_names = true,
               .hint = hint},
	.state_size = sizeof(struct profile_state),
	.attach = attach,
	.poll = fire_ticks,
	.stop = settle_ticks,
	.report_gaps = report_gaps,
	.detach = detach,
};
