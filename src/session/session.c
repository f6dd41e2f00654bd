/* Taking a script through the stages, up to the point where it can be traced with, and back down. */
#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "kernel/layout.h"
#include "load/cgroup_level.h"
#include "load/libbpf_log.h"
#include "session/explain.h"
#include "session/listing.h"
#include "session/state.h"

struct session *session_new(const struct session_request *request)
{
	struct session *session = memory_new(1, sizeof(*session));

	session->request = *request;
	session->events = session->timer = -1;
	session->probe_sources = provider_sources;
	session->probe_sources.kernel = &session->kernel;
	journal_init(&session->journal, request->diagnostics);
	libbpf_log_to(&session->journal.diagnostics);
	return session;
}

void session_free(struct session *session, enum command_fate fate)
{
	consumer_free(session->consumer);
	session_detach(session);
	companion_watch_free(&session->companions);
	providers_free(&session->providers);
	attachment_set_free(session->attachments);
	stacks_free(session->stacks);
	engine_free(session->engine);
	compiled_script_free(session->compiled);
	enabler_free(&session->enabler);
	match_set_free(&session->matches);
	program_free(session->program);
	kernel_free(&session->kernel);
	program_names_free(&session->names);
	target_files_free(&session->files);
	if (session->tracker)
		tracker_stop_holding(session->tracker);
	targets_close(session->targets, fate);
	tracker_free(session->tracker);
	vector_free(&session->machine.list.objects);
	catalog_free(&session->catalog);
	sources_free(&session->sources);
	if (session->events >= 0)
		close(session->events);
	if (session->timer >= 0)
		close(session->timer);
	libbpf_log_to(NULL);
	journal_free(&session->journal);
	free(session);
}

/* Commands are held with their libraries mapped, and none of their own code run. That takes the kernel's help even in
 * a listing. They are forked first, so that they inherit no link. */
static int open_targets(struct session *session, struct error *error)
{
	const struct session_request *request = &session->request;
	bool needs_kernel = request->purpose == SESSION_TRACE || request->targets.command_count;

	if (needs_kernel && features_detect(&session->features, request->settings, error) < 0) {
		session->lacks_privilege = error->code == EPERM && request->purpose == SESSION_TRACE;
		return -error->code;
	}
	session->targets = targets_open(&request->targets, &session->catalog, error);
	if (!session->targets)
		return -error->code;
	session->tracker = tracker_new(session->targets, &session->catalog, needs_kernel ? &session->features : NULL,
	                               &session->journal.diagnostics, error);
	if (!session->tracker)
		return -error->code;
	targets_each (target, session->targets)
		if (target->command && (targets_exec(session->targets, target->pid, error) < 0 ||
		                        tracker_hold_command(session->tracker, target, error) < 0))
			return -error->code;
	return 0;
}

/* Under -e and -Z no description can fail to match, so nothing is matched, and the targets need not even exist. */
static bool needs_matches(const struct session *session)
{
	return session->request.purpose != SESSION_COMPILE || !session->request.settings->zdefs;
}

static enum search_depth search_depth(const struct session *session)
{
	if (session->request.purpose == SESSION_LIST)
		return session->request.is_verbose ? SEARCH_EVERYWHERE : SEARCH_AS_LISTING;
	return needs_matches(session) ? SEARCH_AS_TRACING : SEARCH_FOR_TYPES;
}

static int compile(struct session *session, struct error *error)
{
	struct compile_request request = sources_compile_request(&session->sources, &session->journal.diagnostics);
	struct declarations declarations = {
		.catalog = &session->catalog,
		.machine = &session->machine,
		.targets = session->targets,
		.settings = session->request.settings,
		.sources = &provider_sources,
		.depth = search_depth(session),
		.diagnostics = &session->journal.diagnostics,
	};

	session->files = (struct target_files){.targets = session->targets, .catalog = &session->catalog};
	if (session->targets) {
		request.target = targets_first_pid(session->targets);
		request.notes = declarations_finder(&declarations);
	}
	session->names = (struct program_names){.files = &session->files, .sources = &provider_sources};
	request.outside.items[0] = program_names_source(&session->names);
	request.outside.items[OUTSIDE_MAX_SOURCES - 1] = kernel_source(&session->kernel);
	request.outside.items[OUTSIDE_MAX_SOURCES - 1].find_probes = providers_find_declarations;
	session->program = program_compile(&request, session->request.settings, error);
	session->journal.diagnostics.wants_debug |= session->request.settings->debug;
	declarations_free(&declarations);
	return session->program ? 0 : -error->code;
}

