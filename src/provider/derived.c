/* The probes that a `provider` declaration makes from events of the kernel, as scripts/libraries does for proc, sched,
 * io and the others. Each origin has a program of its own, which starts with the origin's clause. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "abi/machine.h"
#include "lang/syntax.h"
#include "process/tracefs.h"
#include "provider/provider.h"
#include "provider/sampler.h"
#include "provider/syscall_names.h"

/* A search makes it, and attaching completes it. */
struct origin_program {
	struct program_kind kind;
	const struct probe_origin *origin;
};

struct thread_walk {
	int link;
	bool is_at_end, is_done;
};

struct derived_state {
	VECTOR(struct sampler *) samplers;
	VECTOR(struct thread_walk) walks;
};

struct derived_search {
	const struct probe_search *search;
	struct table programs; /* by the origin's address: several probes share a tracker */
};

static struct context_word word_at(size_t index)
{
	return (struct context_word){(uint16_t)(index * sizeof(uint64_t)), sizeof(uint64_t), false};
}

static bool is_at_end(const struct probe_origin *origin)
{
	return strcmp(origin->event, "end") == 0;
}

static void describe_event(struct program_kind *kind, const struct probe_origin *origin)
{
	bool is_return = origin->kind == ORIGIN_CALL_RETURN;
	struct kernel_entry *kernel = &kind->entry.kernel;
	size_t count = 0;

	switch (origin->kind) {
	case ORIGIN_TRACEPOINT:
		kind->tracepoint = origin->event;
		list_each (parameter, origin->parameters) {
			kernel->words[count] = word_at(count);
			count++;
		}
		break;
	case ORIGIN_CALL_ENTRY:
	case ORIGIN_CALL_RETURN: /* see syscall.c for the contexts */
		kind->tracepoint = is_return ? "raw_syscalls/sys_exit" : "raw_syscalls/sys_enter";
		kind->classic_offset = is_return ? 16 : 8;
		kind->entry.begin = is_return ? "firing_begin_call_return" : "firing_begin_call_entry";
		kind->entry.begin_offsets[0] = 8;
		kind->entry.begin_count = 1;
		break;
	case ORIGIN_FAULT: /* struct bpf_perf_event_data: the registers, the period, the address */
		kind->type = BPF_PROG_TYPE_PERF_EVENT;
		kernel->words[0] = word_at(ABI_CONTEXT_REGISTERS + 1);
		break;
	case ORIGIN_THREADS: /* struct bpf_iter__task */
		kind->type = BPF_PROG_TYPE_TRACING;
		kind->attach_type = BPF_TRACE_ITER;
		kind->tracepoint = "task iterator";
		kernel->words[0] = word_at(1);
		kernel->copies_words = true;
		if (is_at_end(origin))
			kind->entry.begin = "firing_begin_direct";
		kernel->detail = true;
		break;
	}
}

static const struct program_kind *program_of(struct derived_search *derived, const struct probe_origin *origin)
{
	uintptr_t key = (uintptr_t)origin;
	struct table_entry *entry = table_put(&derived->programs, &key, sizeof(key));
	struct origin_program program = {
		.kind = {.name = "sdt_derived",
	             .type = BPF_PROG_TYPE_RAW_TRACEPOINT,
	             .entry = {origin->subject || origin->is_tracker ? "firing_begin_anywhere" : "firing_begin",
	                       .kernel.origin = origin->clause},
	             .has_subject = true,
	             .runs_in_targets = true,
	             .runs_no_clauses = origin->is_tracker || origin == derived->search->program->stack_keeper},
		.origin = origin,
	};

	if (!entry->value) {
		describe_event(&program.kind, origin);
		entry->value = arena_copy(derived->search->arena, &program, sizeof(program));
	}
	return entry->value;
}

