/* What the front end promises the later stages, and its limits. What scripts do is tested by tests/language/cases. */
#include "unit.h"

#include "codegen/codegen.h"
#include "lang/format.h"
#include "match/declared.h"
#include "provider/providers.h"
#include "util/buffer.h"

#define PROFILE                                                                                                    \
	"provider vm { probe task__run(string id, int n); probe task__end(int n, char *id); probe \"user-n*\"(short);" \
	"alias \"user-*\" = \"user-n*\"; entity id ends lingers task__end; entity arg0 \"task-*\"; };"

static struct source source_of(enum source_kind kind, const char *text)
{
	return (struct source){{"test.d", text, strlen(text)}, kind, FIELD_NAME, NULL};
}

static const struct source_list *give_notes(void *notes, const struct description *description, bool needs_types)
{
	(void)description, (void)needs_types;
	return notes;
}

/* A first source that is untrusted comes as a binary's note. */
static struct program *try_sources(const struct source *sources, size_t count, struct error *error)
{
	size_t note_count = sources->kind == SOURCE_UNTRUSTED;
	struct source_list notes = {{(struct source *)sources, note_count, 0}};
	struct compile_request request = {sources + note_count,
	                                  count - note_count,
	                                  .target = 4242,
	                                  .find_builtin = codegen_find_builtin,
	                                  .matcher = matcher_for_compiler(&provider_sources),
	                                  .notes = {&notes, give_notes}};
	struct settings settings;

	settings_init(&settings);
	return program_compile(&request, &settings, error);
}

static struct program *compile_pair(enum source_kind kind, const char *declarations, const char *script)
{
	struct source sources[] = {source_of(kind, declarations), source_of(SOURCE_OPERAND, script)};
	struct error error;
	struct program *program = try_sources(sources, ARRAY_SIZE(sources), &error);

	if (!program)
		fail_msg("%s", error.text);
	return program;
}

static struct program *compile(const char *script)
{
	return compile_pair(SOURCE_PROFILE, PROFILE, script);
}

static void descriptions_fill_from_the_right(void **state)
{
	static const struct {
		enum description_field field;
		const char *text, *fields;
	} rows[] = {
		{FIELD_NAME, "a", ":::a"},
		{FIELD_NAME, "a:b", "::a:b"},
		{FIELD_NAME, "vm$target:*::[a-z]?", "vm4242:*::[a-z]?"},
		{FIELD_FUNCTION, "a:b", ":a:b:"},
		{FIELD_MODULE, "libstdc++.so.6", ":libstdc++.so.6::"},
		{FIELD_PROVIDER, "a", "a:::"},
		{FIELD_NAME, "int-entry", ":::int-entry"},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct source source = {{"test.d", rows[i].text, strlen(rows[i].text)}, SOURCE_OPERAND, rows[i].field, NULL};
		struct error error;
		struct program *program = try_sources(&source, 1, &error);

		assert_non_null(program);
		const struct description *found = program->clauses->descriptions;

		assert_string_equal(
			arena_format(&program->arena, "%s:%s:%s:%s", found->provider, found->module, found->function, found->name),
			rows[i].fields);
		assert_false(program->clauses->has_body);
		program_free(program);
	}
}

static void nothing_is_implicit(void **state)
{
	struct program *program = compile("struct s { long a, b; } *p; char c; x { c = p[2 + 1].b; }");
	const struct node *value = program->clauses->statements->right;

	(void)state;
	assert_int_equal(value->kind, NODE_CAST);
	assert_int_equal(value->left->member->offset, 8);
	assert_int_equal(value->left->left->kind, NODE_DEREFERENCE);
	assert_int_equal(value->left->left->left->right->value, 48);
	program_free(program);
}

static void only_what_is_evaluated_counts_as_used(void **state)
{
	struct program *program = compile("self int v; x /arg1/ { trace(sizeof(arg2 + self->v) + arg11 + thread->v); }"
	                                  "x { trace(0 && arg3); self->v++; }");

	(void)state;
	assert_int_equal(program->clauses->arguments_read, 1 << 1 | 1 << 11);
	assert_false(program->clauses->uses_self);
	assert_int_equal(program->clauses->next->arguments_read, 0);
	assert_true(program->clauses->next->uses_self);
	program_free(program);
}

static void formats_become_pieces(void **state)
{
	struct program *program = compile("x { printf(\"a%%b%-*.3s!\", 1, \"s\"); }");
	const struct format_piece *first = program->clauses->statements->format->pieces, *second = first->next;

	(void)state;
	assert_string_equal(first->text, "a%");
	assert_int_equal(first->conversion, 0);
	assert_true(second->conversion == 's' && second->aligns_left);
	assert_int_equal(second->width, FORMAT_STAR);
	assert_int_equal(second->precision, 3);
	assert_string_equal(second->next->text, "!");
	program_free(program);
}

static void entity_rules_follow_each_declaration(void **state)
{
	struct program *program = compile("x");
	const struct provider *vm = provider_find(program->providers, "vm");
	const struct entity_rule *end = provider_find_entity_rule(vm, "task-end");

	(void)state;
	assert_true(end->role == ENTITY_ENDS && end->lingers && end->is_text && end->argument == 1);
	assert_true(provider_find_entity_rule(vm, "task-run")->is_text);
	assert_false(provider_find_entity_rule(vm, "task-undeclared")->is_text);
	assert_null(provider_find_entity_rule(vm, "user-n1"));
	program_free(program);
}

