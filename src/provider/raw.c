/* The providers `rawtp` and `fbt`: the kernel's tracepoints, and the entries and returns of its functions. Each probe
 * has a program of its own, since Linux 6.1 gives these no cookie. */
#include <errno.h>

#include "kernel/probes.h"
#include "process/tracefs.h"
#include "provider/provider.h"

struct raw_search {
	const struct probe_search *search;
	builtin_probe_callback *callback;
	void *context;
	struct table groups; /* of tracepoints, by name */
};

struct raw_state {
	size_t attached_count, refused_count;
	const char *first_refused;
};

static struct program_kind *new_program(const struct raw_search *raw, const char *name, enum bpf_prog_type type)
{
	struct program_kind kind = {name, type, .entry.begin = "firing_begin", .has_subject = true,
	                            .runs_in_targets = true};

	return arena_copy(raw->search->arena, &kind, sizeof(kind));
}

/* The context is the arguments, each as a word. */
static void offer(const struct raw_search *raw, struct builtin_probe *probe, struct program_kind *kind)
{
	probe->program = kind;
	probe->argument_count = (uint8_t)probe->declaration->parameter_count;
	for (uint8_t i = 0; i < probe->argument_count; i++) {
		probe->arguments[i] = i;
		if (kind->attach_type != BPF_TRACE_FEXIT)
			kind->entry.kernel.words[i] = (struct context_word){i * sizeof(uint64_t), sizeof(uint64_t), false};
	}
	raw->callback(raw->context, probe);
}

static void offer_tracepoint(void *context, const struct kernel_probe *tracepoint)
{
	const struct raw_search *raw = context;
	const char *group = table_get(&raw->groups, tracepoint->name, strlen(tracepoint->name));
	struct builtin_probe probe = {"", tracepoint->name, .provider = "rawtp", .module = group ? group : "vmlinux"};

	if (!probe_search_wants(raw->search, &probe))
		return;

	struct program_kind *kind = new_program(raw, "sdt_rawtp", BPF_PROG_TYPE_RAW_TRACEPOINT);

	kind->tracepoint = arena_format(raw->search->arena, "%s/%s", probe.module, probe.name);
	probe.declaration = kernel_declare_parameters(&raw->search->kernel->types, tracepoint);
	offer(raw, &probe, kind);
}

/* Each line is "group:name". */
static void read_groups(struct raw_search *raw)
{
	struct buffer text = {0};

	tracefs_read(&text, "available_events");
	for (char *rest = arena_string(raw->search->arena, buffer_text(&text)), *name; (name = strsep(&rest, "\n"));) {
		char *group = strsep(&name, ":");

		if (name)
			table_put(&raw->groups, name, strlen(name))->value = group;
	}
	buffer_free(&text);
}

static void search_tracepoints(const struct probe_search *search, builtin_probe_callback *callback, void *context)
{
	struct raw_search raw = {search, callback, context, {0}};

	if (!probe_search_names(search, "rawtp"))
		return;
	read_groups(&raw);
	kernel_each_tracepoint(&search->kernel->types, offer_tracepoint, &raw);
	table_free(&raw.groups, NULL);
}

static void offer_function(void *context, const struct kernel_probe *function)
{
	const struct raw_search *raw = context;
	struct kernel_types *types = &raw->search->kernel->types;

	for (int is_return = false; is_return <= true; is_return++) {
		struct builtin_probe probe = {function->name, is_return ? "return" : "entry", .provider = "fbt",
		                              .module = "vmlinux"};

		if (!probe_search_wants(raw->search, &probe))
			continue;

		struct program_kind *kind = new_program(raw, "sdt_fbt", BPF_PROG_TYPE_TRACING);
		const struct probe_declaration *parameters = kernel_declare_parameters(types, function);

		kind->tracepoint = function->name;
		kind->attach_type = is_return ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY;
		kind->attach_btf_id = function->id;
		kind->entry.kernel.copies_words = kind->entry.kernel.is_in_function = true;
		probe.declaration = is_return ? kernel_declare_result(types, function) : parameters;
		if (is_return) {
			kind->entry.kernel.words[0].is_zero = true;
			kind->entry.kernel.words[1] =
				(struct context_word){parameters->parameter_count * sizeof(uint64_t), sizeof(uint64_t), false};
		}
		offer(raw, &probe, kind);
	}
}

static void search_functions(const struct probe_search *search, builtin_probe_callback *callback, void *context)
{
	if (probe_search_names(search, "fbt"))
		kernel_each_function(&search->kernel->types, offer_function,
		                     &(struct raw_search){search, callback, context, {0}});
}

static const char *hint(const struct probe_query *query)
{
	const char *provider = match_query_provider(query);

	if (strcmp(provider, "fbt") == 0)
		return "fbt has the functions that this kernel's BTF describes: none that is inlined or in a module, or takes "
			   "... or a large struct";
	return strcmp(provider, "rawtp") == 0
	           ? "sdttrace -l -P rawtp lists this kernel's tracepoints, but for those of modules"
	           : NULL;
}

static int attach_tracepoint(const struct provider_run *run, const struct builtin_probe *probe, uint64_t cookie,
                             struct error *error)
{
	((struct program_kind *)probe->program)->entry.kernel.site = (uint32_t)cookie;

	int link = engine_attach_tracepoint(run->engine, probe->program, error);

	if (link >= 0)
		vector_push(&run->links->descriptors, link);
	return link < 0 ? link : 0;
}

/* BTF describes many functions that cannot be traced, and only the attempt tells which. */
static int attach_function(const struct provider_run *run, const struct builtin_probe *probe, uint64_t cookie,
                           struct error *error)
{
	struct raw_state *state = run->state;

	((struct program_kind *)probe->program)->entry.kernel.site = (uint32_t)cookie;

	int link = engine_attach_by_btf(run->engine, probe->program, error);

	if (link == -EMFILE || link == -ENOMEM || link == -E2BIG)
		return link;
	if (link < 0) {
		diagnostics_debug(run->diagnostics, "%s", error->text);
		if (!state->refused_count++)
			state->first_refused = probe->function;
		return 0;
	}
	vector_push(&run->links->descriptors, link);
	state->attached_count++;
	return 0;
}

static int report_refusals(const struct provider_run *run, struct error *error)
{
	const struct raw_state *state = run->state;

	if (!state->attached_count)
		return error_set(
			error, ENOTSUP,
			"the kernel will not trace %s: fbt needs fentry (CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS, and on "
			"arm64 Linux 6.4), and a function that is not marked notrace; -x debug shows its answer",
			state->first_refused);
	if (state->refused_count)
		diagnostics_gap(run->diagnostics, (struct gap){.kind = "attach_failed", .remedy = "-x debug names each"},
		                "the kernel will not trace %zu of the fbt probes, such as those of %s", state->refused_count,
		                state->first_refused);
	return 0;
}

const struct provider_descriptor provider_rawtp = {
	.probes = {.name = "rawtp", .search_probes = search_tracepoints, .hint = hint},
	.attach = attach_tracepoint,
};

const struct provider_descriptor provider_fbt = {
	.probes = {.name = "fbt", .search_probes = search_functions},
	.state_size = sizeof(struct raw_state),
	.attach = attach_function,
	.check_attached = report_refusals,
};