static bool is_launcher(const struct program *program, const struct object *object)
{
	list_each (provider, program->providers)
		if (probe_patterns_match(provider->launchers, object->name))
			return true;
	return false;
}

/* Whether a command is, for now, a program that only starts another, or has yet to load its companion. */
static bool has_launcher(struct session *session)
{
	struct error ignored;

	if (session->request.targets.loads_companion)
		return true;
	targets_each (target, session->targets) {
		const struct object *object =
			target->command ? process_program(&session->catalog, target->pid, &ignored) : NULL;

		if (target->command && (session->request.targets.children || (object && is_launcher(session->program, object))))
			return true;
	}
	return false;
}

static bool records_context(const struct session *session)
{
	return session->request.output.methods->needs_context || session->request.settings->flowindent;
}

/* Whether a target is an Erlang VM, or one of the usual commands that become one. */
static bool may_meet_vm(struct session *session)
{
	static const char *const names[] = {"beam*", "erl", "erlexec", "escript", "rebar3", "elixir", "iex", "mix"};
	struct error ignored;

	targets_each (target, session->targets) {
		const struct object *object = process_program(&session->catalog, target->pid, &ignored);

		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			if ((object && !fnmatch(names[i], object->name, 0)) ||
			    (target->command && !fnmatch(names[i], basename(target->command), 0)))
				return true;
	}
	return false;
}

/* Entities take memory and time, so goroutines are followed only where Go code is, or may yet be run. */
static bool may_meet_goroutines(struct session *session)
{
	if (!session->request.settings->entities || !requests_want_functions(&session->matches.requests))
		return false;
	vector_each (object, &target_files_get(&session->files)->objects)
		if (object_is_go(*object))
			return true;
	return targets_scope(session->targets, false) == TARGET_CGROUP || session->request.targets.children ||
	       has_launcher(session);
}

static int match(struct session *session, struct error *error)
{
	enum match_purpose purpose = session->request.purpose == SESSION_LIST ? MATCH_TO_LIST : MATCH_TO_ENABLE;

	match_set_init(&session->matches, session->program, session->request.settings, &session->probe_sources, purpose,
	               &session->journal.diagnostics);
	session->matches.requests.records_entities = records_context(session);
	session->program->may_meet_entities |= may_meet_goroutines(session);
	session->enabler = (struct enabler){
		.matches = &session->matches,
		.targets = session->targets,
		.tracker = session->tracker,
		.catalog = &session->catalog,
		.diagnostics = &session->journal.diagnostics,
	};
	if (purpose == MATCH_TO_ENABLE &&
	    providers_check_count(&session->matches.builtins, session->request.settings, error) < 0)
		return -error->code;
	if (enabler_match(&session->enabler, &session->machine, error) < 0 || explain_hazards(&session->matches, error) < 0)
		return -error->code;
	return explain_unmatched(&session->enabler, purpose == MATCH_TO_ENABLE && has_launcher(session), error);
}

static int generate(struct session *session, struct error *error)
{
	const struct session_request *request = &session->request;

	vector_each (match, &session->matches.builtins.items)
		session->program->may_ask_vm |= match->requests.items.count && match->probe.program->entry.asks_vm;
	session->program->may_meet_vm = session->program->may_ask_vm && session->targets && may_meet_vm(session);
	session->compiled = compiled_script_new(session->program, request->settings, records_context(session), error);
	if (!session->compiled)
		return -error->code;
	if (request->code_dump)
		compiled_script_dump(session->compiled, request->code_dump);
	return consumer_parse_expectations(compiled_script_schema(session->compiled), request->output.expectations, error);
}

int session_prepare(struct session *session, struct error *error)
{
	bool will_match = needs_matches(session); /* a pragma does not change that */

	if (sources_read(&session->sources, &session->request.sources, error) < 0 ||
	    (open_targets(session, error) < 0 && will_match) || compile(session, error) < 0 ||
	    (will_match && match(session, error) < 0))
		return -error->code;
	return session->request.purpose == SESSION_LIST ? 0 : generate(session, error);
}

bool session_lacks_privilege(const struct session *session)
{
	return session->lacks_privilege;
}

size_t session_match_count(const struct session *session, size_t program)
{
	size_t count = 0;

	vector_each (request, &session->matches.requests.items)
		if (request->clause->source == session->sources.first_program + program)
			count += session->matches.outcomes.items[request->index].match_count;
	return count;
}

int session_list(struct session *session, FILE *out, struct error *error)
{
	const struct target_request *targets = &session->request.targets;
	bool has_targets = targets->pid_count || targets->command_count || targets->file_count || targets->cgroup;

	if (explain_emptiness(&session->enabler, error) < 0)
		return -error->code;
	/* Whoever lists a process or a file wants its probes, not a thousand system calls. */
	listing_write(&session->matches, &session->names.types, !has_targets || session->program->clauses,
	              session->request.is_verbose, out);
	return 0;
}

