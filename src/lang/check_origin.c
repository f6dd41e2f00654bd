/* Probes that are made from the kernel's events. Each origin that the script uses becomes a clause of its own, which
 * runs before the script's and decides whether they do. */
#include "lang/checker.h"

static bool describes(struct checker *checker, const struct description *description, const struct provider *provider,
                      const struct probe_declaration *probe)
{
	return probe->origins && checker->matcher->derived(description, provider->name, probe->name);
}

bool checker_is_derived(struct checker *checker, const struct description *description)
{
	list_each (provider, checker->program->providers)
		list_each (probe, provider->probes)
			if (describes(checker, description, provider, probe))
				return true;
	return false;
}

static bool runs_at(struct checker *checker, const struct clause *clause, const struct provider *provider,
                    const struct probe_declaration *probe)
{
	list_each (description, clause->descriptions)
		if (description->kind == DESCRIPTION_DERIVED && describes(checker, description, provider, probe))
			return true;
	return false;
}

static struct clause *add_clause(struct checker *checker, struct position position)
{
	struct clause **end = &checker->program->clauses;

	while (*end)
		end = &(*end)->next;
	*end = arena_new(checker->arena, sizeof(**end));
	**end = (struct clause){.index = checker->program->clause_count++, .position = position, .has_body = true};
	return *end;
}

static struct syntax *new_syntax(struct checker *checker, struct syntax syntax)
{
	return arena_copy(checker->arena, &syntax, sizeof(syntax));
}

static struct syntax *new_call(struct checker *checker, const char *name, struct syntax *arguments, struct position at)
{
	struct syntax *callee = new_syntax(checker, (struct syntax){.kind = SYNTAX_NAME, .position = at, .text = name});

	return new_syntax(checker,
	                  (struct syntax){.kind = SYNTAX_CALL, .position = at, .left = callee, .arguments = arguments});
}

static struct syntax *new_cast(struct checker *checker, const struct type *type, const struct syntax *value)
{
	return new_syntax(
		checker, (struct syntax){
					 .kind = SYNTAX_CAST, .position = value->position, .type = type, .left = (struct syntax *)value});
}

static const struct binding *bind_words(struct checker *checker, const struct probe_origin *origin)
{
	struct syntax index = {.kind = SYNTAX_INTEGER, .position = origin->position, .type = &type_int};
	const struct binding *bindings = NULL;

	list_each (parameter, origin->parameters) {
		struct syntax *word = new_call(checker, ORIGIN_WORD, new_syntax(checker, index), origin->position);
		struct binding binding = {bindings, parameter, new_cast(checker, parameter->type, word), NULL};

		bindings = arena_copy(checker->arena, &binding, sizeof(binding));
		index.value++;
	}
	return bindings;
}

static struct node *check_acceptance(struct checker *checker, const struct probe_origin *origin)
{
	struct syntax *values = NULL, **end = &values;

	list_each (value, origin->values) {
		*end = new_cast(checker, &type_uint64, value);
		end = &(*end)->next;
	}

	struct node *accept = check_expression(checker, new_call(checker, ORIGIN_ACCEPT, values, origin->position));

	if (!origin->condition)
		return accept;

	struct node *choice = node_wrap(checker, NODE_IF, &type_void, accept);

	choice->condition = check_condition(checker, origin->condition, "D_PRED_SCALAR");
	return choice;
}

static void check_origin(struct checker *checker, struct probe_origin *origin)
{
	if (origin->clause)
		return;

	struct clause *clause = add_clause(checker, origin->position);

	origin->clause = clause;
	checker->clause = NULL;
	checker->bindings = bind_words(checker, origin);
	if (origin->subject)
		clause->predicate =
			check_value(checker, new_call(checker, ORIGIN_SUBJECT, new_cast(checker, &type_uint64, origin->subject),
		                                  origin->position));
	clause->statements =
		origin->is_tracker ? check_value(checker, origin->condition) : check_acceptance(checker, origin);
	checker->bindings = NULL;
}

static struct clause *keeper_clause(struct checker *checker, struct position position)
{
	struct program *program = checker->program;

	if (!program->stack_keeper) {
		struct probe_origin keeper = {.position = position, .kind = ORIGIN_TRACEPOINT, .event = "sched/sched_switch"};

		keeper.clause = add_clause(checker, position);
		program->stack_keeper = arena_copy(checker->arena, &keeper, sizeof(keeper));
	}
	return (struct clause *)program->stack_keeper->clause;
}

/* The thread's variable in which the result of that call is kept. Equal calls share one. */
static struct node *keep(struct checker *checker, const struct node *call)
{
	const char *name = arena_format(checker->arena, "%s(%ld)", call->builtin->name,
	                                call->arguments ? (long)call->arguments->value : 0L);
	bool is_new = !definitions_look_up(&checker->definitions, NAMES_SELF, name);
	struct node *kept = node_new(checker, NODE_VARIABLE, call->position, call->type);

	checker_declare(
		checker,
		&(struct variable){.name = name, .position = call->position, .storage = STORAGE_SELF, .type = call->type});
	kept->variable = definitions_look_up(&checker->definitions, NAMES_SELF, name)->variable;
	kept->on_thread = true;
	if (is_new) {
		struct clause *clause = keeper_clause(checker, call->position);
		struct node *store =
			node_wrap(checker, NODE_ASSIGN, call->type, arena_copy(checker->arena, kept, sizeof(*kept)));

		store->right = arena_copy(checker->arena, call, sizeof(*call));
		store->next = clause->statements;
		clause->statements = store;
	}
	return kept;
}

/* Only the running thread's stack can be walked. That of one which is off CPU is still the one that it left with. */
static void use_kept_stacks(struct checker *checker, struct node *nodes)
{
	list_each (node, nodes) {
		bool is_stack = node->type->kind == TYPE_STACK;

		if (node->kind != NODE_BUILTIN || !(is_stack || node->builtin->flags & BUILTIN_READS_STACK)) {
			use_kept_stacks(checker, node->condition);
			use_kept_stacks(checker, node->left);
			use_kept_stacks(checker, node->right);
			use_kept_stacks(checker, node->arguments);
			continue;
		}

		struct node *call = arena_copy(checker->arena, node, sizeof(*node));

		call->next = NULL;
		call->next = keep(checker, call);
		node->builtin = checker->find_builtin(is_stack ? ORIGIN_BY_SUBJECT "stack" : ORIGIN_BY_SUBJECT "number");
		node->arguments = call;
	}
}

/* Returns whether the clause can run at a probe that has a subject. */
static bool check_origins_of(struct checker *checker, const struct clause *clause)
{
	bool has_subject = false;

	list_each (provider, checker->program->providers) {
		list_each (probe, provider->probes) {
			if (!probe->origins || !runs_at(checker, clause, provider, probe))
				continue;
			list_each (origin, probe->origins)
				check_origin(checker, origin);
			list_each (tracker, probe_has_subject(probe) ? provider->trackers : NULL)
				check_origin(checker, tracker);
			has_subject |= probe_has_subject(probe);
		}
	}
	return has_subject;
}

void check_origins(struct checker *checker)
{
	for (struct clause *clause = checker->program->clauses; clause && clause->descriptions; clause = clause->next) {
		if (!check_origins_of(checker, clause))
			continue;
		use_kept_stacks(checker, clause->predicate);
		use_kept_stacks(checker, clause->statements);
	}
}
