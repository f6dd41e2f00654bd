/* Aggregating functions. */
#include "codegen/builtin.h"

static const enum abi_update updates[] = {
	[AGGREGATOR_COUNT] = ABI_UPDATE_ADD,     [AGGREGATOR_SUM] = ABI_UPDATE_ADD,
	[AGGREGATOR_AVG] = ABI_UPDATE_MOMENTS,   [AGGREGATOR_MIN] = ABI_UPDATE_MIN,
	[AGGREGATOR_MAX] = ABI_UPDATE_MAX,       [AGGREGATOR_STDDEV] = ABI_UPDATE_MOMENTS,
	[AGGREGATOR_HISTOGRAM] = ABI_UPDATE_ADD,
};

/* Turns the value in R0 into its bucket's number. */
static void emit_bucket(struct generator *generator, const struct buckets *buckets)
{
	code_move(generator->code, R1, R0);
	if (buckets->kind == BUCKETS_POWERS) {
		code_call(generator->code, "bucket_of_power");
		return;
	}

	size_t count = buckets_count(buckets);
	int64_t *table = memory_new(count, sizeof(*table));

	for (size_t i = 0; i < count; i++)
		table[i] = buckets_lowest(buckets, i);
	generator_constant(generator, R2, table, count * sizeof(*table));
	free(table);
	code_set(generator->code, R3, (int64_t)count);
	code_call(generator->code, "bucket_in_table");
}

static void emit_update(struct generator *generator, const struct node *node)
{
	struct code *code = generator->code;
	const struct aggregation *aggregation = node->aggregation;
	enum aggregator aggregator = (enum aggregator)descriptor_of(node->left->builtin)->number;
	union abi_entry_identity identity = {.aggregation = aggregation->index, .update = updates[aggregator]};
	const struct node *amount = node->left->arguments;
	struct saved_key key = emit_key_parts(generator, node->arguments, false);
	struct slot sample = {0}, bucket = {0}, value = {0};

	if (identity.aggregation != aggregation->index)
		generator_exceed(generator, "the script has more than 262,144 aggregations", "use keys instead");
	generator->compiled->schema.aggregators[aggregation->index] = aggregator;
	if (node->arguments)
		generator->needs |= NEED_KEYED_AGGREGATIONS;
	if (aggregator == AGGREGATOR_HISTOGRAM) {
		emit_value(generator, amount);
		sample = generator_save(generator, R0);
		emit_bucket(generator, &aggregation->buckets);
		bucket = generator_save(generator, R0);
		amount = amount->next;
	}
	if (amount) {
		emit_value(generator, amount);
		value = generator_save(generator, R0);
	}
	emit_key(generator, key);
	code_move(code, R2, R0);
	code_set_linked(code, R1, ABI_FRAME_KEY, 0);
	code_operate(code, BPF_ADD, R1, FRAME_ADDRESS);
	code_set(code, R3, (int64_t)identity.word);
	if (bucket.offset) {
		generator_restore(generator, R4, bucket);
		code_operate(code, BPF_OR, R3, R4);
	}
	if (amount)
		generator_restore(generator, R4, value);
	else
		code_set(code, R4, 1);
	if (sample.offset) {
		generator_restore(generator, R5, sample);
		code_operate(code, BPF_MUL, R5, R4);
	} else {
		code_set(code, R5, 1);
	}
	code_call(code, "aggregate");
}

#define AGGREGATOR(name, signature, check, aggregator) \
	.builtin = {name, BUILTIN_AGGREGATOR, signature, 0, check}, .emit = emit_update, .number = (aggregator)

const struct descriptor builtin_aggregators[] = {
	{AGGREGATOR("count", "void ()", NULL, AGGREGATOR_COUNT)},
	{AGGREGATOR("sum", "void (int64_t)", NULL, AGGREGATOR_SUM)},
	{AGGREGATOR("avg", "void (int64_t)", NULL, AGGREGATOR_AVG)},
	{AGGREGATOR("min", "void (int64_t)", NULL, AGGREGATOR_MIN)},
	{AGGREGATOR("max", "void (int64_t)", NULL, AGGREGATOR_MAX)},
	{AGGREGATOR("stddev", "void (int64_t)", NULL, AGGREGATOR_STDDEV)},
	{AGGREGATOR("quantize", "void (...)", check_quantize, AGGREGATOR_HISTOGRAM)},
	{AGGREGATOR("lquantize", "void (...)", check_lquantize, AGGREGATOR_HISTOGRAM)},
	{AGGREGATOR("llquantize", "void (...)", check_llquantize, AGGREGATOR_HISTOGRAM)},
	{.emit = NULL},
};
