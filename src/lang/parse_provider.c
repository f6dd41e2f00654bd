/* Provider declarations: probes and their parameters, aliases, gates, remarks and entity rules. */
#include <fnmatch.h>

#include "abi/site.h"
#include "lang/parser.h"
#include "util/vector.h"

/* An entity rule as it was written. Which argument it means, and whether that is text, can differ between probes. */
struct entity_syntax {
	struct entity_syntax *next;
	struct position position;
	struct entity_rule rule;
	const char *parameter; /* NULL for argN */
};

/* One declaration, with its lists in the reverse of their written order. */
struct block {
	struct provider provider;
	struct entity_syntax *entities;
};

#define PUSH(parser, list, value) \
	(count_entry(parser), (value).next = (list), (list) = arena_copy((parser)->arena, &(value), sizeof(value)))

/* Moves each item to the front of `target`, which restores the written order. */
#define MOVE_ALL(list, target)           \
	while (list) {                       \
		__typeof__(list) moved = (list); \
                                         \
		(list) = moved->next;            \
		moved->next = (target);          \
		(target) = moved;                \
	}

static const char *const condition_words[] = {
	[CONDITION_SYMBOL] = "symbol",           [CONDITION_PROBE] = "probe",       [CONDITION_OBJECT] = "object",
	[CONDITION_ENVIRONMENT] = "environment", [CONDITION_ARGUMENT] = "argument", [CONDITION_SONAME] = "soname",
	[CONDITION_MENTIONS] = "mentions",       [CONDITION_GIVEN] = "given",       [CONDITION_MENTIONS + 1] = NULL,
};
static const char *const remark_words[] = {
	[REMARK_HAZARD] = "hazard",
	[REMARK_WARNING] = "warning",
	[REMARK_HINT] = "hint",
	[REMARK_MISSING] = "missing",
	NULL,
};
static const char *const role_words[] = {
	[ENTITY_ABOUT] = "about", [ENTITY_RUNS] = "runs", [ENTITY_LEAVES] = "leaves", [ENTITY_ENDS] = "ends", NULL,
};

static void count_entry(struct parser *parser)
{
	if (++parser->provider_entry_count > LIMIT_PROVIDER_ENTRIES)
		FAIL(parser, parser->token.position, "D_LIMIT", "the providers of one file can have at most %d entries",
		     LIMIT_PROVIDER_ENTRIES);
}

/* Consumes the next token if it is one of the words. Returns that word's index, or -1. */
static int accept_one_of(struct parser *parser, const char *const *words)
{
	for (int i = 0; words[i]; i++)
		if (parser_accept(parser, words[i]))
			return i;
	return -1;
}

/* probe-name: identifier | string   Reserved words are names here too. */
static const char *parse_probe_name(struct parser *parser)
{
	enum token_kind kind = parser_peek(parser)->kind;

	if (kind != TOKEN_IDENTIFIER && kind != TOKEN_KEYWORD && kind != TOKEN_STRING)
		parser_refuse(parser, "a probe's name");
	if (strlen(parser->token.text) > LIMIT_NAME_LENGTH)
		FAIL(parser, parser->token.position, "D_LIMIT", "a name can have at most %d characters", LIMIT_NAME_LENGTH);
	return checker_dash_name(parser->checker, parser_take(parser).text);
}

/* probes: probe-name ("," probe-name)* */
static struct probe_pattern *parse_patterns(struct parser *parser)
{
	struct probe_pattern *reversed = NULL, *patterns = NULL;

	do {
		struct probe_pattern pattern = {.glob = parse_probe_name(parser)};

		PUSH(parser, reversed, pattern);
	} while (parser_accept(parser, ","));
	MOVE_ALL(reversed, patterns);
	return patterns;
}

static int find_parameter(const struct probe_declaration *probe, const char *name)
{
	for (uint32_t i = 0; probe && i < probe->parameter_count; i++)
		if (probe->parameters[i].name && strcmp(probe->parameters[i].name, name) == 0)
			return (int)i;
	return -1;
}