static void entities_are_met_only_where_descriptions_can_match(void **state)
{
	static const struct {
		const char *description;
		bool meets;
	} rows[] = {
		{"vm$target:::task-run", true},
		{"v*:::*-run", true},
		{"vm:task__end", true},
		{":::", true},
		{"vm:::user-7", false},
		{"vmx:::task-run", false},
		{"syscall:::", false},
		{"BEGIN", false},
		{"tick-1s", false},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct program *program = compile(rows[i].description);

		if (program->may_meet_entities != rows[i].meets)
			fail_msg("%s", rows[i].description);
		program_free(program);
	}
}

static void an_alias_leads_to_its_declaration(void **state)
{
	struct program *program = compile("vm:user-703 { x = args[0]; }");
	char *name = probe_alias_expand(program->providers->aliases, "user-7*");

	(void)state;
	assert_string_equal(program->variables->type->name, "short");
	assert_string_equal(name, "user-n7*");
	assert_null(probe_alias_expand(program->providers->aliases, "other-7"));
	free(name);
	program_free(program);
}

static void a_note_cannot_change_a_script(void **state)
{
	static const char *const notes[] = {
		"typedef char uint64_t; enum { NULL = 1, x = 2 };",
		"BEGIN { system(\"true\"); }",
		"#pragma D option strsize=2\n",
		"string x;",
		"typedef int a[sizeof(x = \"text\")];",
		"typedef int a[++self->y];",
		"typedef int a[@y];",
		"typedef int a[(@y = count())];",
		"inline int NULL = 1;",
		"provider vm { gate a by b; };",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		struct program *program =
			compile_pair(SOURCE_UNTRUSTED, notes[i], "BEGIN { x = sizeof(uint64_t) + sizeof(string) + NULL; }");

		assert_int_equal(program->clause_count, 1);
		assert_int_equal(program->clauses->statements->right->value, 8 + 256);
		assert_int_equal(program->variable_count, 1);
		assert_int_equal(program->aggregation_count, 0);
		assert_null(program->providers);
		program_free(program);
	}
}

/* In `repeated`, # is the number of the repetition and ~ the one before it. */
struct growth {
	const char *start, *repeated, *middle, *closing, *end;
	unsigned accepted, refused;
};

static bool accepts(const struct growth *growth, unsigned count)
{
	struct buffer text = {0};
	struct error error;

	buffer_add_string(&text, growth->start);
	for (unsigned i = 1; i <= count; i++) {
		for (const char *at = growth->repeated; *at; at++) {
			if (*at == '#' || *at == '~')
				buffer_format(&text, "%u", i - (*at == '~'));
			else
				buffer_add_char(&text, *at);
		}
	}
	buffer_add_string(&text, growth->middle);
	for (unsigned i = 0; i < count; i++)
		buffer_add_string(&text, growth->closing);
	buffer_add_string(&text, growth->end);
	struct source source = source_of(SOURCE_SCRIPT, buffer_text(&text));
	struct program *program = try_sources(&source, 1, &error);
	bool is_accepted = program != NULL;

	if (!is_accepted && strcmp(error.tag, "D_LIMIT") != 0)
		fail_msg("%s", error.text);
	program_free(program);
	buffer_free(&text);
	return is_accepted;
}

static void growth_ends_at_a_stated_limit(void **state)
{
	static const struct growth growths[] = {
		{"x { ", "(", "pid", ")", " }", 1000, 100000},
		{"x { ", "!", "pid", "", " }", 1000, 100000},
		{"x { ", "pid + ", "1", "", " }", 1000, 100000},
		{"x { ", "pid ? 1 : ", "0", "", " }", 1000, 100000},
		{"x { ", "if (pid) { ", "", "}", " }", 1000, 100000},
		{"x { ", "1;", "", "", " }", 50000, 500001},
		{"x { @[", "1, ", "1", "", "] = count(); }", 31, 32},
		{"", "x { }", "", "", "", 2000, 2001},
		{"", "x, ", "x { }", "", "", 9999, 10000},
		{"int ", "(*", "p", ")", ";", 1000, 100000},
		{"int ", "a", "", "", ";", 1024, 1025},
		{"struct s { ", "int m#;", "", "", "};", 4096, 4097},
		{"struct s0 { int m; };", "struct s# { struct s~ m; };", "", "", "", 64, 65},
		{"inline int i0 = pid;", "inline int i# = i~ + i~;", "", "", "", 10, 64},
		{"provider p { ", "probe p#();", "", "", "};", 2000, 10001},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(growths); i++)
		if (!accepts(&growths[i], growths[i].accepted) || accepts(&growths[i], growths[i].refused))
			fail_msg("%s%s", growths[i].start, growths[i].repeated);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(descriptions_fill_from_the_right),
		cmocka_unit_test(nothing_is_implicit),
		cmocka_unit_test(only_what_is_evaluated_counts_as_used),
		cmocka_unit_test(formats_become_pieces),
		cmocka_unit_test(entity_rules_follow_each_declaration),
		cmocka_unit_test(entities_are_met_only_where_descriptions_can_match),
		cmocka_unit_test(an_alias_leads_to_its_declaration),
		cmocka_unit_test(a_note_cannot_change_a_script),
		cmocka_unit_test(growth_ends_at_a_stated_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