/* Trackers come first, so that they have seen an event before a probe on the same one fires. */
static const struct program_kind *const *list_programs(struct derived_search *derived, const struct provider *provider,
                                                       const struct probe_declaration *probe)
{
	const struct probe_origin *keeper = derived->search->program->stack_keeper;
	VECTOR(const struct program_kind *) kinds = {0};

	list_each (tracker, probe_has_subject(probe) ? provider->trackers : NULL)
		vector_push(&kinds, program_of(derived, tracker));
	if (keeper && probe_has_subject(probe))
		vector_push(&kinds, program_of(derived, keeper));
	list_each (origin, probe->origins)
		vector_push(&kinds, program_of(derived, origin));
	vector_push(&kinds, NULL);

	const struct program_kind *const *list =
		arena_copy(derived->search->arena, kinds.items, kinds.count * sizeof(void *));

	vector_free(&kinds);
	return list;
}

/* Probes on one event fire in the order of their attaching, and so in that of their declarations. */
static void search_probes(const struct probe_search *search, builtin_probe_callback *callback, void *context)
{
	struct derived_search derived = {search, {0}};

	list_each (provider, search->program->providers) {
		list_each (declaration, provider->probes) {
			struct builtin_probe probe = {"", declaration->name, .provider = provider->name, .module = "vmlinux",
			                              .declaration = declaration};

			if (!declaration->origins || !declaration->origins->clause || !probe_search_wants(search, &probe))
				continue;
			for (; probe.argument_count < declaration->parameter_count; probe.argument_count++)
				probe.arguments[probe.argument_count] = probe.argument_count;
			probe.program = program_of(&derived, declaration->origins);
			probe.more_programs = list_programs(&derived, provider, declaration);
			callback(context, &probe);
		}
	}
	table_free(&derived.programs, NULL);
}

static bool find_field(struct buffer *format, const char *name, struct context_word *word)
{
	struct tracefs_field field;

	for (const char *rest = buffer_text(format); tracefs_next_field(&rest, &field);) {
		if (strcmp(field.name, name) == 0 && field.size <= sizeof(uint64_t)) {
			*word = (struct context_word){(uint16_t)field.offset, (uint8_t)field.size, false};
			return true;
		}
	}
	return false;
}

/* A classic tracepoint has a record in place of the arguments. It will do if that has a field for each named one. */
static void allow_classic(struct origin_program *program)
{
	struct context_word *word = program->kind.classic_words;
	struct buffer format = {0};
	bool has_all = (program->origin->is_tracker || !program->kind.runs_no_clauses) &&
	               tracefs_read(&format, "events/%s/format", program->origin->event) == 0;

	list_each (parameter, program->origin->parameters) {
		has_all = has_all && (!parameter->name || find_field(&format, parameter->name, word));
		word++;
	}
	program->kind.classic_offset = has_all;
	buffer_free(&format);
}

/* Calls that this machine does not have are left out. */
static int share_calls(struct engine *engine, struct origin_program *program, struct error *error)
{
	bool calls[2][ABI_SYSCALL_COUNT] = {0}, has_any = false;
	char *names = memory_string(program->origin->event);

	for (char *rest = names, *name; (name = strsep(&rest, " "));) {
		for (enum syscall_abi abi = SYSCALL_ABI_NATIVE; abi <= SYSCALL_ABI_COMPAT; abi++) {
			int number = syscall_number(abi, name);

			if (number >= 0)
				has_any = calls[abi][number] = true;
		}
	}
	free(names);
	if (!has_any)
		return source_error(error, program->origin->position, "D_PROV_ORIGIN", "there is no system call %s",
		                    program->origin->event);
	program->kind.entry.kernel.detail = engine_share(engine, calls, sizeof(calls));
	return program->kind.entry.kernel.detail ? 0
	                                         : error_set(error, ENOSPC, "too many probes are made from system calls");
}

static int attach_faults(const struct provider_run *run, const struct origin_program *program, const char *name,
                         struct error *error)
{
	const char *event = program->origin->event;
	struct sampler_request request = {name, 1, engine_program(run->engine, &program->kind, error),
	                                  .event = strcmp(event, "major") == 0   ? PERF_COUNT_SW_PAGE_FAULTS_MAJ
	                                           : strcmp(event, "minor") == 0 ? PERF_COUNT_SW_PAGE_FAULTS_MIN
	                                                                         : PERF_COUNT_SW_PAGE_FAULTS};
	struct sampler *sampler = request.program < 0 ? NULL : sampler_new(&request, error);