/* probe-parameter: parameter | "string" identifier? ("[" identifier "]")?   Returns the name in brackets. */
static struct token parse_probe_parameter(struct parser *parser, struct probe_declaration *probe)
{
	struct position position = parser_peek(parser)->position;
	struct probe_parameter parameter = {
		.type = parser->checker->string, .length_index = -1, .argument = probe->parameter_count};
	struct token length = {0};

	if (parser_sees(parser, "..."))
		FAIL(parser, position, "D_DECL_PROTO_VARARGS", "a probe has a fixed number of parameters; list them");
	if (parser_accept(parser, "string")) {
		if (parser_peek(parser)->kind == TOKEN_IDENTIFIER)
			parameter.name = parser_take(parser).text;
		if (parser_accept(parser, "[")) {
			length = parser_expect_identifier(parser, "the name of the parameter that holds the length");
			parser_expect(parser, "]");
		}
	} else {
		const struct parameter *written = parse_parameter(parser);
		const struct type *type = written->type;

		parameter.name = written->name;
		parameter.type = type->kind == TYPE_ARRAY ? type_pointer_to(parser->arena, type->target) : type;
	}
	if (parameter.type->kind == TYPE_STACK)
		FAIL(parser, position, "D_DECL_PROTO_TYPE", "a probe's parameter cannot be a stack");
	if (parameter.type->kind == TYPE_VOID && (parameter.name || probe->parameter_count || !parser_sees(parser, ")")))
		FAIL(parser, position, "D_DECL_PROTO_VOID", "void must be the only parameter, and have no name");
	if (probe->parameter_count == ABI_MAX_ARGUMENTS)
		FAIL(parser, position, "D_PROV_PRARGLEN", "a probe can have at most %d parameters", ABI_MAX_ARGUMENTS);
	parameter.is_text = type_is_text(parameter.type) && type_equals(parameter.type->target, &type_char);
	if (parameter.type->kind != TYPE_VOID)
		probe->parameters[probe->parameter_count++] = parameter;
	return length;
}

/* probe-parameters: "(" (probe-parameter ("," probe-parameter)*)? ")" */
static void parse_probe_parameters(struct parser *parser, struct probe_declaration *probe)
{
	struct token lengths[ABI_MAX_ARGUMENTS] = {0};

	probe->parameters = arena_new(parser->arena, ABI_MAX_ARGUMENTS * sizeof(*probe->parameters));
	parser_expect(parser, "(");
	for (size_t i = 0; !parser_sees(parser, ")") && (i == 0 || parser_accept(parser, ",")); i++) {
		struct token length = parse_probe_parameter(parser, probe);

		lengths[i] = length;
	}
	parser_expect(parser, ")");
	for (uint32_t i = 0; i < probe->parameter_count; i++) {
		if (!lengths[i].text)
			continue;
		int index = find_parameter(probe, lengths[i].text);

		if (index < 0 || probe->parameters[index].type->kind != TYPE_INTEGER)
			FAIL(parser, lengths[i].position, "D_PROV_PRMAPPING", "%s is not an integer parameter of this probe",
			     lengths[i].text);
		probe->parameters[i].length_index = index;
	}
}

/* A translated parameter comes from the one with its name, or else from the one in its place. */
static void parse_translated(struct parser *parser, struct probe_declaration *probe)
{
	probe->translated = arena_new(parser->arena, sizeof(*probe));
	parse_probe_parameters(parser, probe->translated);
	for (uint32_t i = 0; i < probe->translated->parameter_count; i++) {
		struct probe_parameter *parameter = &probe->translated->parameters[i];

		if (parameter->name)
			parameter->argument = (uint32_t)find_parameter(probe, parameter->name);
		if (parameter->argument >= probe->parameter_count || parameter->length_index >= 0)
			FAIL(parser, probe->position, "D_DECL_PROTO_FORM",
			     "translated parameter %u of %s matches none before the colon, by name or by place", i + 1,
			     probe->name);
	}
}

