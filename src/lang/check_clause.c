/* Statements, and the rules that hold for a clause as a whole. */
#include "lang/checker.h"

/* What a statement does to the clause's record. */
enum effect {
	EFFECT_RECORDS = 1,
	EFFECT_AGGREGATES = 2,
	EFFECT_SPECULATES = 4,
	EFFECT_COMMITS = 8,
	EFFECT_EXITS = 16,
	EFFECT_DESTROYS = 32,
};

static const struct {
	unsigned later, earlier;
	const char *tag, *text;
} order_rules[] = {
	{EFFECT_SPECULATES, EFFECT_SPECULATES, "D_SPEC_SPEC", "speculate() cannot follow speculate()"},
	{EFFECT_SPECULATES, EFFECT_COMMITS, "D_SPEC_COMM", "speculate() cannot follow commit()"},
	{EFFECT_SPECULATES, EFFECT_RECORDS | EFFECT_AGGREGATES, "D_SPEC_DREC",
     "speculate() cannot follow recording or aggregating"},
	{EFFECT_AGGREGATES, EFFECT_SPECULATES, "D_AGG_SPEC", "aggregating cannot follow speculate()"},
	{EFFECT_EXITS, EFFECT_SPECULATES, "D_EXIT_SPEC", "exit() cannot follow speculate()"},
	{EFFECT_DESTROYS, EFFECT_SPECULATES, "D_ACT_SPEC", "a destructive action cannot follow speculate()"},
	{EFFECT_COMMITS, EFFECT_RECORDS | EFFECT_AGGREGATES, "D_COMM_DREC",
     "commit() cannot follow recording or aggregating"},
	{EFFECT_AGGREGATES, EFFECT_COMMITS, "D_AGG_COMM", "aggregating cannot follow commit()"},
	{EFFECT_RECORDS, EFFECT_COMMITS, "D_DREC_COMM", "recording cannot follow commit()"},
};

/* The error tag for an action on @a[keys] when no statement assigns @a. */
static const struct {
	const char *action, *tag;
} undefined_aggregation_tags[] = {
	{"printa", "D_PRINTA_AGGBAD"},
	{"trunc", "D_TRUNC_AGGBAD"},
	{"clear", "D_CLEAR_AGGBAD"},
	{NULL, "D_NORMALIZE_AGGBAD"},
};

static struct node *check_statements(struct checker *checker, const struct syntax *statements);

/* Before D had `if`, scripts wrote `CONSTANT ? printf(...) : 1;`. Returns the operand that the constant selects, which
 * is then checked as a statement. */
static const struct syntax *choose_statement(struct checker *checker, const struct syntax *syntax)
{
	int64_t value;

	while (syntax->kind == SYNTAX_CONDITIONAL && checker_evaluate(checker, syntax->condition, &value))
		syntax = value ? syntax->left : syntax->right;
	return syntax;
}

static struct node *check_statement(struct checker *checker, const struct syntax *syntax)
{
	struct node *node;

	syntax = choose_statement(checker, syntax);
	if (syntax->kind == SYNTAX_IF) {
		node = node_new(checker, NODE_IF, syntax->position, &type_void);
		node->condition = check_condition(checker, syntax->condition, "D_PRED_SCALAR");
		node->left = check_statements(checker, syntax->left);
		node->right = check_statements(checker, syntax->right);
		return node;
	}
	if (syntax->kind == SYNTAX_ASSIGN && syntax->operation == OP_NONE && syntax_is_aggregation(syntax->left))
		return check_aggregate(checker, syntax);
	node = check_expression(checker, syntax);
	if (node->kind == NODE_AGGREGATION)
		FAIL(checker, syntax->position, node->aggregation->function || node->arguments ? "D_AGG_NULL" : "D_IDENT_UNDEF",
		     "this aggregation needs a function, as in @a = count()");
	if (node_is_dynamic(node))
		checker_require_value(checker, node, "D_CG_DYN");
	return node;
}

static struct node *check_statements(struct checker *checker, const struct syntax *statements)
{
	struct node *list = NULL, **end = &list;

	list_each (statement, statements) {
		*end = check_statement(checker, statement);
		end = &(*end)->next;
	}
	return list;
}

/* Returns false if the body names a variable that is not known yet. */
static bool try_body(struct checker *checker, const struct clause_syntax *syntax)
{
	struct failure *failure = checker->failure;
	jmp_buf *outer = failure->escape;
	jmp_buf escape;

	failure->escape = &escape;
	if (setjmp(escape) == 0) {
		syntax->clause->statements = check_statements(checker, syntax->statements);
		failure->escape = outer;
		return true;
	}
	failure->escape = outer;
	if (strcmp(failure->error->tag, "D_IDENT_UNDEF") != 0 && strcmp(failure->error->tag, "D_VAR_UNDEF") != 0)
		longjmp(*outer, 1);
	checker->depth = 0;
	checker->bindings = NULL;
	checker->selected_member = NULL;
	return false;
}

