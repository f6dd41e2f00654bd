/* Parsing an expectation, and checking it against the script's aggregations. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "expect/tree.h"
#include "util/quantity.h"

enum {
	MAX_TERMS = 256,
	MAX_DIGITS = 30,
};

struct parser {
	struct expectations *owner;
	const struct measure *measures;
	size_t measure_count;
	struct expectation *expectation;
	const char *text, *at;
	bool is_in_baseline, names_aggregation;
	size_t terms;
	struct error *error;
};

/* Returns false. */
PRINTF_LIKE(3) static bool refuse(struct parser *parser, const char *place, const char *format, ...)
{
	const char *text = parser->text;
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
	return arena_copy(&parser->owner->arena, start, (size_t)(parser->at - start));
}

static bool find_unit(const char *name, struct ratio *scale)
{
	static const struct {
		const char *name;
		int64_t scale;
	} units[] = {
		{"", 1},
		{"ns", 1},
		{"us", 1000},
		{"ms", 1000000},
		{"s", 1000000000},
		{"min", 60000000000},
		{"h", 3600000000000},
		{"B", 1},
		{"kB", 1000},
		{"MB", 1000000},
		{"GB", 1000000000},
		{"KiB", 1 << 10},
		{"MiB", 1 << 20},
		{"GiB", 1 << 30},
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		*scale = ratio_whole(units[i].scale);
		if (strcasecmp(name, units[i].name) == 0)
			return true;
	}
	return false;
}

static bool read_number(const char *word, struct ratio *number)
{
	size_t whole = strspn(word, "0123456789");
	size_t length = whole + (word[whole] == '.' ? 1 + strspn(word + whole + 1, "0123456789") : 0);
	struct ratio scale;
	uint64_t integer;

	if (quantity_parse_count(word, &integer)) {
		*number = ratio_whole(integer);
		return true;
	}
	if (length == 0 || strncmp(word, ".", length) == 0 || length > MAX_DIGITS || !find_unit(word + length, &scale))
		return false;
	*number = ratio_whole(0);
	for (size_t at = 0; at < length; at++) {
		number->numerator = at == whole ? number->numerator : number->numerator * 10 + (word[at] - '0');
		number->denominator *= at > whole ? 10 : 1;
	}
	*number = ratio_multiply(*number, scale);
	return number->denominator != 0;
}

/* number: '-'? (integer | decimal unit?) '%'? */
static bool parse_number(struct parser *parser, uint64_t largest, struct ratio *number)
{
	const char *start = skip_spaces(parser);
	bool is_negative = accept(parser, "-");

	if (!read_number(take_word(parser), number) ||
	    ratio_compare(*number, ratio_whole(is_negative ? 1ULL << 63 : largest)) > 0)
		return refuse(parser, start, "expected a 64-bit integer, or a number such as 1.5, 10%%, 5ms or 2MiB");
	if (*parser->at == '%' && accept(parser, "%"))
		*number = ratio_multiply(*number, (struct ratio){1, 100});
	*number = is_negative ? ratio_negate(*number) : *number;
	return true;
}

/* string: '"' (character | '\' one of \ " n t)* '"' */
static bool parse_string(struct parser *parser, struct value *value)
{
	const char *start = skip_spaces(parser);
	char *bytes = arena_new(&parser->owner->arena, strlen(start) + 1);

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
	struct value *value = arena_new(&parser->owner->arena, sizeof(*value));
	const char *start = skip_spaces(parser);
	struct ratio number = {0};

	if (accept(parser, "*"))
		return true;
	*key = value;
	if (type_is_scalar(type)) {
		if (!parse_number(parser, UINT64_MAX, &number))
			return false;
		*value = (struct value){.kind = VALUE_SIGNED, .number = (uint64_t)number.numerator};
		return number.denominator == 1 || refuse(parser, start, "this key is an integer");
	}
	if (type_is_text(type) || (type_is_symbolic(type) && type->kind != TYPE_STACK))
		return parse_string(parser, value);
	return refuse(parser, parser->at, "a key of type %s can only be matched with *", type->name);
}