/* probe: "probe" probe-name probe-parameters (":" probe-parameters)? ("on" origin)* */
static void parse_probe(struct parser *parser, struct block *block)
{
	struct probe_declaration probe = {.position = parser_peek(parser)->position, .spelling = parser->token.text};

	probe.name = parse_probe_name(parser);
	list_each (earlier, block->provider.probes)
		if (strcmp(earlier->name, probe.name) == 0)
			FAIL(parser, probe.position, "D_PROV_PRDUP", "the probe %s is declared twice", probe.name);
	parse_probe_parameters(parser, &probe);
	if (parser_accept(parser, ":"))
		parse_translated(parser, &probe);
	for (struct probe_origin **end = &probe.origins; parser->lexer.is_trusted && parser_accept(parser, "on");
	     end = &(*end)->next)
		*end = parse_origin(parser, &probe);
	PUSH(parser, block->provider.probes, probe);
}

static size_t count_stars(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '*';
	return count;
}

/* alias: "alias" probe-name "=" probe-name */
static void parse_alias(struct parser *parser, struct block *block)
{
	struct position position = parser_peek(parser)->position;
	struct probe_alias alias = {.name = parse_probe_name(parser)};

	parser_expect(parser, "=");
	alias.target = parse_probe_name(parser);
	if (count_stars(alias.name) > 1 || count_stars(alias.name) != count_stars(alias.target))
		FAIL(parser, position, "D_PROV_ALIAS", "an alias has one * on each side, or none");
	PUSH(parser, block->provider.aliases, alias);
}

/* conditions: condition ("&&" condition)*   condition: "!"? kind "(" string ")" */
static struct condition *parse_conditions(struct parser *parser)
{
	struct condition *reversed = NULL, *conditions = NULL;

	do {
		struct condition condition = {.is_negated = parser_accept(parser, "!")};
		int kind = accept_one_of(parser, condition_words);

		if (kind < 0)
			parser_refuse(parser, "symbol, mentions, probe, object, soname, environment, argument or given");
		condition.kind = (enum condition_kind)kind;
		parser_expect(parser, "(");
		condition.glob = kind == CONDITION_PROBE ? parse_probe_name(parser) : parse_strings(parser);
		parser_expect(parser, ")");
		PUSH(parser, reversed, condition);
	} while (parser_accept(parser, "&&"));
	MOVE_ALL(reversed, conditions);
	return conditions;
}

/* gate: "gate" probes "by" probe-name ("when" conditions)? */
static void parse_gate(struct parser *parser, struct block *block)
{
	struct probe_gate gate = {.probes = parse_patterns(parser)};

	parser_expect(parser, "by");
	gate.gate = parse_probe_name(parser);
	if (parser_accept(parser, "when"))
		gate.conditions = parse_conditions(parser);
	PUSH(parser, block->provider.gates, gate);
}

/* remark: ("hazard" | "warning" | "hint" | "missing") probes ("when" conditions)? string+ */
static void parse_remark(struct parser *parser, struct block *block, enum remark_kind kind)
{
	struct remark remark = {.kind = kind, .probes = parse_patterns(parser)};

	if (parser_accept(parser, "when"))
		remark.conditions = parse_conditions(parser);
	remark.text = parse_strings(parser);
	PUSH(parser, block->provider.remarks, remark);
}

/* entity: "entity" (key | "copyinstr" "(" key ")") ("about" | "runs" | "leaves" | "ends" "lingers"?)? probes */
static void parse_entity(struct parser *parser, struct block *block)
{
	struct entity_syntax entity = {.position = parser_peek(parser)->position};

	entity.rule.is_text = parser_accept(parser, "copyinstr");
	if (entity.rule.is_text)
		parser_expect(parser, "(");
	const char *key = parser_expect_identifier(parser, "argN or a parameter's name").text;

	if (entity.rule.is_text)
		parser_expect(parser, ")");
	if (!checker_is_argument_name(key, &entity.rule.argument))
		entity.parameter = key;
	int role = accept_one_of(parser, role_words);

	entity.rule.role = role < 0 ? ENTITY_RUNS : (enum entity_role)role;
	entity.rule.lingers = role == ENTITY_ENDS && parser_accept(parser, "lingers");
	entity.rule.probes = parse_patterns(parser);
	PUSH(parser, block->entities, entity);
}

