/* Aggregations, and the parameters of their histograms. */
#include <inttypes.h>

#include "lang/checker.h"

enum {
	MAX_LEVELS = UINT16_MAX
};

/* A constant parameter of lquantize() or llquantize(): its range, and the error tags for an argument that is not
 * constant, is out of range, or differs from an earlier statement's. */
struct bound {
	const char *name;
	int64_t least, most;
	const char *type_tag, *value_tag, *match_tag;
};

static const struct bound linear_bounds[] = {
	{"lower bound", INT32_MIN, INT32_MAX, "D_LQUANT_BASETYPE", "D_LQUANT_BASEVAL", "D_LQUANT_MATCHBASE"},
	{"upper bound", INT32_MIN, INT32_MAX, "D_LQUANT_LIMTYPE", "D_LQUANT_LIMVAL", "D_LQUANT_MATCHLIM"},
	{"step", 1, UINT16_MAX, "D_LQUANT_STEPTYPE", "D_LQUANT_STEPVAL", "D_LQUANT_MATCHSTEP"},
};

static const struct bound log_linear_bounds[] = {
	{"factor", 2, UINT16_MAX, "D_LLQUANT_FACTORTYPE", "D_LLQUANT_FACTORVAL", "D_LLQUANT_MATCHFACTOR"},
	{"low magnitude", 0, UINT16_MAX, "D_LLQUANT_LMAGTYPE", "D_LLQUANT_LMAGVAL", "D_LLQUANT_MATCHLMAG"},
	{"high magnitude", 0, UINT16_MAX, "D_LLQUANT_HMAGTYPE", "D_LLQUANT_HMAGVAL", "D_LLQUANT_MATCHHMAG"},
	{"number of steps", 1, UINT16_MAX, "D_LLQUANT_STEPTYPE", "D_LLQUANT_STEPVAL", "D_LLQUANT_MATCHSTEPS"},
};

bool syntax_is_aggregation(const struct syntax *syntax)
{
	while (syntax->kind == SYNTAX_INDEX)
		syntax = syntax->left;
	return syntax->kind == SYNTAX_AGGREGATION;
}

static struct aggregation *find_or_add(struct checker *checker, const char *name)
{
	const struct definition *definition = definitions_look_up(&checker->definitions, NAMES_AGGREGATION, name);

	if (definition)
		return definition->aggregation;
	struct aggregation *aggregation = arena_new(checker->arena, sizeof(*aggregation));

	aggregation->name = definitions_full_name(&checker->definitions, name);
	aggregation->index = checker->program->aggregation_count++;
	*checker->aggregations_end = aggregation;
	checker->aggregations_end = &aggregation->next;
	definitions_add(&checker->definitions, NAMES_AGGREGATION, name, (struct definition){.aggregation = aggregation});
	return aggregation;
}

/* @name or @name[keys]. As in DTrace, an action takes the whole aggregation even if it is given keys. */
struct node *check_aggregation(struct checker *checker, const struct syntax *syntax)
{
	if (syntax->left && syntax->left->kind == SYNTAX_INDEX)
		FAIL(checker, syntax->position, "D_AGG_MDIM", "an aggregation has one list of keys, as in @a[x, y]");
	struct node *node = node_new(checker, NODE_AGGREGATION, syntax->position, &type_void);

	if (checker->is_in_note)
		FAIL(checker, syntax->position, "D_SYNTAX", "a binary cannot declare aggregations");
	node->aggregation = find_or_add(checker, (syntax->left ? syntax->left : syntax)->text);
	node->arguments = check_keys(checker, syntax->arguments, true);
	return node;
}

static const struct builtin *find_aggregator(struct checker *checker, const struct syntax *call)
{
	bool is_call =
		call->kind == SYNTAX_CALL && call->left->kind == SYNTAX_NAME && call->left->storage == STORAGE_GLOBAL;
	const struct builtin *builtin = is_call ? checker->find_builtin(call->left->text) : NULL;

	if (builtin && builtin->kind == BUILTIN_AGGREGATOR)
		return builtin;
	/* Check the expression first, so that an undefined name or a bad call gets its own error and not the one below. */
	if (!is_call || builtin)
		check_expression(checker, call);
	FAIL(checker, call->position, is_call && !builtin ? "D_FUNC_UNDEF" : "D_AGG_FUNC",
	     "an aggregation takes one of count(), sum(), avg(), min(), max(), stddev(), quantize(), lquantize() and "
	     "llquantize()");
}

struct node *check_aggregate(struct checker *checker, const struct syntax *syntax)
{
	const struct syntax *call = syntax->right;
	const struct builtin *function = find_aggregator(checker, call);
	struct node *node = check_aggregation(checker, syntax->left);
	struct aggregation *aggregation = node->aggregation;

	node->kind = NODE_AGGREGATE;
	if (!aggregation->function) {
		aggregation->function = function;
		aggregation->key_types = checker_key_types(checker, node->arguments);
		aggregation->key_count = node_count(node->arguments);
	}
	if (aggregation->function != function)
		FAIL(checker, call->position, "D_AGG_REDEF", "@%s already uses %s(), and cannot use %s() too",
		     aggregation->name, aggregation->function->name, function->name);
	checker_match_keys(checker, node, arena_format(checker->arena, "@%s", aggregation->name), aggregation->key_types,
	                   aggregation->key_count);
	node->left = check_builtin(checker, function, call->position, call->arguments, aggregation);
	return node;
}

