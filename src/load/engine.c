/* The engine's life: making it, starting, stopping and counting. */
#include <unistd.h>

#include "load/state.h"
#include "util/clock.h"

struct engine *engine_new(const struct compiled_script *compiled, const struct settings *settings,
                          const struct engine_options *options, struct error *error)
{
	struct engine *engine = memory_new(1, sizeof(*engine));

	engine->compiled = compiled;
	engine->diagnostics = options->diagnostics;
	engine->features = options->features;
	engine->runtime = runtime_open(error);
	if (!engine->runtime || maps_init(&engine->maps, compiled, settings, options, error) ||
	    ring_open(&engine->ring, &engine->maps, error) || drain_open(engine, error) ||
	    programs_open(engine, settings, options, error)) {
		engine_free(engine);
		return NULL;
	}
	engine->sites.used = engine->maps.sites;
	engine_maintain(engine);
	return engine;
}

void engine_free(struct engine *engine)
{
	if (!engine)
		return;
	programs_close(&engine->programs);
	sites_close(engine);
	drain_close(engine);
	ring_close(&engine->ring);
	maps_free(&engine->maps);
	runtime_free(engine->runtime);
	free(engine);
}

static void report_gaps(struct engine *engine, const struct diagnostics *diagnostics)
{
	programs_report_skips(&engine->programs, diagnostics);
	if (engine->maps.control->unseen_switches)
		diagnostics_gap(diagnostics, (struct gap){.kind = "skipped"},
		                "the kernel did not report every switch to a traced thread, so sched:::on-cpu has missed some");
	if (engine->maps.control->has_unnamed_syscalls)
		diagnostics_gap(diagnostics, (struct gap){.kind = "unsupported"},
		                "the system calls of 32-bit ARM processes are not traced");
}

void engine_start(struct engine *engine, uint64_t duration_ns)
{
	report_gaps(engine, NULL); /* what was skipped until now did not count */
	engine->next_check = clock_timestamp() + NANOSECONDS_PER_SECOND;
	engine->maps.control->deadline = duration_ns ? clock_timestamp() + duration_ns : 0;
	if (!engine_exited(engine, NULL))
		__atomic_store_n(&engine->maps.control->is_running, true, __ATOMIC_SEQ_CST);
}

void engine_wait_for_firings(const struct engine *engine, bool may_sleep)
{
	const int spins = 1000;
	const useconds_t pause = 50;
	uint64_t patience = clock_now() + (may_sleep ? 0 : NANOSECONDS_PER_SECOND);

	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (uint64_t i = 0; i < engine->maps.constants[ABI_FRAME_COUNT]; i++) {
		const struct abi_frame *frame = maps_frame(&engine->maps, i);
		uint64_t turn = __atomic_load_n(&frame->turn, __ATOMIC_ACQUIRE);

		for (int tries = 0; __atomic_load_n(&frame->is_busy, __ATOMIC_ACQUIRE); tries += tries < spins) {
			/* The turn goes up just after a claim, so only a second change proves that a firing has ended. */
			if (__atomic_load_n(&frame->turn, __ATOMIC_ACQUIRE) - turn >= 2)
				break;
			if (__atomic_load_n(&frame->is_sleeping, __ATOMIC_ACQUIRE) && clock_now() >= patience)
				break;
			if (tries == spins)
				usleep(pause);
		}
	}
}

void engine_stop(struct engine *engine)
{
	engine->is_stopped = true;
	__atomic_store_n(&engine->maps.control->is_running, false, __ATOMIC_SEQ_CST);
	if (engine->next_check)
		report_gaps(engine, engine->diagnostics);
	engine_wait_for_firings(engine, false);
}

bool engine_take_repeat(struct engine *engine)
{
	return __atomic_exchange_n(&engine->maps.control->wants_repeat, false, __ATOMIC_ACQ_REL);
}

bool engine_exited(const struct engine *engine, int *status)
{
	if (!__atomic_load_n(&engine->maps.control->has_exited, __ATOMIC_ACQUIRE))
		return false;
	if (status)
		*status = (int)engine->maps.control->exit_status;
	return true;
}

void engine_count(struct engine *engine, enum abi_counter counter, uint64_t amount)
{
	__atomic_fetch_add(&engine->maps.control->counters[counter], amount, __ATOMIC_RELAXED);
}

void engine_counters(const struct engine *engine, uint64_t counters[ABI_COUNTER_COUNT])
{
	for (int i = 0; i < ABI_COUNTER_COUNT; i++)
		counters[i] = __atomic_load_n(&engine->maps.control->counters[i], __ATOMIC_RELAXED);
}

uint64_t engine_firings(const struct engine *engine)
{
	uint64_t total = 0;

	for (uint64_t i = 0; i < engine->maps.constants[ABI_FRAME_COUNT]; i++)
		total += __atomic_load_n(&maps_frame(&engine->maps, i)->turn, __ATOMIC_RELAXED);
	return total;
}

void engine_maintain(struct engine *engine)
{
	/* Small differences come from being interrupted between the two readings, and would make time jump about. */
	const int64_t real_change = 1000000;
	uint64_t now = clock_timestamp(), offset = clock_read(CLOCK_REALTIME) - now;
	struct abi_control *control = engine->maps.control;

	if (llabs((int64_t)(offset - control->wall_clock_offset)) > real_change &&
	    (!control->wall_clock_offset || clock_timestamp() - now < real_change / 10))
		control->wall_clock_offset = offset;
	if (engine->next_check && now >= engine->next_check) {
		engine->next_check = now + NANOSECONDS_PER_SECOND;
		report_gaps(engine, engine->diagnostics);
	}
	sweep_if_due(engine, now);
}

struct abi_snapshot *engine_snapshot(struct engine *engine, bool rehearses)
{
	struct abi_snapshot *snapshot = (struct abi_snapshot *)(engine->maps.memory + engine->maps.constants[ABI_SNAPSHOT]);
	unsigned needs = engine->compiled->needs;

	snapshot->rehearsal = !rehearses
	                          ? 0
	                          : ABI_REHEARSES | (needs & NEED_UNWINDING ? ABI_REHEARSES_STACK : 0) |
	                                ((needs & NEED_ENTITIES) && (needs & NEED_VM_ENTITIES) ? ABI_REHEARSES_ENTITY : 0);
	return snapshot;
}

void *engine_unwind_memory(const struct engine *engine, size_t *size, bool *needs_tables)
{
	*size = engine->maps.unwind_size;
	*needs_tables = engine->compiled->needs & NEED_UNWINDING;
	return *size ? engine->maps.memory + engine->maps.constants[ABI_UNWIND] : NULL;
}