/* launcher: "launcher" string ("," string)* */
static void parse_launchers(struct parser *parser, struct block *block)
{
	do {
		struct probe_pattern launcher = {.glob = parse_strings(parser)};

		PUSH(parser, block->provider.launchers, launcher);
	} while (parser_accept(parser, ","));
}

/* companion: "companion" string "for" string */
static void parse_companion(struct parser *parser, struct block *block)
{
	struct probe_companion companion = {.file = parse_strings(parser)};

	parser_expect(parser, "for");
	companion.program = parse_strings(parser);
	PUSH(parser, block->provider.companions, companion);
}

/* key: "key" identifier "for" probes */
static void parse_key(struct parser *parser, struct block *block)
{
	struct key_member key = {.position = parser_take(parser).position};

	key.parameter = parser_expect_identifier(parser, "a parameter's name, or argN").text;
	parser_expect(parser, "for");
	key.probes = parse_patterns(parser);
	key.end_offset = parser_peek(parser)->position.offset + 1;
	PUSH(parser, block->provider.keys, key);
}

static void parse_tracker(struct parser *parser, struct block *block)
{
	struct probe_origin tracker = *parse_origin(parser, NULL);

	PUSH(parser, block->provider.trackers, tracker);
}

static void parse_entry(struct parser *parser, struct block *block)
{
	int remark;

	if (parser_accept(parser, "probe"))
		parse_probe(parser, block);
	else if (parser_accept(parser, "entity"))
		parse_entity(parser, block);
	else if (parser_sees(parser, "key"))
		parse_key(parser, block);
	else if (!parser->lexer.is_trusted)
		parser_refuse(parser, "probe, entity, key or '}'");
	else if (parser_accept(parser, "alias"))
		parse_alias(parser, block);
	else if (parser_accept(parser, "track"))
		parse_tracker(parser, block);
	else if (parser_accept(parser, "gate"))
		parse_gate(parser, block);
	else if (parser_accept(parser, "launcher"))
		parse_launchers(parser, block);
	else if (parser_accept(parser, "companion"))
		parse_companion(parser, block);
	else if ((remark = accept_one_of(parser, remark_words)) >= 0)
		parse_remark(parser, block, (enum remark_kind)remark);
	else
		parser_refuse(parser,
		              "probe, alias, gate, entity, key, launcher, companion, hazard, warning, hint, missing or '}'");
	parser_expect(parser, ";");
}

/* Adds the rule for the probes that `glob` matches, unless they lack the parameter that it names. */
static bool add_rule(struct parser *parser, struct provider *provider, const struct entity_syntax *entity,
                     const char *glob)
{
	const struct probe_declaration *probe = provider_find_probe(provider, glob);
	int argument = entity->parameter ? find_parameter(probe, entity->parameter) : (int)entity->rule.argument;
	struct probe_pattern pattern = {.glob = glob};
	struct entity_rule rule = entity->rule;

	if (argument < 0)
		return false;
	rule.argument = (uint32_t)argument;
	rule.is_text |= probe && rule.argument < probe->parameter_count && probe->parameters[argument].is_text;
	rule.probes = arena_copy(parser->arena, &pattern, sizeof(pattern));
	PUSH(parser, provider->entity_rules, rule);
	return true;
}

/* Adds a rule for each pattern, and one for each declared probe that a glob matches, since the argument's position and
 * type can differ by probe. Rules are pushed on the front, so the specific ones are found first. */
