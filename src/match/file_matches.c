/* Puts each request to each site of a file, and applies what the site's provider declares. */
#include "match/file_matches.h"

#include "elf/symbols.h"
#include "match/declared.h"
#include "match/placement.h"
#include "match/pushdown.h"

/* The state of one call. */
struct matching {
	const struct probe_requests *requests;
	const struct probe_ids *ids;
	struct file_matches *result;
	struct table judged; /* remark -> itself if it holds, else NULL */
	struct table found;  /* the findings so far */
	struct placer placer;
};

static const struct provider *provider_of(const struct matching *matching, const struct site *site)
{
	return provider_find(matching->requests->program->providers, site->provider);
}

static void find(struct matching *matching, enum finding_kind kind, const struct probe_request *request, char *text)
{
	char *key = memory_format("%d %zu %s", kind, kind == FINDING_NOTICE ? 0 : request->index, text);
	struct finding finding = {kind, request, NULL};

	if (!table_find(&matching->found, key, strlen(key))) {
		table_put(&matching->found, key, strlen(key));
		finding.text = arena_string(&matching->result->arena, text);
		vector_push(&matching->result->findings, finding);
	}
	free(key);
	free(text);
}

static bool holds(struct matching *matching, const struct remark *remark)
{
	const struct match_subject *subject = &matching->result->subject;
	uintptr_t key = (uintptr_t)remark;

	if (!table_find(&matching->judged, &key, sizeof(key)))
		table_put(&matching->judged, &key, sizeof(key))->value =
			conditions_hold(remark, subject->object, subject->words) ? (void *)remark : NULL;
	return table_get(&matching->judged, &key, sizeof(key)) != NULL;
}

/* Whether the remark is about that probe, or about a gate that is raised for it. */
static bool is_about(const struct remark *remark, const struct provider *provider, const char *probe)
{
	list_each (gate, provider->gates)
		if (probe_patterns_match(gate->probes, probe) && probe_patterns_match(remark->probes, gate->gate))
			return true;
	return probe_patterns_match(remark->probes, probe);
}

static const char *hazard_by(struct matching *matching, const struct provider *provider, const struct site *site)
{
	list_each (remark, provider ? provider->remarks : NULL)
		if (remark->kind == REMARK_HAZARD && is_about(remark, provider, site->name) && holds(matching, remark))
			return remark->text;
	return NULL;
}

/* The hazards of the provider dtrace, which has no sites, hold for every provider's. Those of a function's return are
 * about uretprobes, and so are for placement.c. */
static const char *declared_hazard(struct matching *matching, const struct site *site)
{
	const char *hazard = site->kind == SITE_RETURN ? NULL : hazard_by(matching, provider_of(matching, site), site);

	return hazard ? hazard : hazard_by(matching, provider_find(matching->requests->program->providers, "dtrace"), site);
}

static bool covers(const struct matching *matching, const struct probe_request *request, const struct site *site)
{
	const struct match_subject *subject = &matching->result->subject;
	const struct provider *provider = provider_of(matching, site);

	if (!request_is_open(request))
		return false;
	if (request->description->id) {
		struct probe_name name = match_site_name(subject->object, site, subject->pid);
		const struct named_probe *probe = site->kind == SITE_STATIC ? probe_ids_find(matching->ids, &name) : NULL;

		return probe && probe->id == request->description->id;
	}
	return match_site_or_alias(&request->query, provider, subject->object, site, subject->pid) &&
	       !(subject->is_addition &&
	         match_site_or_alias(&request->query, provider, subject->object, site, MATCH_NO_PID));
}