	if (!sampler)
		return -error->code;
	vector_push(&((struct derived_state *)run->state)->samplers, sampler);
	return 0;
}

static int attach_threads(const struct provider_run *run, struct origin_program *program, struct error *error)
{
	int iterator = libbpf_find_vmlinux_btf_id("task", BPF_TRACE_ITER);

	if (iterator < 0)
		return error_set(error, ENOTSUP, "this kernel has no BPF iterator over tasks");
	program->kind.attach_btf_id = (uint32_t)iterator;

	int link = engine_attach_by_btf(run->engine, &program->kind, error);

	if (link >= 0)
		vector_push(&((struct derived_state *)run->state)->walks,
		            (struct thread_walk){link, is_at_end(program->origin), false});
	return link;
}

static int attach_origin(const struct provider_run *run, struct origin_program *program, const char *name,
                         struct error *error)
{
	enum origin_kind kind = program->origin->kind;

	if (kind == ORIGIN_FAULT)
		return attach_faults(run, program, name, error);
	if (kind == ORIGIN_TRACEPOINT && engine_wants_classic_tracepoints(run->engine))
		allow_classic(program);
	if ((kind == ORIGIN_CALL_ENTRY || kind == ORIGIN_CALL_RETURN) && share_calls(run->engine, program, error) < 0)
		return -error->code;

	int link = kind == ORIGIN_THREADS ? attach_threads(run, program, error)
	                                  : engine_attach_tracepoint(run->engine, &program->kind, error);

	if (link >= 0)
		vector_push(&run->links->descriptors, link);
	return link;
}

static int attach(const struct provider_run *run, const struct builtin_probe *probe, uint64_t cookie,
                  struct error *error)
{
	for (const struct program_kind *const *kind = probe->more_programs; *kind; kind++) {
		struct origin_program *program = (struct origin_program *)*kind;

		if (program->kind.entry.kernel.site)
			continue;
		program->kind.entry.kernel.site = (uint32_t)cookie;
		if (attach_origin(run, program, probe->name, error) < 0)
			return error_append(error, "\n  %s:::%s needs it", probe->provider, probe->name);
	}
	return 0;
}

/* Reading an iterator runs its program. Ours writes nothing, so the kernel may stop after a while with EAGAIN. */
static int walk_threads(const struct provider_run *run, bool is_end, struct error *error)
{
	vector_each (walk, &((struct derived_state *)run->state)->walks) {
		if (walk->is_done || walk->is_at_end != is_end)
			continue;

		int iterator = bpf_iter_create(walk->link);
		ssize_t size = -1;
		char nothing;

		while (iterator >= 0 && (size = read(iterator, &nothing, 1)) < 0 && (errno == EAGAIN || errno == EINTR))
			continue;
		walk->is_done = true;

		int result = size < 0 ? error_from_errno(error, "cannot list the kernel's threads") : 0;

		if (iterator >= 0)
			close(iterator);
		if (result < 0)
			return result;
	}
	return 0;
}

static int walk_at_start(const struct provider_run *run, uint64_t now, uint64_t *next, struct error *error)
{
	(void)now;
	(void)next;
	return walk_threads(run, false, error);
}

static int walk_at_end(const struct provider_run *run, struct error *error)
{
	return walk_threads(run, true, error);
}

static void report_gaps(const struct provider_run *run)
{
	vector_each (sampler, &((const struct derived_state *)run->state)->samplers)
		sampler_check(*sampler, run->diagnostics);
}

static void detach(const struct provider_run *run)
{
	struct derived_state *state = run->state;

	vector_each (sampler, &state->samplers)
		sampler_free(*sampler, run->links);
	vector_free(&state->samplers);
	vector_free(&state->walks);
}

const struct provider_descriptor provider_derived = {
	.probes = {.search_probes = search_probes},
	.state_size = sizeof(struct derived_state),
	.attach = attach,
	.poll = walk_at_start,
	.end = walk_at_end,
	.report_gaps = report_gaps,
	.detach = detach,
};