static void add_rules(struct parser *parser, struct provider *provider, const struct entity_syntax *entity)
{
	list_each (pattern, entity->rule.probes) {
		bool is_used = add_rule(parser, provider, entity, pattern->glob);

		list_each (probe, strpbrk(pattern->glob, "*?[") ? provider->probes : NULL)
			if (strcmp(pattern->glob, probe->name) != 0 && fnmatch(pattern->glob, probe->name, 0) == 0)
				is_used |= add_rule(parser, provider, entity, probe->name);
		if (!is_used)
			FAIL(parser, entity->position, "D_PROV_ENTITY",
			     "no declaration of %s has a parameter named %s; declare the probe, or write argN", pattern->glob,
			     entity->parameter);
	}
}

static void set_key(struct parser *parser, struct probe_declaration *probe, const struct key_member *key)
{
	uint32_t index = (uint32_t)find_parameter(probe, key->parameter);

	if (index == UINT32_MAX)
		checker_is_argument_name(key->parameter, &index);
	if (index >= probe->parameter_count)
		FAIL(parser, key->position, "D_PROV_KEY", "%s has no parameter %s", probe->name, key->parameter);

	const struct probe_parameter *parameter = &probe->parameters[index];

	if (parameter->is_text ? parameter->length_index >= 0 : parameter->type->kind != TYPE_INTEGER)
		FAIL(parser, key->position, "D_PROV_KEY", "a key must be an integer, or a string that ends in a NUL");
	if (probe->key && probe->key != parameter)
		FAIL(parser, key->position, "D_PROV_KEY", "%s has a key already, and can have only one", probe->name);
	probe->key = parameter;
}

static void set_keys(struct parser *parser, struct provider *provider, const struct key_member *key)
{
	list_each (pattern, key->probes) {
		bool is_used = false;

		for (struct probe_declaration *probe = provider->probes; probe; probe = probe->next) {
			if (fnmatch(pattern->glob, probe->name, 0) != 0)
				continue;
			set_key(parser, probe, key);
			is_used = true;
		}
		if (!is_used)
			FAIL(parser, key->position, "D_PROV_KEY", "no probe %s has been declared", pattern->glob);
	}
}

static struct provider *find_or_add(struct parser *parser, const char *name)
{
	struct provider **link = &parser->checker->program->providers;

	while (*link && strcmp((*link)->name, name) != 0)
		link = &(*link)->next;
	if (!*link) {
		count_entry(parser);
		*link = arena_new(parser->arena, sizeof(**link));
		(*link)->name = name;
	}
	return *link;
}

/* provider: "provider" identifier "{" (entry ";")* "}" ";"? */
void parse_provider(struct parser *parser)
{
	struct block block = {0};

	parser_expect(parser, "provider");
	const char *name = parser_expect_identifier(parser, "the provider's name").text;

	parser_expect(parser, "{");
	while (!parser_accept(parser, "}"))
		parse_entry(parser, &block);
	if (*lexer_skip_blanks(&parser->lexer) == ';')
		parser_take(parser);
	/* An entity rule depends on how its probes are declared, which a binary may tell. */
	if (block.entities && parser->checker->definitions.scope == SCOPE_SCRIPT)
		notes_read(parser->checker->notes,
		           &(struct description){.text = name, .provider = name, .module = "", .function = "", .name = ""},
		           false);
	struct provider *provider = find_or_add(parser, name);

	MOVE_ALL(block.provider.probes, provider->probes);
	MOVE_ALL(block.provider.trackers, provider->trackers);
	MOVE_ALL(block.provider.aliases, provider->aliases);
	MOVE_ALL(block.provider.gates, provider->gates);
	MOVE_ALL(block.provider.companions, provider->companions);
	MOVE_ALL(block.provider.remarks, provider->remarks);
	MOVE_ALL(block.provider.launchers, provider->launchers);
	list_each (key, block.provider.keys)
		set_keys(parser, provider, key);
	MOVE_ALL(block.provider.keys, provider->keys);
	list_each (entity, block.entities)
		add_rules(parser, provider, entity);
}