/* Removes the call's second argument, a histogram parameter, and returns its value. It must equal `earlier`, the value
 * that an earlier statement gave for the same aggregation, if there was one. */
static int64_t take_bound(struct checker *checker, struct node *call, const struct bound *bound, int64_t earlier)
{
	const struct node *argument = call->arguments->next;
	const char *name = call->builtin->name;
	/* Only the step of lquantize() can be left out. */
	int64_t value = argument ? argument->value : 1;

	if (argument) {
		bool is_constant = argument->kind == NODE_INTEGER && argument->type->kind == TYPE_INTEGER;

		if (argument->type->kind != TYPE_INTEGER && bound != &linear_bounds[2])
			FAIL(checker, argument->position, "D_PROTO_ARG", "the %s of %s() must be an integer, not %s", bound->name,
			     name, argument->type->name);
		if (!is_constant || value < bound->least || value > bound->most)
			FAIL(checker, argument->position, is_constant ? bound->value_tag : bound->type_tag,
			     "the %s of %s() must be a constant from %" PRId64 " to %" PRId64, bound->name, name, bound->least,
			     bound->most);
		call->arguments->next = argument->next;
	}
	if (call->aggregation->buckets.kind != BUCKETS_NONE && value != earlier)
		FAIL(checker, call->position, bound->match_tag,
		     "the %s of %s() is %" PRId64 " here, but was %" PRId64 " for @%s", bound->name, name, value, earlier,
		     call->aggregation->name);
	return value;
}

static void finish_histogram(struct checker *checker, struct node *call, struct buckets buckets)
{
	for (struct node **link = &call->arguments; *link; link = &(*link)->next) {
		struct node *argument = *link, *next = argument->next;

		if (!type_is_scalar(argument->type))
			FAIL(checker, argument->position, link == &call->arguments ? "D_AGG_SCALAR" : "D_PROTO_ARG",
			     "%s() needs an integer, not %s", call->builtin->name, argument->type->name);
		checker_require_value(checker, argument, "D_AGG_SCALAR");
		argument->next = NULL;
		*link = node_convert(checker, argument, &type_int64);
		(*link)->next = next;
	}
	call->aggregation->buckets = buckets;
}

void check_quantize(struct checker *checker, struct node *call)
{
	check_argument_count(checker, call, 1, 2);
	finish_histogram(checker, call, (struct buckets){.kind = BUCKETS_POWERS});
}

void check_lquantize(struct checker *checker, struct node *call)
{
	struct buckets buckets = call->aggregation->buckets;

	check_argument_count(checker, call, 3, 5);
	buckets.kind = BUCKETS_LINEAR;
	buckets.low = take_bound(checker, call, &linear_bounds[0], buckets.low);
	buckets.high = take_bound(checker, call, &linear_bounds[1], buckets.high);
	buckets.step = take_bound(checker, call, &linear_bounds[2], buckets.step);
	int64_t levels = (buckets.high - buckets.low) / buckets.step;

	if (buckets.low >= buckets.high)
		FAIL(checker, call->position, "D_LQUANT_MISMATCH",
		     "the lower bound of lquantize() must be below its upper bound");
	if (levels == 0)
		FAIL(checker, call->position, "D_LQUANT_STEPLARGE", "the step of lquantize() is larger than its range");
	if (levels > MAX_LEVELS)
		FAIL(checker, call->position, "D_LQUANT_STEPSMALL",
		     "lquantize() can have at most %d levels; take a larger step", MAX_LEVELS);
	finish_histogram(checker, call, buckets);
}

/* Returns 0 if the result does not fit. */
static int64_t power(int64_t factor, int64_t exponent)
{
	int64_t result = 1;

	for (; exponent > 0; exponent--)
		if (__builtin_mul_overflow(result, factor, &result))
			return 0;
	return result;
}

void check_llquantize(struct checker *checker, struct node *call)
{
	struct buckets buckets = call->aggregation->buckets;

	check_argument_count(checker, call, 5, 6);
	buckets.kind = BUCKETS_LOG_LINEAR;
	buckets.factor = take_bound(checker, call, &log_linear_bounds[0], buckets.factor);
	buckets.low = take_bound(checker, call, &log_linear_bounds[1], buckets.low);
	buckets.high = take_bound(checker, call, &log_linear_bounds[2], buckets.high);
	buckets.step = take_bound(checker, call, &log_linear_bounds[3], buckets.step);
	if (buckets.high < buckets.low)
		FAIL(checker, call->position, "D_LLQUANT_HMAGVAL", "the high magnitude of llquantize() is below its low one");
	if (power(buckets.factor, buckets.high + 1) == 0)
		FAIL(checker, call->position, "D_LLQUANT_HMAGVAL",
		     "the last bucket of llquantize() lies beyond 64 bits; take a lower magnitude");
	if (buckets.factor % buckets.step != 0 && buckets.step % buckets.factor != 0)
		FAIL(checker, call->position, "D_LLQUANT_STEPVAL",
		     "of the factor and the number of steps of llquantize(), one must divide the other");
	int64_t first_range = power(buckets.factor, buckets.low ? buckets.low + 1 : 2);

	if (first_range % buckets.step != 0)
		FAIL(checker, call->position, "D_LLQUANT_STEPVAL", "the number of steps of llquantize() must divide %" PRId64,
		     first_range);
	finish_histogram(checker, call, buckets);
}