static int describe_scope(const struct session *session, struct engine_options *options, struct error *error)
{
	const struct cgroup *cgroup = targets_cgroup(session->targets);
	int top_level = cgroup ? cgroup_level(cgroup->top_id) : 0;

	options->scope_map = tracker_scope_map(session->tracker);
	options->held_map = tracker_held_map(session->tracker);
	options->all_processes = session->enabler.coverage.scope == TARGET_MACHINE;
	if (!cgroup)
		return 0;
	if (top_level < 0)
		return error_set(error, ENOENT,
		                 "--cgroup: cannot tell how deep %s lies; give its folder in a mount of the whole hierarchy",
		                 cgroup->folder);
	options->cgroup_id = cgroup->id;
	options->cgroup_level = (uint32_t)(top_level + cgroup->depth);
	return 0;
}

static size_t count_sites(const struct match_set *matches)
{
	size_t count = 0;

	vector_each (match, &matches->builtins.items)
		count += match->requests.items.count > 0;
	table_each (entry, &matches->files)
		count += ((const struct matched_file *)entry->value)->matches->sites.count;
	return count;
}

/* Reading the kernel's symbols takes a while, and a sample's stack needs them only when it is printed. */
static bool needs_code_bounds(const struct compiled_script *compiled, const struct program_plan *plan)
{
	vector_each (program, &plan->programs)
		for (uint32_t i = 0; i < compiled->schema.program->clause_count; i++)
			if (program->clauses[i] && (compiled->clauses[i].needs & NEED_KERNEL_STACK) &&
			    program->kind->entry.context != CONTEXT_INTERRUPTED_REGISTERS)
				return true;
	return false;
}

static int describe_kernel(struct session *session, const struct code_bounds *bounds, struct error *error)
{
	struct abi_kernel layout = {.code_bound_count = (uint32_t)bounds->addresses.count};

	if (bounds->addresses.count)
		layout.code_bounds =
			engine_share(session->engine, bounds->addresses.items, bounds->addresses.count * sizeof(uint64_t));

	bool needs_members = session->compiled->needs & NEED_KERNEL_MEMBERS;

	vector_each (match, &session->matches.builtins.items)
		needs_members |= match->requests.items.count && match->probe.program->is_snapshot;
	if (needs_members && kernel_find_members(&session->kernel, &layout, error) < 0)
		return -error->code;
	engine_describe_kernel(session->engine, &layout);
	return 0;
}

static int load(struct session *session, struct error *error)
{
	const struct diagnostics *diagnostics = &session->journal.diagnostics;
	struct engine_options options = {.expected_sites = count_sites(&session->matches), .diagnostics = diagnostics};
	struct code_bounds bounds = {0};
	struct program_plan plan;
	bool needs_tables;
	size_t size;

	if (describe_scope(session, &options, error) < 0)
		return -error->code;
	options.features = session->features = features_allowed(session->features, session->request.settings, diagnostics);
	program_plan_init(&plan, &session->matches.requests, &session->matches.builtins);
	if (needs_code_bounds(session->compiled, &plan))
		bounds = kernel_find_code_bounds(&session->kernel);
	options.shared_size = bounds.addresses.count * sizeof(uint64_t);
	options.programs = plan.programs.items;
	options.program_count = plan.programs.count;
	session->engine = engine_new(session->compiled, session->request.settings, &options, error);
	program_plan_free(&plan);

	int result = session->engine ? describe_kernel(session, &bounds, error) : -error->code;

	vector_free(&bounds.addresses);
	if (result < 0)
		return result;

	void *shared = engine_unwind_memory(session->engine, &size, &needs_tables);

	session->stacks = shared ? stacks_new(shared, size, needs_tables, session->request.settings, diagnostics) : NULL;
	if (session->compiled->needs & (NEED_LANGUAGE_FRAMES | NEED_VM_ENTITIES))
		stacks_read_runtimes(session->stacks, session->compiled->needs & NEED_LANGUAGE_FRAMES,
		                     engine_entity_space(session->engine, "erlang"));
	return 0;
}

static void name_probe(void *context, uint32_t id, struct probe_names *names)
{
	const struct named_probe *probe = probe_ids_at(&((const struct session *)context)->matches.ids, id);

	if (probe)
		*names = (struct probe_names){probe->provider, probe->module, probe->function, probe->name, probe->declaration};
}