/* A hazard is enabled only by its exact name, and with -w. */
static bool admits_static(struct matching *matching, const struct probe_request *request,
                          const struct matched_site *matched)
{
	const struct match_subject *subject = &matching->result->subject;
	const struct site *site = &matched->site;
	const char *reason = site->problem ? site->problem : matched->declared_hazard;
	bool is_literal = request_has_literal_name(request);

	if (!site->problem && (!reason || matching->requests->purpose == MATCH_TO_LIST ||
	                       (is_literal && matching->requests->settings->destructive)))
		return true;

	char *text = memory_format("%s:::%s in %s: %s", site->provider, site->name, subject->object->path, reason);
	bool is_refused = is_literal && subject->pid;

	if (site->problem) {
		if (!subject->is_addition)
			find(matching, FINDING_NOTICE, request, memory_format("skipping a site of %s", text));
		free(text);
		return false;
	}
	if (!is_refused)
		find(matching, FINDING_NOTICE, request,
		     memory_format("skipping %s\n  to enable it anyway, name it outright and give -w", text));
	find(matching, is_refused ? FINDING_HAZARD : FINDING_SKIPPED, request, text);
	return false;
}

/* Says `what` of one function if the request names it, and else once for all in the file. */
static void remark_on_function(struct matching *matching, const struct probe_request *request, const struct site *site,
                               const char *verb, const char *what)
{
	const char *module = matching->result->subject.object->name;
	bool names_function = !request->query.has_two_fields && match_is_literal(request->query.function);

	find(matching, FINDING_NOTICE, request,
	     names_function ? memory_format("%s %s:%s:%s: %s", verb, module, site->function, site->name, what)
	                    : memory_format("%s some %s probes in %s: %s", verb, site->name, module, what));
}

static void skip_function(struct matching *matching, const struct probe_request *request, const struct site *site,
                          const char *reason)
{
	remark_on_function(matching, request, site, "skipping", reason);
	find(matching, FINDING_SKIPPED, request,
	     memory_format("%s:%s:%s: %s", matching->result->subject.object->name, site->function, site->name, reason));
}

/* Functions are mostly named by globs, so -w alone takes their hazards. */
static bool admits_function(struct matching *matching, const struct probe_request *request,
                            const struct matched_site *matched)
{
	const struct site *site = &matched->site;

	if (!site->problem && (!matched->declared_hazard || matching->requests->purpose == MATCH_TO_LIST ||
	                       matching->requests->settings->destructive))
		return true;
	skip_function(matching, request, site,
	              site->problem
	                  ? site->problem
	                  : arena_format(&matching->result->arena, "%s; " TAKE_THE_RISK, matched->declared_hazard));
	return false;
}

/* Hints are judged now, since the process may be gone when they are wanted. */
static void apply_remarks(struct matching *matching, const struct probe_request *request, const struct site *site)
{
	const struct provider *provider = provider_of(matching, site);
	pid_t pid = matching->result->subject.pid;

	list_each (remark, provider ? provider->remarks : NULL) {
		if ((remark->kind != REMARK_WARNING && remark->kind != REMARK_HINT) ||
		    !probe_patterns_match(remark->probes, site->name) || !holds(matching, remark))
			continue;
		if (remark->kind == REMARK_HINT)
			find(matching, FINDING_HINT, request, memory_string(remark->text));
		else /* with a precision of 0, pid 0 prints as nothing */
			find(matching, FINDING_NOTICE, request,
			     memory_format("warning: %s%.0d: %s", site->provider, pid, remark->text));
	}
}

static void describe_entity(const struct matching *matching, struct matched_site *matched)
{
	static const uint32_t by_role[] = {
		[ENTITY_ABOUT] = 0,
		[ENTITY_RUNS] = ABI_SITE_ENTITY_RUNS,
		[ENTITY_LEAVES] = ABI_SITE_ENTITY_LEAVES,
		[ENTITY_ENDS] = ABI_SITE_ENTITY_ENDS,
	};
	bool has_entities = matching->requests->program->may_meet_entities && matched->site.kind == SITE_STATIC;
	const struct provider *provider = has_entities ? provider_of(matching, &matched->site) : NULL;
	const struct entity_rule *rule = provider_find_entity_rule(provider, matched->site.name);

	if (!provider || !rule)
		return;
	matched->entity_argument = rule->argument;
	matched->entity_flags = ABI_SITE_ENTITY | by_role[rule->role] | (rule->is_text ? ABI_SITE_ENTITY_TEXT : 0);
	list_each (other, provider->entity_rules)
		if (other->role == ENTITY_ENDS && other->lingers)
			matched->entity_flags |= ABI_SITE_ENTITY_LINGERS;
}

