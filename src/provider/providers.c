/* Lists the providers, and calls their descriptors. */
#include "provider/providers.h"

#include <errno.h>

#include "provider/provider.h"

/* In the order of their probes' ids, and for those in files, of their sites. */
#define PROVIDERS(row)                                                                                    \
	row(provider_dtrace) row(provider_syscall) row(provider_profile) row(provider_usdt) row(provider_pid) \
		row(provider_plockstat) row(provider_derived) row(provider_rawtp) row(provider_fbt) row(provider_snapshot)

#define DECLARE(descriptor) extern const struct provider_descriptor descriptor;
#define SOURCE_OF(descriptor) &(descriptor).probes,
PROVIDERS(DECLARE)
static const struct probe_source *const sources[] = {PROVIDERS(SOURCE_OF)};
const struct probe_sources provider_sources = {sources, ARRAY_SIZE(sources), NULL};

struct running_provider {
	const struct provider_descriptor *descriptor;
	struct provider_run run;
};

struct enabled_builtin {
	const struct builtin_match *match;
	uint64_t cookie;
};

/* The source is its descriptor's first member. */
static const struct provider_descriptor *descriptor_of(const struct probe_source *source)
{
	return (const struct provider_descriptor *)source;
}

struct declaration_search {
	outside_probe_callback *callback;
	void *context;
};

static void pass_declaration(void *context, const struct builtin_probe *probe)
{
	const struct declaration_search *search = context;

	search->callback(search->context, probe->provider, probe->declaration);
}

void providers_find_declarations(void *kernel, const struct description *description, outside_probe_callback *callback,
                                 void *context)
{
	struct probe_query query = query_of(description);
	struct probe_search search = {kernel, NULL, &query, 1, &((struct kernel *)kernel)->types.arena};

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->search_probes && sources[i]->name)
			sources[i]->search_probes(&search, pass_declaration, &(struct declaration_search){callback, context});
}

int providers_check_count(const struct builtin_matches *builtins, const struct settings *settings, struct error *error)
{
	const size_t most = 1000;
	size_t count = 0;

	vector_each (match, &builtins->items)
		count += match->source->search_probes && match->requests.items.count;
	if (count <= most || settings->destructive)
		return 0;
	return error_set(
		error, E2BIG,
		"the script enables %zu probes in the kernel, which would slow the whole machine, and take long to "
		"attach; name %zu or fewer, or allow it with -w",
		count, most);
}

static void add_filter(struct entry_filters *filters, const char *name)
{
	const char **place = filters->names;

	while (*place && strcmp(*place, name) != 0)
		place++;
	*place = name;
}

static void allow_clause(struct program_plan *plan, const struct probe_requests *requests,
                         const struct probe_source *source, const struct program_kind *kind,
                         const struct probe_request *request)
{
	struct engine_program *program = NULL;

	vector_each (planned, &plan->programs)
		if (planned->kind == kind)
			program = planned;
	if (!program) {
		vector_push(&plan->programs,
		            (struct engine_program){kind, memory_new(requests->program->clause_count, sizeof(bool)), {{0}}});
		program = &plan->programs.items[plan->programs.count - 1];
	}
	program->clauses[request->clause->index] |= !kind->runs_no_clauses;
	for (const char *const *filter = descriptor_of(source)->filters.names; *filter; filter++)
		add_filter(&program->filters, *filter);
}

void program_plan_init(struct program_plan *plan, const struct probe_requests *requests,
                       const struct builtin_matches *builtins)
{
	*plan = (struct program_plan){0};
	vector_each (match, &builtins->items) {
		vector_each (request, &match->requests.items) {
			allow_clause(plan, requests, match->source, match->probe.program, *request);
			for (const struct program_kind *const *kind = match->probe.more_programs; kind && *kind; kind++)
				allow_clause(plan, requests, match->source, *kind, *request);
		}
	}
	/* Any file may turn up later, so every open request counts. */
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (!requests_want_source(requests, sources[i], NULL))
			continue;
		vector_each (request, &requests->items)
			if (request_is_open(request))
				allow_clause(plan, requests, sources[i], sources[i]->program, request);
	}
}

void program_plan_free(struct program_plan *plan)
{
	vector_each (program, &plan->programs)
		free(program->clauses);
	vector_free(&plan->programs);
}

