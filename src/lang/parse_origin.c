/* The part of a provider declaration that makes a probe from an event of the kernel. */
#include "abi/site.h"
#include "lang/parser.h"

static const struct {
	const char *word;
	uint32_t most_parameters;
	const char *events; /* with a space on both sides of each; NULL if the kernel is to judge */
} kinds[] = {
	[ORIGIN_TRACEPOINT] = {"tracepoint", ABI_MAX_ARGUMENTS, NULL},
	[ORIGIN_CALL_ENTRY] = {"entry", 6, NULL},
	[ORIGIN_CALL_RETURN] = {"return", 7, NULL},
	[ORIGIN_FAULT] = {"fault", 1, " any minor major "},
	[ORIGIN_THREADS] = {"threads", 1, " start end "},
};

static void parse_event(struct parser *parser, struct probe_origin *origin)
{
	size_t kind = 0;

	while (!parser_accept(parser, kinds[kind].word))
		if (++kind == ARRAY_SIZE(kinds))
			parser_refuse(parser, "tracepoint, entry, return, fault or threads");
	origin->kind = (enum origin_kind)kind;
	origin->event = parse_strings(parser);
	if (kinds[kind].events && !strstr(kinds[kind].events, arena_format(parser->arena, " %s ", origin->event)))
		FAIL(parser, origin->position, "D_PROV_ORIGIN", "after %s comes one of:%s", kinds[kind].word,
		     kinds[kind].events);
	if (kind == ORIGIN_TRACEPOINT && !strchr(origin->event, '/'))
		FAIL(parser, origin->position, "D_PROV_ORIGIN", "name the tracepoint with its group, as in sched/sched_switch");
}

static void parse_words(struct parser *parser, struct probe_origin *origin)
{
	struct parameter *words = NULL, **end = &words;
	uint32_t most = kinds[origin->kind].most_parameters;

	parser_expect(parser, "(");
	for (uint32_t count = 0; !parser_sees(parser, ")") && (!count || parser_accept(parser, ",")); count++) {
		*end = parse_parameter(parser);
		if (count == most || !type_is_scalar((*end)->type))
			FAIL(parser, (*end)->position, "D_PROV_ORIGIN",
			     "this event has at most %u parameters, and they are integers or pointers", most);
		end = &(*end)->next;
	}
	parser_expect(parser, ")");
	origin->parameters = words;
}

/* WORD "(" assignment ("," assignment)* ")", or nothing. It must have `count` of them. */
static const struct syntax *parse_part(struct parser *parser, const char *word, uint32_t count)
{
	struct position position = parser_peek(parser)->position;
	struct syntax *list = NULL, **end = &list;

	if (!parser_accept(parser, word))
		return NULL;
	parser_expect(parser, "(");
	do {
		*end = parse_assignment(parser);
		end = &(*end)->next;
	} while (parser_accept(parser, ","));
	parser_expect(parser, ")");
	if (syntax_count(list) != count)
		FAIL(parser, position, "D_PROV_ORIGIN", "%s takes %u value%s here", word, count, count == 1 ? "" : "s");
	return list;
}

/* origin: kind string "(" parameters ")" about? when? gives?   A tracker has only `does`. */
struct probe_origin *parse_origin(struct parser *parser, const struct probe_declaration *probe)
{
	struct probe_origin *origin = arena_new(parser->arena, sizeof(*origin));

	origin->position = parser_peek(parser)->position;
	origin->is_tracker = !probe;
	parse_event(parser, origin);
	parse_words(parser, origin);
	if (!probe) {
		if (!(origin->condition = parse_part(parser, "does", 1)))
			parser_refuse(parser, "does");
		return origin;
	}
	origin->subject = parse_part(parser, "about", 1);
	origin->condition = parse_part(parser, "when", 1);
	origin->values = parse_part(parser, "gives", probe->parameter_count);
	if (probe->parameter_count && !origin->values)
		parser_refuse(parser, "gives, with a value for each of the probe's parameters");
	if (origin->kind == ORIGIN_THREADS && !origin->subject)
		FAIL(parser, origin->position, "D_PROV_ORIGIN", "an origin in threads needs about(...)");
	return origin;
}