static bool needs_ends_of(const struct entity_needs *needs, const struct provider *provider)
{
	vector_each (known, &needs->ends)
		if (*known == provider)
			return true;
	return false;
}

bool entity_needs_add(struct entity_needs *needs, const struct entity_needs *more)
{
	size_t before = needs->ends.count + needs->leaves;

	vector_each (provider, &more->ends)
		if (!needs_ends_of(needs, *provider))
			vector_push(&needs->ends, *provider);
	needs->leaves |= more->leaves;
	return needs->ends.count + needs->leaves > before;
}

static void note_self(struct matching *matching, const struct probe_request *request,
                      const struct matched_site *matched)
{
	struct entity_needs *needs = &matching->result->needs;
	const struct provider *provider = provider_of(matching, &matched->site);

	if ((matched->site.flags & ABI_SITE_IN_GO) && matching->requests->settings->entities &&
	    !matching->requests->program->may_meet_entities)
		remark_on_function(
			matching, request, &matched->site,
			"warning:", "self-> follows threads, not goroutines, since Go code came after the start; give --children");
	if (!matched->entity_flags)
		needs->leaves = true;
	else if (!needs_ends_of(needs, provider))
		vector_push(&needs->ends, provider);
}

static void check_arguments(struct matching *matching, const struct probe_request *request, const struct site *site)
{
	struct file_matches *result = matching->result;

	for (uint32_t i = 0; i < site->argument_count && !result->refusal; i++) {
		if (!site->arguments[i].problem || !(request->clause->arguments_read >> i & 1))
			continue;
		result->refusal = arena_new(&result->arena, sizeof(*result->refusal));
		source_error(result->refusal, request->description->position, "D_ARGS_UNREADABLE",
		             "this clause reads arg%u, which cannot be read at %s%.0d:%s:%s:%s (%s): %s", i, site->provider,
		             result->subject.pid, result->subject.object->name, site->function, site->name,
		             site->arguments[i].text, site->arguments[i].problem);
	}
}

static void add_gates(struct matching *matching, const struct site *gated)
{
	const struct provider *provider = provider_of(matching, gated);
	struct file_matches *result = matching->result;

	list_each (gate, provider ? provider->gates : NULL) {
		if (!probe_patterns_match(gate->probes, gated->name) ||
		    !conditions_hold(&(struct remark){.conditions = gate->conditions}, result->subject.object,
		                     result->subject.words))
			continue;
		vector_each (site, &result->subject.object->sites) {
			bool is_new = site->semaphore_offset && strcmp(site->provider, gated->provider) == 0 &&
			              match_name(gate->gate, site->name);

			vector_each (known, &result->gates)
				is_new = is_new && *known != site->semaphore_offset;
			if (is_new)
				vector_push(&result->gates, site->semaphore_offset);
		}
	}
}

static struct matched_site describe_site(struct matching *matching, const struct site *site)
{
	struct matched_site matched = {.site = *site, .declared_hazard = declared_hazard(matching, site)};

	describe_entity(matching, &matched);
	return matched;
}

/* Now, or later for the sake of entities. */
static bool may_be_enabled(struct matching *matching, const struct site *site)
{
	vector_each (matched, &matching->result->sites)
		if (matched->site.kind == SITE_STATIC && matched->site.offset == site->offset)
			return true;

	struct matched_site described = describe_site(matching, site);

	return (described.entity_flags & (ABI_SITE_ENTITY_ENDS | ABI_SITE_ENTITY_LEAVES)) && !described.declared_hazard;
}