static bool parse_keys(struct parser *parser, const struct aggregation *aggregation, struct term *term)
{
	uint32_t count = 0;

	while (count < aggregation->key_count && (count == 0 || accept(parser, ","))) {
		if (!parse_key(parser, aggregation->key_types[count], &term->keys[count]))
			return false;
		count++;
	}
	if (count == 0 || count < aggregation->key_count || *skip_spaces(parser) == ',')
		return refuse(parser, parser->at, "@%s has %u key%s", aggregation->name, aggregation->key_count,
		              aggregation->key_count == 1 ? "" : "s");
	return require(parser, "]");
}

/* NULL after the last one. */
static const struct aggregation *aggregation_at(const struct parser *parser, size_t index)
{
	const struct results *baseline = parser->owner->baseline;

	if (parser->is_in_baseline)
		return index < baseline->count ? baseline->reports[index].measures->aggregation : NULL;
	return index < parser->measure_count ? parser->measures[index].aggregation : NULL;
}

/* selection: '@' name ('[' key (',' key)* ']')? */
static const struct aggregation *parse_selection(struct parser *parser, struct term *term)
{
	const char *start = skip_spaces(parser);
	const struct aggregation *aggregation;

	if (!require(parser, "@"))
		return NULL;
	term->name = take_word(parser);
	term->is_of_baseline = parser->is_in_baseline;
	parser->names_aggregation = true;
	for (size_t i = 0; (aggregation = aggregation_at(parser, i)); i++) {
		if (strcmp(aggregation->name, term->name) == 0) {
			term->keys = arena_new(&parser->owner->arena, aggregation->key_count * sizeof(const struct value *));
			return !accept(parser, "[") || parse_keys(parser, aggregation, term) ? aggregation : NULL;
		}
	}
	refuse(parser, start, "the %s has no aggregation @%s", parser->is_in_baseline ? "baseline" : "script", term->name);
	for (size_t i = 0; (aggregation = aggregation_at(parser, i)); i++)
		error_append(parser->error, "%s @%s", i ? "" : "\n  it has:", aggregation->name);
	return NULL;
}

/* function: 'count' | 'rows' | 'p' percentage */
static bool parse_function(struct parser *parser, struct term *term)
{
	const char *start = parser->at;
	const char *name = take_word(parser);
	char *end = NULL;
	double percent = name[0] == 'p' && name[1 + strspn(name + 1, "0123456789.")] == '\0' ? strtod(name + 1, &end) : 0;

	if (strcmp(name, "count") == 0) {
		term->kind = TERM_COUNT;
	} else if (strcmp(name, "rows") == 0) {
		term->kind = TERM_ROWS;
	} else if (end && end > name + 1 && !*end && percent <= 100) {
		term->kind = TERM_PERCENTILE;
		term->millionths = (uint32_t)llround(percent * 10000);
	} else {
		return refuse(
			parser, start,
			"expected a number, @name, count(@name), rows(@name), p0(@name) to p100(@name), or baseline(...)");
	}
	return true;
}

static struct term *new_term(struct parser *parser, const char *start, struct term term)
{
	size_t length = (size_t)(parser->at - start);

	while (length > 0 && isspace((unsigned char)start[length - 1]))
		length--;
	term.text =
		arena_format(&parser->owner->arena, term.is_of_baseline ? "baseline(%.*s)" : "%.*s", (int)length, start);
	return arena_copy(&parser->owner->arena, &term, sizeof(term));
}

/* figure: selection | function '(' selection ')' */
static const struct term *parse_figure(struct parser *parser)
{
	const char *start = parser->at;
	struct term term = {.kind = TERM_VALUE};
	bool is_call = *start != '@';

	if (is_call && (!parse_function(parser, &term) || !require(parser, "(")))
		return NULL;
	if (is_call && strncmp(skip_spaces(parser), "baseline", strlen("baseline")) == 0) {
		refuse(parser, parser->at, "baseline() goes outside, as in baseline(p99(@name))");
		return NULL;
	}

	const struct aggregation *aggregation = parse_selection(parser, &term);

	if (!aggregation || (is_call && !require(parser, ")")))
		return NULL;
	if (term.kind == TERM_VALUE && aggregation->buckets.kind != BUCKETS_NONE)
		refuse(parser, start, "@%s is a histogram; compare a percentile such as p99(@%s), or count(@%s)", term.name,
		       term.name, term.name);
	else if (term.kind == TERM_PERCENTILE && aggregation->buckets.kind == BUCKETS_NONE)
		refuse(parser, start, "a percentile needs quantize(), lquantize() or llquantize(), and @%s is none", term.name);
	else
		return new_term(parser, start, term);
	return NULL;
}