/* As in DTrace, an address that is printed from END, a tick or an aggregation is taken to be $target's. */
static void name_address(void *context, uint32_t pid, uint64_t address, struct symbol_names *names)
{
	struct session *session = context;
	pid_t target = targets_first_pid(session->targets);

	if ((int64_t)address < 0) {
		const struct kernel_symbol *symbol = kallsyms_at(&session->kernel.symbols, address);

		if (symbol)
			*names = (struct symbol_names){
				.module = symbol->module, .function = symbol->name, .offset = address - symbol->address};
		else if (!session->kernel.symbols.symbols.count)
			diagnostics_notice_once(&session->journal.diagnostics, "the kernel's addresses have no names: %s",
			                        kallsyms_problem(&session->kernel.symbols));
		return;
	}
	if (target && (pid == 0 || (pid_t)pid == getpid()))
		stacks_name(session->stacks, target, address, names);
	if (pid && !names->module)
		stacks_name(session->stacks, (pid_t)pid, address, names);
}

static int open_output(struct session *session, struct error *error)
{
	struct consumer_options options = session->request.output;

	options.names =
		(struct name_source){.context = session, .probe = name_probe, .symbol = session->stacks ? name_address : NULL};
	options.journal = &session->journal;
	session->consumer = consumer_new(compiled_script_schema(session->compiled), session->request.settings,
	                                 session->engine, &options, error);
	return session->consumer ? 0 : -error->code;
}

static int start_following(struct session *session, struct error *error)
{
	const struct coverage *coverage = &session->enabler.coverage;
	enum tracker_search search = coverage->is_searching                            ? TRACKER_FINDS_IN_SCOPE
	                             : requests_want_files(&session->matches.requests) ? TRACKER_FINDS_IN_TARGETS
	                                                                               : TRACKER_FINDS_NOTHING;
	struct pid_list followed = {0};

	if (tracker_start(session->tracker, coverage->scope, search, error) < 0)
		return -error->code;
	if (session->stacks)
		tracker_list_followed(session->tracker, &followed);
	vector_each (pid, &followed.pids)
		stacks_learn(session->stacks, *pid);
	vector_free(&followed.pids);
	return 0;
}

int session_attach(struct session *session, struct error *error)
{
	if (load(session, error) < 0 || open_output(session, error) < 0 || start_following(session, error) < 0)
		return -error->code;

	struct attachment_set_options options = {
		.engine = session->engine,
		.requests = &session->matches.requests,
		.ids = &session->matches.ids,
		.features = session->features,
		.may_hold = tracker_may_hold(session->tracker),
		.diagnostics = &session->journal.diagnostics,
	};

	session->providers = (struct provider_set){.engine = session->engine, .diagnostics = options.diagnostics};
	tracker_list_followed(session->tracker, &session->providers.processes);
	session->attachments = attachment_set_new(&options, error);
	if (!session->attachments || enabler_go_live(&session->enabler, session->attachments, error) < 0 ||
	    providers_attach(&session->providers, session->program, &session->matches.builtins, error) < 0)
		return -error->code;
	explain_children(&session->enabler);
	companion_watch_wait(&session->companions, &session->enabler);
	session->phase = PHASE_ATTACHED;
	return 0;
}

/* Whether every process that was ever patched has ended. */
static bool has_no_patched_process(const struct session *session)
{
	return session->enabler.coverage.scope == TARGET_PROCESSES && targets_are_gone(session->targets) &&
	       !tracker_fork_count(session->tracker) && !attachment_set_attaches_all_pids(session->attachments);
}

/* Only uprobes that are in a living process have to be waited for. */
void session_detach(struct session *session)
{
	struct links uprobes = {0}, others = {0};

	if (!session->attachments)
		return;
	tracker_detach(session->tracker, &uprobes, &others);
	attachment_set_take_links(session->attachments, &uprobes);
	providers_detach(&session->providers, &others);
	overwrite_guard_detach(&session->enabler.guard, &others);
	/* The kernel closes a uprobe's perf event under a lock that the next run would have to wait for. */
	if (session->features.uprobe_multi && has_no_patched_process(session))
		links_abandon(&uprobes);
	links_abandon(&others);
	links_move(&uprobes, &others);
	attachment_set_close(session->attachments, &uprobes);
}

int session_explain(struct session *session, struct error *error)
{
	stacks_explain(session->stacks);
	if (session->phase != PHASE_STOPPED)
		return 0;

	size_t count = session->matches.requests.items.count;
	bool *has_fired = memcpy(memory_new(count, sizeof(bool)), attachment_set_fired(session->attachments), count);

	providers_mark_fired(&session->providers, has_fired);

	int result = explain_results(&session->enabler, &session->sources, has_fired, error);

	free(has_fired);
	return result;
}