/* A function can start with a static probe, and the kernel wants one semaphore for all uprobes at an address. */
static void share_semaphore(struct matching *matching, struct site *function)
{
	vector_each (site, &matching->result->subject.object->sites)
		if (site->offset == function->offset && may_be_enabled(matching, site))
			function->semaphore_offset = site->semaphore_offset;
}

static void add_placed_site(struct matching *matching, struct matched_site matched)
{
	matched.site.better_alias = 0;
	if (matched.site.kind == SITE_STATIC)
		add_gates(matching, &matched.site);
	else
		share_semaphore(matching, &matched.site);
	matching->result->has_uretprobes |= matched.site.kind == SITE_URETPROBE;
	vector_push(&matching->result->sites, matched);
}

/* Reading such an argument is a fault. It is no error, since it may be on a path that the function never takes. */
static void warn_of_arguments(struct matching *matching, const struct probe_request *request, const struct site *site)
{
	for (uint32_t i = 0; i < site->argument_count; i++)
		if (site->arguments[i].problem && (request->clause->arguments_read >> i & 1))
			remark_on_function(matching, request, site, "warning:", site->arguments[i].problem);
}

/* A function's probe may take several sites, each with the same requests. */
static void add_site(struct matching *matching, struct matched_site matched)
{
	if (matched.site.kind == SITE_STATIC || matching->requests->purpose == MATCH_TO_LIST) {
		add_placed_site(matching, matched);
		return;
	}

	struct placement placement = placer_place(&matching->placer, &matched.site, &matching->result->arena);

	vector_each (request, &matched.requests.items) {
		if (placement.problem)
			skip_function(matching, *request, &matched.site, placement.problem);
		if (placement.warning)
			remark_on_function(matching, *request, &matched.site, "warning:", placement.warning);
	}
	vector_each (site, &placement.sites) {
		struct matched_site placed = {.site = *site, .declared_hazard = matched.declared_hazard};

		vector_each (request, &matched.requests.items) {
			vector_push(&placed.requests.items, *request);
			if (!placement.warning)
				warn_of_arguments(matching, *request, site);
		}
		add_placed_site(matching, placed);
	}
	vector_free(&placement.sites);
	vector_free(&matched.requests.items);
}

/* The calls that the compiler sends to a copy are missing from the function's own probes. */
static void tell_of_copy(struct matching *matching, const struct probe_request *request, const struct site *site)
{
	struct site original = *site;

	if (site->kind == SITE_STATIC || matching->requests->purpose == MATCH_TO_LIST ||
	    !symbol_is_compiler_copy(site->function))
		return;

	char *name = memory_format("%.*s", (int)strcspn(site->function, "."), site->function);

	original.function = name;
	original.better_alias = 0;

	bool is_missed = !strstr(site->function, ".part.") && covers(matching, request, &original);

	free(name);
	vector_each (other, &matching->requests->items)
		is_missed = is_missed && !covers(matching, other, site);
	if (is_missed)
		skip_function(matching, request, site,
		              "the compiler has made this copy, whose arguments may differ; name it too to see its calls");
}

/* Gives the site no requests if none wants it. */
static struct matched_site put_requests(struct matching *matching, const struct site *site)
{
	struct matched_site matched = {0};

	vector_each (request, &matching->requests->items) {
		if (!covers(matching, request, site)) {
			tell_of_copy(matching, request, site);
			continue;
		}
		if (!matched.site.name)
			matched = describe_site(matching, site);
		if (!(site->kind == SITE_STATIC ? admits_static : admits_function)(matching, request, &matched))
			continue;
		vector_push(&matched.requests.items, request);
		apply_remarks(matching, request, site);
		if (request->clause->uses_self)
			note_self(matching, request, &matched);
		if (matching->requests->purpose == MATCH_TO_ENABLE)
			check_arguments(matching, request, site);
	}
	return matched;
}