static const struct term *parse_sum(struct parser *parser);

static const struct term *parse_enclosed(struct parser *parser)
{
	const struct term *term = require(parser, "(") ? parse_sum(parser) : NULL;

	return term && require(parser, ")") ? term : NULL;
}

static const struct term *parse_baseline(struct parser *parser, const char *start)
{
	if (!parser->owner->baseline || parser->is_in_baseline) {
		refuse(parser, start, "%s",
		       parser->is_in_baseline ? "this is inside baseline() already"
		                              : "baseline() needs --baseline FILE, a recording made with --format json");
		return NULL;
	}
	parser->is_in_baseline = parser->expectation->uses_baseline = true;

	const struct term *term = parse_enclosed(parser);

	parser->is_in_baseline = false;
	if (!term || !term->left)
		return term;
	return new_term(parser, start, *term);
}

/* factor: number | '-' factor | '(' sum ')' | 'baseline' '(' sum ')' | figure */
static const struct term *parse_factor(struct parser *parser)
{
	static const struct term zero = {TERM_NUMBER, "0", .number = {0, 1}};
	const char *start = skip_spaces(parser), *digit = start + (*start == '-');
	struct term term = {.kind = TERM_NUMBER};

	if (++parser->terms > MAX_TERMS) {
		refuse(parser, start, "an expectation can have at most %d terms", MAX_TERMS);
		return NULL;
	}
	if (isdigit((unsigned char)*digit) || *digit == '.')
		return parse_number(parser, INT64_MAX, &term.number) ? new_term(parser, start, term) : NULL;
	if (accept(parser, "-")) {
		term = (struct term){TERM_SUBTRACT, .left = &zero, .right = parse_factor(parser)};
		return term.right ? new_term(parser, start, term) : NULL;
	}
	if (*start == '(')
		return parse_enclosed(parser);
	return accept(parser, "baseline") ? parse_baseline(parser, start) : parse_figure(parser);
}

/* `symbols` has the operators of `kind` and of the kind after it. */
static const struct term *parse_chain(struct parser *parser, const char *symbols, enum term_kind kind,
                                      const struct term *(*parse_operand)(struct parser *parser))
{
	const char *start = skip_spaces(parser);
	const struct term *left = parse_operand(parser);

	while (left && *skip_spaces(parser) && strchr(symbols, *parser->at)) {
		struct term term = {.kind = kind + (*parser->at++ != symbols[0]), .left = left};

		term.right = parse_operand(parser);
		left = term.right ? new_term(parser, start, term) : NULL;
	}
	return left;
}

/* product: factor (('*' | '/') factor)* */
static const struct term *parse_product(struct parser *parser)
{
	return parse_chain(parser, "*/", TERM_MULTIPLY, parse_factor);
}

/* sum: product (('+' | '-') product)* */
static const struct term *parse_sum(struct parser *parser)
{
	return parse_chain(parser, "+-", TERM_ADD, parse_product);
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

/* expectation: sum comparison sum */
static bool parse_expectation(struct parser *parser)
{
	struct expectation *expectation = parser->expectation;

	if (!(expectation->left = parse_sum(parser)) || !parse_comparison(parser) ||
	    !(expectation->right = parse_sum(parser)))
		return false;
	if (*skip_spaces(parser))
		return refuse(parser, parser->at, "expected the end; give each comparison an --expect of its own");
	return parser->names_aggregation || refuse(parser, parser->text, "neither side names an aggregation");
}

int expectations_parse(struct expectations *expectations, const struct measure *measures, size_t count,
                       struct error *error)
{
	expectations->parsed = arena_new(&expectations->arena, expectations->count * sizeof(struct expectation));
	for (size_t i = 0; i < expectations->count; i++) {
		const char *text = expectations->texts[i];

		if (!parse_expectation(
				&(struct parser){expectations, measures, count, &expectations->parsed[i], text, text, .error = error}))
			return -error->code;
	}
	return 0;
}
