/* Parsing an expectation, and checking it against the script's aggregations. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "consume/expect_tree.h"
#include "util/quantity.h"

struct parser {
	const struct record_schema *schema;
	struct expectation *expectation;
	const char *at;
	struct error *error;
};

/* Returns false. */
PRINTF_LIKE(3) static bool refuse(struct parser *parser, const char *place, const char *format, ...)
{
	const char *text = parser->expectation->text;
	char reason[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	error_set(parser->error, EINVAL, "--expect: %s\n  %s\n  %*s^", reason, text, (int)(place - text), "");
	return false;
}

static const char *skip_spaces(struct parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return parser->at;
}

static bool accept(struct parser *parser, const char *symbol)
{
	if (strncmp(skip_spaces(parser), symbol, strlen(symbol)) != 0)
		return false;
	parser->at += strlen(symbol);
	return true;
}

static bool require(struct parser *parser, const char *symbol)
{
	return accept(parser, symbol) || refuse(parser, parser->at, "expected '%s'", symbol);
}

/* A name or a number; it may be empty. */
static const char *take_word(struct parser *parser)
{
	const char *start = parser->at;

	while (isalnum((unsigned char)*parser->at) || *parser->at == '_' || *parser->at == '.')
		parser->at++;
	return arena_copy(&parser->expectation->arena, start, (size_t)(parser->at - start));
}

/* number: '-'? (integer | time) */
static bool parse_number(struct parser *parser, uint64_t largest, int64_t *number)
{
	const char *start = skip_spaces(parser);
	bool is_negative = accept(parser, "-");
	const char *word = take_word(parser);
	size_t length = strlen(word);
	bool is_time = length && word[length - 1] == 's';
	uint64_t magnitude;

	if (!(is_time ? quantity_parse_time(word, "ns", &magnitude) : quantity_parse_count(word, &magnitude)) ||
	    magnitude > (is_negative ? 1ULL << 63 : largest))
		return refuse(parser, start, "expected a 64-bit integer, or a time such as 5ms");
	*number = (int64_t)(is_negative ? -magnitude : magnitude);
	return true;
}

/* string: '"' (character | '\' one of \ " n t)* '"' */
static bool parse_string(struct parser *parser, struct value *value)
{
	const char *start = skip_spaces(parser);
	char *bytes = arena_new(&parser->expectation->arena, strlen(start) + 1);

	if (!accept(parser, "\""))
		return refuse(parser, start, "this key is a string; put it in double quotes");
	*value = (struct value){.kind = VALUE_TEXT, .bytes = bytes};
	for (; *parser->at != '"'; parser->at++) {
		static const char letters[] = "\\\"nt", meanings[] = "\\\"\n\t";
		const char *letter = *parser->at == '\\' && parser->at[1] ? strchr(letters, parser->at[1]) : NULL;

		if (!*parser->at)
			return refuse(parser, start, "this string has no closing quote");
		if (*parser->at == '\\' && !letter)
			return refuse(parser, parser->at, "a backslash must be followed by \\, \", n or t");
		bytes[value->size++] = *(letter ? &meanings[letter - letters] : parser->at);
		parser->at += letter != NULL;
	}
	parser->at++;
	return true;
}

/* key: '*' | number | string */
static bool parse_key(struct parser *parser, const struct type *type, const struct value **key)
{
	struct value *value = arena_new(&parser->expectation->arena, sizeof(*value));
	int64_t number = 0;

	if (accept(parser, "*"))
		return true;
	*key = value;
	if (type_is_scalar(type)) {
		if (!parse_number(parser, UINT64_MAX, &number))
			return false;
		*value = (struct value){.kind = VALUE_SIGNED, .number = (uint64_t)number};
		return true;
	}
	if (type_is_text(type) || (type_is_symbolic(type) && type->kind != TYPE_STACK))
		return parse_string(parser, value);
	return refuse(parser, parser->at, "a key of type %s can only be matched with *", type->name);
}

static bool parse_keys(struct parser *parser, struct operand *operand)
{
	const struct aggregation *aggregation = operand->aggregation;
	uint32_t count = 0;

	while (count < aggregation->key_count && (count == 0 || accept(parser, ","))) {
		if (!parse_key(parser, aggregation->key_types[count], &operand->keys[count]))
			return false;
		count++;
	}
	if (count == 0 || count < aggregation->key_count || *skip_spaces(parser) == ',')
		return refuse(parser, parser->at, "@%s has %u key%s", aggregation->name, aggregation->key_count,
		              aggregation->key_count == 1 ? "" : "s");
	return require(parser, "]");
}

/* selection: '@' name ('[' key (',' key)* ']')? */
static bool parse_selection(struct parser *parser, struct operand *operand)
{
	const char *start = skip_spaces(parser);

	if (!require(parser, "@"))
		return false;

	const char *name = take_word(parser);

	list_each (aggregation, parser->schema->program->aggregations) {
		if (strcmp(aggregation->name, name) == 0) {
			operand->aggregation = aggregation;
			operand->keys =
				arena_new(&parser->expectation->arena, aggregation->key_count * sizeof(const struct value *));
			return !accept(parser, "[") || parse_keys(parser, operand);
		}
	}
	refuse(parser, start, "the script has no aggregation @%s", name);
	list_each (aggregation, parser->schema->program->aggregations)
		error_append(parser->error, "%s @%s", aggregation->index ? "" : "\n  it has:", aggregation->name);
	return false;
}

/* function: 'count' | 'rows' | 'p' percentage */
static bool parse_function(struct parser *parser, struct operand *operand)
{
	const char *start = parser->at;
	const char *name = take_word(parser);
	char *end = NULL;
	double percent = name[0] == 'p' && name[1 + strspn(name + 1, "0123456789.")] == '\0' ? strtod(name + 1, &end) : 0;

	if (strcmp(name, "count") == 0) {
		operand->figure = FIGURE_COUNT;
	} else if (strcmp(name, "rows") == 0) {
		operand->figure = FIGURE_ROWS;
	} else if (end && end > name + 1 && !*end && percent <= 100) {
		operand->figure = FIGURE_PERCENTILE;
		operand->number = llround(percent * 10000);
	} else {
		return refuse(parser, start,
		              "expected a number, @name, count(@name), rows(@name), or p0(@name) to p100(@name)");
	}
	return true;
}

static bool check_figure(struct parser *parser, const struct operand *operand, const char *start)
{
	const char *name = operand->aggregation->name;
	bool is_histogram = operand->aggregation->buckets.kind != BUCKETS_NONE;

	if (operand->figure == FIGURE_VALUE && is_histogram)
		return refuse(parser, start, "@%s is a histogram; compare a percentile such as p99(@%s), or count(@%s)", name,
		              name, name);
	if (operand->figure == FIGURE_PERCENTILE && !is_histogram)
		return refuse(parser, start, "a percentile needs quantize(), lquantize() or llquantize(), and @%s is none",
		              name);
	return true;
}

/* operand: number | selection | function '(' selection ')' */
static bool parse_operand(struct parser *parser, struct operand *operand)
{
	const char *start = skip_spaces(parser);

	if (*start == '-' || isdigit((unsigned char)*start))
		return parse_number(parser, INT64_MAX, &operand->number);
	operand->figure = FIGURE_VALUE;
	if (*start == '@' ? !parse_selection(parser, operand)
	                  : !parse_function(parser, operand) || !require(parser, "(") ||
	                        !parse_selection(parser, operand) || !require(parser, ")"))
		return false;

	size_t length = (size_t)(parser->at - start);

	while (isspace((unsigned char)start[length - 1]))
		length--;
	operand->text = arena_copy(&parser->expectation->arena, start, length);
	return check_figure(parser, operand, start);
}

static bool parse_comparison(struct parser *parser)
{
	static const struct {
		const char *symbol;
		unsigned outcomes;
	} comparisons[] = {
		{"==", OUTCOME_EQUAL},
		{"!=", OUTCOME_LESS | OUTCOME_GREATER},
		{"<=", OUTCOME_LESS | OUTCOME_EQUAL},
		{">=", OUTCOME_GREATER | OUTCOME_EQUAL},
		{"<", OUTCOME_LESS},
		{">", OUTCOME_GREATER},
	};

	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
		if (accept(parser, comparisons[i].symbol)) {
			parser->expectation->outcomes = comparisons[i].outcomes;
			return true;
		}
	}
	return refuse(parser, parser->at, "expected one of == != < <= > >=");
}

/* expectation: operand comparison operand */
static bool parse_expectation(struct parser *parser)
{
	struct expectation *expectation = parser->expectation;

	if (!parse_operand(parser, &expectation->left) || !parse_comparison(parser) ||
	    !parse_operand(parser, &expectation->right))
		return false;
	if (*skip_spaces(parser))
		return refuse(parser, parser->at, "expected the end; give each comparison an --expect of its own");
	if (!expectation->left.aggregation && !expectation->right.aggregation)
		return refuse(parser, expectation->text, "neither side names an aggregation");
	return true;
}

struct expectation *expect_parse(const struct record_schema *schema, const char *text, struct error *error)
{
	struct expectation *expectation = memory_new(1, sizeof(*expectation));

	expectation->text = arena_string(&expectation->arena, text);
	if (parse_expectation(&(struct parser){schema, expectation, expectation->text, error}))
		return expectation;
	expect_free(expectation);
	return NULL;
}
