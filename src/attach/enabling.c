/* The steps of a run, from matching to detaching. */
#include "attach/enabling.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "attach/calls.h"
#include "follow/tracker.h"
#include "session/explain.h"
#include "session/listing.h"
#include "util/clock.h"

struct enabling {
	struct demands demands;
	struct fixed_probes fixed;
	struct roster roster;
	struct follower follower;
	bool *clauses[FIRING_COUNT];
	int events, timer; /* an epoll instance, and the one timer in it */
	uint64_t next_poll, next_check;
	bool has_started;
};

static void check_for_gaps(struct enabling *enabling)
{
	const struct targets *targets = enabling->roster.targets;

	enabling->next_check = clock_now() + NANOSECONDS_PER_SECOND;
	vector_each (sampler, &enabling->fixed.samplers)
		sampler_check(*sampler, targets->request.diagnostics);
	watch_report_gaps(targets->watch);
	watch_report_gaps(enabling->follower.family);
}

static struct enabling *match_all(struct targets *targets, const struct program *program,
                                  const struct settings *settings, bool is_listing, struct error *error)
{
	struct enabling *enabling = memory_new(1, sizeof(*enabling));
	struct roster *roster = &enabling->roster;

	enabling->events = enabling->timer = -1;
	demands_init(&enabling->demands, program, settings, is_listing);
	fixed_match(&enabling->fixed, &enabling->demands);
	roster_init(roster, targets, &enabling->demands);
	if (roster_gather(roster, error) == 0 && explain_hazards(roster, error) == 0 &&
	    explain_unmatched(roster, &enabling->fixed, !is_listing && targets_have_launcher(targets), error) == 0)
		return enabling;
	enabling_free(enabling);
	return NULL;
}

static void allow_clause(struct enabling *enabling, enum firing firing, const struct demand *demand)
{
	if (!enabling->clauses[firing])
		enabling->clauses[firing] = memory_new(enabling->demands.program->clause_count, sizeof(bool));
	enabling->clauses[firing][demand->clause->index] = true;
}

struct enabling *enabling_new(struct targets *targets, const struct program *program, const struct settings *settings,
                              struct error *error)
{
	struct enabling *enabling = match_all(targets, program, settings, false, error);

	if (!enabling)
		return NULL;
	vector_each (probe, &enabling->fixed.items)
		vector_each (demand, &probe->demands.items)
			allow_clause(enabling, probe->firing, *demand);
	vector_each (demand, &enabling->demands.items)
		if (!demand->is_closed)
			allow_clause(enabling, FIRING_UPROBE, demand);
	return enabling;
}

int enabling_list(struct targets *targets, const struct program *program, const struct settings *settings,
                  bool is_verbose, FILE *out, struct error *error)
{
	struct enabling *enabling = match_all(targets, program, settings, true, error);

	if (!enabling)
		return -error->code;
	int result = explain_emptiness(&enabling->roster, error);
	if (result == 0)
		listing_write(&enabling->roster, &enabling->fixed, is_verbose, out);
	enabling_free(enabling);
	return result;
}

void enabling_free(struct enabling *enabling)
{
	if (!enabling)
		return;
	if (enabling->roster.attacher.engine)
		enabling_detach(enabling);
	links_close(&enabling->fixed.links);
	follower_free(&enabling->follower);
	roster_free(&enabling->roster);
	fixed_free(&enabling->fixed);
	demands_free(&enabling->demands);
	for (size_t i = 0; i < FIRING_COUNT; i++)
		free(enabling->clauses[i]);
	if (enabling->events >= 0)
		close(enabling->events);
	if (enabling->timer >= 0)
		close(enabling->timer);
	free(enabling);
}

size_t enabling_match_count(const struct enabling *enabling, uint32_t source)
{
	size_t count = 0;

	vector_each (demand, &enabling->demands.items)
		if (demand->clause->source == source)
			count += demand->match_count;
	return count;
}

const struct enabled_probe *enabling_find_probe(const struct enabling *enabling, uint32_t id)
{
	return id < enabling->demands.probes.count ? enabling->demands.probes.items[id] : NULL;
}

/* Pragmas come after the features were found, and can still force a fallback. */
static struct features allowed_features(const struct enabling *enabling)
{
	struct features features = enabling->roster.targets->features;

	features.uprobe_multi &= enabling->demands.settings->uprobe_multi;
	features.sleepable &= enabling->demands.settings->sleepable;
	features.wide_nop &= enabling->demands.settings->wide_nop;
	return features;
}

void enabling_engine_options(const struct enabling *enabling, struct engine_options *options)
{
	const struct roster *roster = &enabling->roster;

	*options = (struct engine_options){
		.features = allowed_features(enabling),
		.has_lock_sites = calls_want_locks(&enabling->demands),
		.expected_sites = enabling->fixed.items.count,
		.all_processes = roster->covers_machine,
		.cgroup_id = roster->targets->cgroup.id,
		.cgroup_level = roster->targets->cgroup.level,
	};
	for (size_t i = 0; i < FIRING_COUNT; i++)
		options->clauses[i] = enabling->clauses[i];
	table_each (entry, &roster->attachments)
		options->expected_sites += ((const struct attachment *)entry->value)->selection.sites.count;
}