static int64_t add_engine_site(struct engine *engine, const struct program *program, const struct builtin_match *match,
                               struct error *error)
{
	const struct probe_declaration *declaration = match->probe.declaration;
	struct probe_name name = builtin_name(match->source, &match->probe);
	struct abi_operand operands[BUILTIN_MAX_ARGUMENTS];
	const struct description **clauses = request_list_by_clause(&match->requests, program);
	struct engine_site site = {
		.probe_id = match->id,
		.provider = name.provider,
		.module = name.module,
		.function = match->probe.function,
		.name = match->probe.name,
		.operands = operands,
		.operand_count = match->probe.argument_count,
		.shown_count = declaration ? declaration->parameter_count : 0,
		.clauses = clauses,
	};

	for (uint32_t i = 0; i < site.operand_count; i++)
		operands[i] = (struct abi_operand){
			.kind = ABI_OPERAND_VALUE,
			.size = sizeof(uint64_t),
			.flags = ABI_OPERAND_SIGNED,
			.base = ABI_REGISTER_EXTRA + match->probe.arguments[i],
			.index = ABI_REGISTER_ZERO,
		};
	for (uint32_t i = 0; i < site.shown_count; i++) {
		const struct probe_parameter *parameter = &declaration->parameters[i];

		operands[i].display = parameter->is_text ? ABI_DISPLAY_TEXT : ABI_DISPLAY_NUMBER;
		if (match->source->search_probes && parameter->type->kind == TYPE_INTEGER) {
			operands[i].size = (uint8_t)parameter->type->size;
			operands[i].flags = parameter->type->is_signed ? ABI_OPERAND_SIGNED : 0;
		}
	}
	int64_t cookie = engine_add_site(engine, &site, error);
	free(clauses);
	return cookie;
}

static const struct provider_run *run_of(struct provider_set *set, const struct provider_descriptor *descriptor)
{
	vector_each (running, &set->running)
		if (running->descriptor == descriptor)
			return &running->run;

	struct provider_run run = {set->engine, set->diagnostics, &set->processes, &set->links,
	                           memory_new(1, descriptor->state_size)};

	vector_push(&set->running, (struct running_provider){descriptor, run});
	return &set->running.items[set->running.count - 1].run;
}

int providers_attach(struct provider_set *set, const struct program *program, const struct builtin_matches *builtins,
                     struct error *error)
{
	vector_each (match, &builtins->items) {
		const struct provider_descriptor *descriptor = descriptor_of(match->source);

		if (!match->requests.items.count)
			continue;
		int64_t cookie = add_engine_site(set->engine, program, match, error);
		if (cookie < 0 || descriptor->attach(run_of(set, descriptor), &match->probe, (uint64_t)cookie, error) < 0)
			return -error->code;
		vector_push(&set->enabled, (struct enabled_builtin){match, (uint64_t)cookie});
	}
	vector_each (running, &set->running)
		if (running->descriptor->check_attached && running->descriptor->check_attached(&running->run, error) < 0)
			return -error->code;
	return 0;
}

int providers_begin(struct provider_set *set, struct error *error)
{
	vector_each (running, &set->running)
		if (running->descriptor->begin && running->descriptor->begin(&running->run, error) < 0)
			return -error->code;
	return 0;
}

int providers_poll(struct provider_set *set, uint64_t now, uint64_t *next, struct error *error)
{
	vector_each (running, &set->running)
		if (running->descriptor->poll && running->descriptor->poll(&running->run, now, next, error) < 0)
			return -error->code;
	return 0;
}

void providers_stop(struct provider_set *set, uint64_t now)
{
	vector_each (running, &set->running)
		if (running->descriptor->stop)
			running->descriptor->stop(&running->run, now);
}

void providers_report_gaps(struct provider_set *set)
{
	vector_each (running, &set->running)
		if (running->descriptor->report_gaps)
			running->descriptor->report_gaps(&running->run);
}

int providers_end(struct provider_set *set, struct error *error)
{
	/* Backwards, so that END is the last. */
	for (size_t i = set->running.count; i > 0; i--) {
		const struct running_provider *running = &set->running.items[i - 1];

		if (running->descriptor->end && running->descriptor->end(&running->run, error) < 0)
			return -error->code;
	}
	return 0;
}

void providers_detach(struct provider_set *set, struct links *links)
{
	vector_each (running, &set->running) {
		if (running->descriptor->detach)
			running->descriptor->detach(&running->run);
		free(running->run.state);
	}
	vector_free(&set->running);
	links_move(links, &set->links);
}

void providers_mark_fired(const struct provider_set *set, bool *has_fired)
{
	vector_each (enabled, &set->enabled)
		if (engine_site_fired(set->engine, enabled->cookie))
			vector_each (request, &enabled->match->requests.items)
				has_fired[(*request)->index] = true;
}

void providers_free(struct provider_set *set)
{
	vector_free(&set->enabled);
	vector_free(&set->processes.pids);
}