static bool are_siblings(const struct site *left, const struct site *right)
{
	return left->offset == right->offset && strcmp(left->provider, right->provider) == 0;
}

/* Sites keep their order, which at one offset is the order in which the kernel gets them. */
static void match_siblings(struct matching *matching, const struct site *sites, size_t count)
{
	struct matched_site *matched = memory_new(count, sizeof(*matched));
	bool is_wanted = false;

	for (size_t i = 0; i < count; i++) {
		matched[i] = put_requests(matching, &sites[i]);
		is_wanted |= matched[i].requests.items.count > 0;
	}
	for (size_t i = 0; i < count && is_wanted; i++) {
		if (matched[i].requests.items.count)
			add_site(matching, matched[i]);
		else if (sites[i].keeps_state && matching->requests->purpose == MATCH_TO_ENABLE)
			add_site(matching, describe_site(matching, &sites[i]));
	}
	free(matched);
}

void match_list_sites(const struct probe_requests *requests, const struct match_subject *subject,
                      struct site_list *list)
{
	for (size_t i = 0; i < requests->sources->count; i++) {
		const struct probe_source *source = requests->sources->items[i];

		if ((!source->name || subject->takes_functions) && requests_want_source(requests, source, subject->object))
			source->list_sites(subject->object, list);
	}
}

static struct matching start_matching(const struct probe_requests *requests, struct match_subject subject)
{
	struct matching matching = {.requests = requests, .result = memory_new(1, sizeof(*matching.result))};

	matching.result->subject = subject;
	matching.placer = placer_new(requests, &matching.result->subject);
	return matching;
}

static struct file_matches *finish_matching(struct matching *matching)
{
	table_free(&matching->judged, NULL);
	table_free(&matching->found, NULL);
	placer_free(&matching->placer);
	matching->result->subject.words = NULL;
	matching->result->subject.neighbours = NULL;
	return matching->result;
}

struct file_matches *match_file(const struct probe_requests *requests, const struct probe_ids *ids,
                                struct match_subject subject)
{
	struct matching matching = start_matching(requests, subject);
	struct site_list list = {0};

	matching.ids = ids;
	match_list_sites(requests, &subject, &list);
	matching.result->arena = list.arena;
	for (size_t first = 0, end = 0; first < list.sites.count; first = end) {
		while (end < list.sites.count && are_siblings(&list.sites.items[first], &list.sites.items[end]))
			end++;
		match_siblings(&matching, &list.sites.items[first], end - first);
	}
	vector_free(&list.sites);
	pushdown_apply(requests, matching.result);
	return finish_matching(&matching);
}

struct file_matches *match_entity_sites(const struct probe_requests *requests, struct match_subject subject,
                                        const struct entity_needs *needs, const struct table *enabled)
{
	struct matching matching = start_matching(requests, subject);
	uint32_t roles = ABI_SITE_ENTITY_ENDS | (needs->leaves ? ABI_SITE_ENTITY_LEAVES : 0);

	vector_each (site, &subject.object->sites) {
		if (!needs_ends_of(needs, provider_of(&matching, site)) ||
		    table_find(enabled, &site->offset, sizeof(site->offset)))
			continue;

		struct matched_site matched = describe_site(&matching, site);

		if ((matched.entity_flags & roles) && !matched.declared_hazard)
			add_site(&matching, matched);
	}
	return finish_matching(&matching);
}

void file_matches_free(struct file_matches *matches)
{
	if (!matches)
		return;
	vector_each (matched, &matches->sites)
		vector_free(&matched->requests.items);
	vector_free(&matches->sites);
	vector_free(&matches->gates);
	vector_free(&matches->key_semaphores);
	vector_free(&matches->findings);
	vector_free(&matches->needs.ends);
	arena_free(&matches->arena);
	free(matches);
}

struct probe_name matched_site_name(const struct file_matches *matches, const struct matched_site *matched)
{
	return match_site_name(matches->subject.object, &matched->site, matches->subject.pid);
}
