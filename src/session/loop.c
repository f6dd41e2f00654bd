/* A session from BEGIN to END: waiting for work, and doing it. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "session/explain.h"
#include "session/state.h"

/* Lone records wake nobody, so this bounds their delay. It is above the tracker's period: one wake-up serves both. */
#define TURN_NS (60 * NANOSECONDS_PER_MILLISECOND)
#define SWEEP_NS NANOSECONDS_PER_SECOND

int session_begin(struct session *session, struct error *error)
{
	return providers_begin(&session->providers, error);
}

static bool listen_to(const struct session *session, int descriptor)
{
	return descriptor < 0 ||
	       epoll_ctl(session->events, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static int open_events(struct session *session, struct error *error)
{
	session->events = epoll_create1(EPOLL_CLOEXEC);
	session->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

	bool is_open = session->events >= 0 && session->timer >= 0 && listen_to(session, session->timer) &&
	               listen_to(session, tracker_descriptor(session->tracker));

	targets_each (target, session->targets)
		is_open = is_open && listen_to(session, target->pidfd);
	return is_open ? 0 : error_from_errno(error, "cannot wait for the targets");
}

/* The present, or the deadline if that has passed. */
static uint64_t traced_until(const struct session *session)
{
	uint64_t now = clock_now();

	return now < session->deadline ? now : session->deadline;
}

/* Setting the timer also clears it. */
static int poll_providers(struct session *session, uint64_t now, struct error *error)
{
	uint64_t next = session->next_poll < session->deadline ? session->next_poll : session->deadline;

	if (providers_poll(&session->providers, now, &next, error) < 0)
		return -error->code;
	if (timerfd_settime(session->timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = clock_timespec(next)},
	                    NULL) < 0)
		return error_from_errno(error, "cannot set a timer");
	return 0;
}

/* Whether it matters what code the processes map. */
static bool wants_code(const struct session *session)
{
	return session->stacks || requests_want_files(&session->matches.requests);
}

int session_start(struct session *session, struct error *error)
{
	if (engine_exited(session->engine, NULL))
		return 0;
	if (open_events(session, error) < 0)
		return -error->code;

	uint64_t now = clock_now(), duration = session->request.duration_ns;

	session->phase = PHASE_RUNNING;
	session->next_poll = now + TRACKER_POLL_NS;
	session->deadline = duration && duration < UINT64_MAX - now ? now + duration : UINT64_MAX;
	engine_start(session->engine, session->deadline == UINT64_MAX ? 0 : duration);
	if (poll_providers(session, now, error) < 0)
		return -error->code;
	targets_note_running(session->targets);
	return tracker_release_commands(session->tracker, wants_code(session), error);
}

int session_flush(struct session *session, struct error *error)
{
	stacks_maintain(session->stacks);
	return consumer_poll(session->consumer, error) < 0 ? -error->code : 0;
}

void session_wait(struct session *session)
{
	struct pollfd descriptors[] = {
		{.fd = session->events, .events = POLLIN},
		{.fd = engine_wake_descriptor(session->engine), .events = POLLIN},
	};
	uint64_t to_interval = consumer_time_to_interval(session->consumer);
	struct timespec timeout = clock_timespec(to_interval < TURN_NS ? to_interval : TURN_NS);

	session->has_events = ppoll(descriptors, ARRAY_SIZE(descriptors), &timeout, NULL) > 0 && descriptors[0].revents;
}

static int apply(struct session *session, const struct process_event *event, struct error *error)
{
	if (event->kind == PROCESS_MAPPED_CODE) {
		if (!event->is_polled && enabler_drop_overwritten(&session->enabler, error) < 0)
			return -error->code;
		if (session->stacks)
			stacks_learn(session->stacks, event->pid);
	}
	if (enabler_apply(&session->enabler, event, error) < 0)
		return -error->code;
	if (event->is_held)
		companion_watch_add(&session->companions, &session->enabler, event->pid);
	return 0;
}

static int apply_events(struct session *session, struct error *error)
{
	struct process_event event;
	int result = 0;

	while (result == 0 && tracker_next(session->tracker, &event)) {
		result = apply(session, &event, error);
		tracker_release(session->tracker, &event);
	}
	return result;
}

/* Looks for what nothing announces. */
static int poll_processes(struct session *session, uint64_t now, bool is_sweep, struct error *error)
{
	struct enabler *enabler = &session->enabler;

	if (is_sweep) {
		enabler_drop_unused(enabler);
		enabler_check_traps(enabler, false);
	}
	enabler_unpatch_children(enabler, now);
	if (enabler_drop_overwritten(enabler, error) < 0 || enabler_examine_awaited(enabler, error) < 0)
		return -error->code;

	/* Deferred semaphores have to be raised in each process, however well its files are known. */
	struct tracker_interest interest = {&enabler->coverage.named,
	                                    attachment_set_defers_semaphores(session->attachments), is_sweep};

	tracker_poll(session->tracker, &interest);
	return apply_events(session, error);
}

static void report_gaps(struct session *session)
{
	providers_report_gaps(&session->providers);
	companion_watch_report_gaps(&session->companions, &session->enabler);
	if (wants_code(session) || session->request.targets.children)
		tracker_report_gaps(session->tracker);
}

static int handle_events(struct session *session, struct error *error)
{
	tracker_read(session->tracker);
	if (apply_events(session, error) < 0)
		return -error->code;

	uint64_t now = clock_now();
	bool is_sweep = now >= session->next_sweep;

	if (now >= session->next_poll) {
		session->next_poll = now + TRACKER_POLL_NS;
		if (is_sweep) {
			session->next_sweep = now + SWEEP_NS;
			report_gaps(session);
		}
		if (wants_code(session) && poll_processes(session, now, is_sweep, error) < 0)
			return -error->code;
	}
	return explain_hazards(&session->matches, error) < 0 ? -error->code
	                                                     : poll_providers(session, traced_until(session), error);
}

int session_poll(struct session *session, struct error *error)
{
	if ((session->has_events && handle_events(session, error) < 0) || session_flush(session, error) < 0)
		return -error->code;
	engine_maintain(session->engine);
	return 0;
}

bool session_is_over(const struct session *session)
{
	return engine_exited(session->engine, NULL) || clock_now() >= session->deadline ||
	       (targets_are_gone(session->targets) && !tracker_has_descendants(session->tracker));
}

struct session_status session_status(const struct session *session)
{
	struct session_status status = {
		.counts = consumer_summary(session->consumer),
		.firings = engine_firings(session->engine),
		.command_failed = targets_command_failed(session->targets),
	};

	status.has_exited = engine_exited(session->engine, &status.exit_status);
	return status;
}

/* What the processes have done since the last poll can only turn out to be a gap now. */
static void look_last(struct session *session)
{
	struct error error;

	tracker_read_last_files(session->tracker);
	if (enabler_drop_overwritten(&session->enabler, &error) < 0 || apply_events(session, &error) < 0)
		diagnostics_gap(&session->journal.diagnostics, (struct gap){.kind = "attach_failed"}, "%s", error.text);
	enabler_check_traps(&session->enabler, true);
}

void session_stop(struct session *session)
{
	tracker_stop_holding(session->tracker);
	if (session->phase == PHASE_RUNNING)
		providers_stop(&session->providers, traced_until(session));
	engine_stop(session->engine);
	if (session->phase != PHASE_RUNNING)
		return;
	session->phase = PHASE_STOPPED;
	if (requests_want_files(&session->matches.requests))
		look_last(session);
	targets_reap_commands(session->targets, &session->journal.diagnostics);
	report_gaps(session);
}

int session_end(struct session *session, bool was_interrupted, struct error *error)
{
	if (session_flush(session, error) < 0)
		return -error->code;
	if (was_interrupted)
		consumer_interrupted(session->consumer);
	return providers_end(&session->providers, error) < 0 ? -error->code : consumer_finish(session->consumer, error);
}