void enabling_observe(struct enabling *enabling, enabling_observer *observer, void *context)
{
	enabling->follower.observer = observer;
	enabling->follower.observer_context = context;
}

static int listen_to(const struct enabling *enabling, int descriptor)
{
	return epoll_ctl(enabling->events, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){.events = EPOLLIN});
}

static int open_events(struct enabling *enabling, struct error *error)
{
	const struct targets *targets = enabling->roster.targets;

	enabling->events = epoll_create1(EPOLL_CLOEXEC);
	enabling->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	bool is_open = listen_to(enabling, enabling->timer) == 0 &&
	               (!targets->watch || listen_to(enabling, watch_descriptor(targets->watch)) == 0);
	vector_each (target, &targets->processes)
		is_open = is_open && (target->pidfd < 0 || listen_to(enabling, target->pidfd) == 0);
	return is_open ? 0 : error_from_errno(error, "cannot wait for the targets");
}

int enabling_attach(struct enabling *enabling, struct engine *engine, struct error *error)
{
	struct roster *roster = &enabling->roster;

	roster->attacher.is_multi = allowed_features(enabling).uprobe_multi;
	roster->attacher.uses_wide_nops = allowed_features(enabling).wide_nop;
	if (open_events(enabling, error) < 0 || follower_start(&enabling->follower, roster, engine, error) < 0)
		return -error->code;
	/* Loaded now even if no site needs it yet: a late load would be slow, and could fail. */
	if (enabling->clauses[FIRING_UPROBE])
		roster->attacher.program = engine_program(engine, FIRING_UPROBE, error);
	if (roster->attacher.program < 0)
		return -error->code;
	if (roster_attach(roster, engine, error) < 0 || fixed_enable(&enabling->fixed, engine, error) < 0)
		return -error->code;
	explain_children(roster);
	return 0;
}

int enabling_begin(struct enabling *enabling, struct error *error)
{
	return provider_dtrace_fire(&enabling->fixed, false, error);
}

/* Setting the timer also clears it. */
static int tick(struct enabling *enabling, struct error *error)
{
	uint64_t next = enabling->next_poll;

	if (provider_profile_tick(&enabling->fixed, clock_now(), &next, error) < 0)
		return -error->code;
	struct itimerspec when = {.it_value = clock_timespec(next)};
	if (timerfd_settime(enabling->timer, TFD_TIMER_ABSTIME, &when, NULL) < 0)
		return error_from_errno(error, "cannot set a timer");
	return 0;
}

int enabling_start(struct enabling *enabling, struct error *error)
{
	enabling->has_started = true;
	enabling->next_poll = clock_now() + FOLLOWER_POLL_NS;
	engine_start(enabling->roster.attacher.engine);
	return tick(enabling, error) < 0
	           ? -error->code
	           : targets_release(enabling->roster.targets, follower_wants_code(&enabling->follower), error);
}

int enabling_descriptor(const struct enabling *enabling)
{
	return enabling->events;
}

int enabling_handle(struct enabling *enabling, struct error *error)
{
	if (follower_handle(&enabling->follower, error) < 0)
		return -error->code;
	uint64_t now = clock_now();
	if (now >= enabling->next_check)
		check_for_gaps(enabling);
	if (now >= enabling->next_poll) {
		enabling->next_poll = now + FOLLOWER_POLL_NS;
		if (follower_poll(&enabling->follower, now, error) < 0)
			return -error->code;
	}
	return explain_hazards(&enabling->roster, error) < 0 ? -error->code : tick(enabling, error);
}

void enabling_stop(struct enabling *enabling)
{
	watch_stop_holding(enabling->roster.targets->watch);
	engine_stop(enabling->roster.attacher.engine);
	check_for_gaps(enabling);
}

int enabling_end(struct enabling *enabling, struct error *error)
{
	return provider_dtrace_fire(&enabling->fixed, true, error);
}

void enabling_detach(struct enabling *enabling)
{
	struct roster *roster = &enabling->roster;
	struct links links = {0}, tracepoints = {0};
	bool is_spent = roster_is_spent(roster);

	links_move(&links, &roster->targets->hooks);
	roster_take_links(roster, &links);
	/* The kernel closes a perf event under a lock that the next run would have to wait for. */
	if (is_spent && roster->attacher.is_multi)
		links_abandon(&links);
	watch_detach(roster->targets->watch, &tracepoints);
	watch_detach(enabling->follower.family, &tracepoints);
	links_move(&tracepoints, &enabling->fixed.links);
	links_abandon(&tracepoints);
	links_move(&links, &tracepoints);
	vector_each (sampler, &enabling->fixed.samplers)
		sampler_free(*sampler, &links);
	vector_free(&enabling->fixed.samplers);
	closer_add(roster->attacher.closer, &links);
	closer_wait(roster->attacher.closer);
}

int enabling_explain(struct enabling *enabling, struct error *error)
{
	if (!enabling->has_started)
		return 0;
	if (explain_unmatched(&enabling->roster, &enabling->fixed, false, error) == 0) {
		explain_silence(&enabling->roster);
		return 0;
	}
	const struct targets *targets = enabling->roster.targets;
	if (!enabling->roster.is_wide && targets->watch && watch_fork_count(targets->watch))
		error_append(error, "\n  child processes were started, and were not traced; --children adds them");
	return -error->code;
}