/* A predicate may use a variable that its body introduces, and the reverse. So try the body first, and if it names an
 * unknown variable, check it again after the predicate. If both could introduce a variable, the body sets its type. */
static void check_clause(struct checker *checker, const struct clause_syntax *syntax)
{
	checker->clause = syntax->clause;
	bool is_body_checked = syntax->predicate && try_body(checker, syntax);

	if (syntax->predicate)
		syntax->clause->predicate = check_condition(checker, syntax->predicate, "D_PRED_SCALAR");
	if (!is_body_checked)
		syntax->clause->statements = check_statements(checker, syntax->statements);
}

static unsigned find_effects(const struct node *node)
{
	if (node->kind != NODE_BUILTIN)
		return node->kind == NODE_AGGREGATE ? EFFECT_AGGREGATES : 0;
	unsigned flags = node->builtin->flags;

	if (flags & BUILTIN_SPECULATES)
		return EFFECT_SPECULATES;
	if (flags & BUILTIN_COMMITS)
		return EFFECT_COMMITS;
	/* discard() sends a record, but with no data in it, so the rules of order do not apply to it. */
	bool records = flags & (BUILTIN_RECORDS | BUILTIN_EXITS) && strcmp(node->builtin->name, "discard") != 0;

	return (records ? EFFECT_RECORDS : 0U) | (flags & BUILTIN_EXITS ? EFFECT_EXITS : 0U) |
	       (flags & BUILTIN_DESTRUCTIVE ? EFFECT_DESTROYS : 0U);
}

/* Enforces order_rules. `earlier` and the result are sets of enum effect: what may have run before these statements,
 * and after them. */
static unsigned check_order(struct checker *checker, const struct node *statements, unsigned earlier)
{
	list_each (statement, statements) {
		unsigned effects = find_effects(statement);

		if (statement->kind == NODE_IF)
			earlier = check_order(checker, statement->left, earlier) | check_order(checker, statement->right, earlier);
		for (size_t i = 0; i < ARRAY_SIZE(order_rules); i++)
			if (effects & order_rules[i].later && earlier & order_rules[i].earlier)
				FAIL(checker, statement->position, order_rules[i].tag, "%s in one clause", order_rules[i].text);
		earlier |= effects;
	}
	return earlier;
}

static void finish_call(struct checker *checker, const struct node *call)
{
	const char *name = call->builtin->name;
	size_t row = 0;

	if (call->builtin->flags & BUILTIN_DESTRUCTIVE && !checker->settings->destructive)
		FAIL(checker, call->position, "D_DESTRUCTIVE", "%s() is a destructive action; allow those with -w", name);
	while (undefined_aggregation_tags[row].action && strcmp(undefined_aggregation_tags[row].action, name) != 0)
		row++;
	list_each (argument, call->arguments)
		if (argument->kind == NODE_AGGREGATION && !argument->aggregation->function)
			FAIL(checker, argument->position,
			     argument->arguments ? undefined_aggregation_tags[row].tag : "D_IDENT_UNDEF",
			     "nothing is ever assigned to @%s", argument->aggregation->name);
	if (call->builtin->check == check_printa)
		check_printa_keys(checker, call);
}

/* Visits only what is left after folding and translating, so a probe's argument counts only if it is really read. */
static void finish_nodes(struct checker *checker, struct clause *clause, struct node *nodes)
{
	list_each (node, nodes) {
		if (node->kind == NODE_STRING && strnlen(node->text, checker->string->size + 1) > checker->string->size)
			node->text = arena_copy(checker->arena, node->text, checker->string->size);
		if (node->kind == NODE_ARGUMENT)
			clause->arguments_read |= (uint16_t)(1U << node->value);
		if (node->kind == NODE_VARIABLE)
			clause->uses_self |= node->variable->storage == STORAGE_SELF && !node->on_thread;
		if (node->kind == NODE_BUILTIN) {
			clause->uses_self |= (node->builtin->flags & BUILTIN_USES_SELF) != 0;
			finish_call(checker, node);
		}
		finish_nodes(checker, clause, node->condition);
		finish_nodes(checker, clause, node->left);
		finish_nodes(checker, clause, node->right);
		finish_nodes(checker, clause, node->arguments);
	}
}

void check_clauses(struct checker *checker, const struct clause_syntax *clauses)
{
	struct clause **end = &checker->program->clauses;

	checker->definitions.scope = SCOPE_SCRIPT;
	list_each (syntax, clauses) {
		checker->definitions.prefix = syntax->prefix;
		check_clause(checker, syntax);
		check_order(checker, syntax->clause->statements, 0);
		*end = syntax->clause;
		end = &syntax->clause->next;
	}
	checker->definitions.prefix = NULL;
	check_origins(checker);
	list_each (clause, checker->program->clauses) {
		finish_nodes(checker, clause, clause->predicate);
		finish_nodes(checker, clause, clause->statements);
	}
	checker->program->may_meet_entities = checker_may_meet_entities(checker);
}
