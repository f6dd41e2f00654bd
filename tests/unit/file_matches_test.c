/* Matching scripts to files. The files are made up here, so this needs no privilege and no fixture. */
#include "unit.h"

#include "codegen/codegen.h"
#include "elf/elf_file.h"
#include "match/declared.h"
#include "provider/providers.h"
#include "session/match_set.h"

#define PROFILE                                                                                                 \
	"provider vm { alias \"user-*\" = \"user-n*\"; gate call by trace; hazard crash \"it crashes\";"            \
	"hint call when environment(\"QUIET=*\") \"unset QUIET\"; warning send when !argument(\"-v\") \"give -v\";" \
	"entity arg0 runs call; entity arg0 leaves pause; entity arg0 ends done; };"

struct fixture {
	struct settings settings;
	struct program *program;
	struct match_set set;
	struct object program_file, library;
};

static void add_sites(struct object *object, const char *name, const char *const *probes)
{
	static struct elf_file no_sections;

	*object = (struct object){.name = name, .path = name, .file = &no_sections};
	for (uint64_t offset = 0x100; *probes; probes++, offset += 0x10)
		vector_push(&object->sites, (struct site){.provider = "vm",
		                                          .name = *probes,
		                                          .function = "work",
		                                          .offset = offset,
		                                          .semaphore_offset = offset + 0x1000});
}

static void open_fixture(struct fixture *fixture, const char *script, enum match_purpose purpose)
{
	struct source sources[] = {
		{{"profile", PROFILE, strlen(PROFILE)}, SOURCE_PROFILE, FIELD_NAME, NULL},
		{{"script", script, strlen(script)}, SOURCE_OPERAND, FIELD_NAME, NULL},
	};
	struct compile_request request = {sources, ARRAY_SIZE(sources), .find_builtin = codegen_find_builtin,
	                                  .matcher = matcher_for_compiler(&provider_sources)};
	struct error error;

	settings_init(&fixture->settings);
	fixture->program = program_compile(&request, &fixture->settings, &error);
	if (!fixture->program)
		fail_msg("%s", error.text);
	match_set_init(&fixture->set, fixture->program, &fixture->settings, &provider_sources, purpose, NULL);
	add_sites(&fixture->program_file, "vm",
	          (const char *[]){"user-n1", "user-n2", "send", "trace", "crash", "pause", "done", NULL});
	add_sites(&fixture->library, "libvm.so", (const char *[]){"call", "trace", "other", NULL});
}

static void close_fixture(struct fixture *fixture)
{
	match_set_free(&fixture->set);
	program_free(fixture->program);
	vector_free(&fixture->program_file.sites);
	vector_free(&fixture->library.sites);
}

static void assert_sites(const struct file_matches *matches, const char *expected)
{
	struct buffer names = {0};

	for (size_t i = 0; matches && i < matches->sites.count; i++)
		buffer_format(&names, "%s%s", i ? " " : "", matches->sites.items[i].site.name);
	assert_string_equal(buffer_text(&names), expected);
	buffer_free(&names);
}

static void assert_findings(const struct file_matches *matches, const char *expected)
{
	static const char *const kinds[] = {"notice", "skipped", "hazard", "hint"};
	struct buffer text = {0};

	vector_each (finding, &matches->findings)
		buffer_format(&text, "%s: %.*s;", kinds[finding->kind], (int)strcspn(finding->text, "\n"), finding->text);
	assert_string_equal(buffer_text(&text), expected);
	buffer_free(&text);
}

static void assert_matches(const char *script, struct match_subject subject, const char *sites, const char *findings)
{
	struct fixture fixture;

	open_fixture(&fixture, script, MATCH_TO_ENABLE);
	subject.object = &fixture.program_file;

	struct file_matches *matches = match_file(&fixture.set.requests, &fixture.set.ids, subject);

	assert_sites(matches, sites);
	assert_findings(matches, findings);
	file_matches_free(matches);
	close_fixture(&fixture);
}

static const struct match_subject for_all = {0}, for_42 = {.pid = 42};

static void test_names_and_aliases(void **state)
{
	(void)state;
	assert_matches("vm:::user-2", for_42, "user-n2", "");
	assert_matches("vm42:user__*", for_42, "user-n1 user-n2", "");
	assert_matches("vm43:::user-2", for_42, "", "");
	assert_matches("vm:libvm::user-2", for_42, "", "");
	assert_matches("BEGIN {} syscall:::entry", for_42, "", "");
}

static void test_an_addition_has_only_what_needs_its_pid(void **state)
{
	const char *script = "vm:::user-1 {} vm42:::user-2";

	(void)state;
	assert_matches(script, for_all, "user-n1", "");
	assert_matches(script, (struct match_subject){.pid = 42, .is_addition = true}, "user-n2", "");
}

static void test_hazards(void **state)
{
	(void)state;
	assert_matches("vm:::cr*", for_42, "",
	               "notice: skipping vm:::crash in vm: it crashes;skipped: vm:::crash in vm: it crashes;");
	assert_matches("vm:::crash", for_42, "", "hazard: vm:::crash in vm: it crashes;");
	assert_matches("#pragma D option destructive\nvm:::crash", for_42, "crash", "");
	assert_matches("#pragma D option destructive\nvm:::cr*", for_all, "",
	               "notice: skipping vm:::crash in vm: it crashes;skipped: vm:::crash in vm: it crashes;");
}

static void test_conditions_on_the_process(void **state)
{
	struct process_words plain = {.arguments = {"vm\0", .size = 3}}, verbose = {.arguments = {"vm\0-v", .size = 5}};

	(void)state;
	assert_matches("vm:::send", (struct match_subject){.pid = 42, .words = &plain}, "send",
	               "notice: warning: vm42: give -v;");
	assert_matches("vm:::send", (struct match_subject){.pid = 42, .words = &verbose}, "send", "");
	assert_matches("vm:::send", for_all, "send", "");
}

static void test_gates_and_hints(void **state)
{
	struct fixture fixture;

	(void)state;
	open_fixture(&fixture, "vm:::call", MATCH_TO_ENABLE);

	const struct file_matches *matches =
		match_set_add(&fixture.set, (struct match_subject){.object = &fixture.library})->matches;

	assert_sites(matches, "call");
	assert_findings(matches, "hint: unset QUIET;");
	assert_int_equal(matches->gates.count, 1);
	assert_int_equal(matches->gates.items[0], fixture.library.sites.items[1].semaphore_offset);
	assert_int_equal(fixture.set.outcomes.items[0].match_count, 1);
	assert_null(match_set_add(&fixture.set, (struct match_subject){.object = &fixture.library}));
	close_fixture(&fixture);
}

static void test_a_listing_leaves_nothing_out_and_its_ids_match(void **state)
{
	struct fixture fixture;

	(void)state;
	open_fixture(&fixture, "vm:::cr* {} 2002", MATCH_TO_LIST);
	assert_sites(match_set_add(&fixture.set, (struct match_subject){.object = &fixture.program_file})->matches,
	             "send crash");
	assert_string_equal(probe_ids_at(&fixture.set.ids, 1)->name, "BEGIN");
	assert_string_equal(probe_ids_at(&fixture.set.ids, 2002)->name, "send");
	close_fixture(&fixture);
}

static void assert_entity_sites(const char *script, const char *expected)
{
	for (int library_is_first = 0; library_is_first < 2; library_is_first++) {
		struct fixture fixture;

		open_fixture(&fixture, script, MATCH_TO_ENABLE);
		if (library_is_first)
			match_set_add(&fixture.set, (struct match_subject){.object = &fixture.library});

		struct matched_file *file =
			match_set_add(&fixture.set, (struct match_subject){.object = &fixture.program_file});

		match_set_add(&fixture.set, (struct match_subject){.object = &fixture.library});
		assert_sites(match_set_add_entity_sites(&fixture.set, file), expected);
		assert_null(match_set_add_entity_sites(&fixture.set, file));
		close_fixture(&fixture);
	}
}

static void test_entity_sites_do_not_depend_on_the_order_of_files(void **state)
{
	(void)state;
	assert_entity_sites("vm:::call { x++; }", "");
	assert_entity_sites("vm:::call { self->x++; }", "done");
	assert_entity_sites("vm:::call, vm:::done { self->x++; }", "");
	assert_entity_sites("vm:::call, vm:::other { self->x++; }", "pause done");
	assert_entity_sites("vm:::call, syscall::read:entry { self->x++; }", "pause done");
}

/* Whatever matches in some process, the compiler must have been told could match. */
static void test_the_compiler_and_files_agree(void **state)
{
	static const char *const globs[] = {"vm",      "vm42",           "vm*", "*2",      "*[0-9]", "v?4?",
	                                    "vm[!a]*", "*m[[:digit:]]2", "v*",  "\\vm4\\2"};
	static const char *const misses[] = {"v", "vmx", "vm4x", "*[a-l]", "42", "x*"};
	const struct matcher matcher = matcher_for_compiler(&provider_sources);
	const struct probe_name in_process = {.provider = "vm", .pid = 42};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(globs); i++) {
		assert_true(match_provider(globs[i], &in_process));
		assert_int_equal(matcher.provider(&(struct description){.provider = globs[i]}, "vm"), OVERLAP_BY_NAME);
	}
	for (size_t i = 0; i < ARRAY_SIZE(misses); i++)
		assert_int_equal(matcher.provider(&(struct description){.provider = misses[i]}, "vm"), OVERLAP_NONE);
}

static void assert_kind(const char *script, enum description_kind kind, size_t match_count)
{
	struct fixture fixture;

	open_fixture(&fixture, script, MATCH_TO_ENABLE);
	assert_int_equal(fixture.program->clauses->descriptions->kind, kind);
	assert_int_equal(fixture.set.outcomes.items[0].match_count, match_count);
	close_fixture(&fixture);
}

static void test_probes_in_no_file(void **state)
{
	(void)state;
	assert_kind("BEGIN", DESCRIPTION_BUILTIN_WITHOUT_ARGS, 1);
	assert_kind("dtrace:::", DESCRIPTION_BUILTIN, 3);
	assert_kind("tick-7ms", DESCRIPTION_BUILTIN_WITHOUT_ARGS, 1);
	assert_kind("syscall:vmlinux:read:", DESCRIPTION_BUILTIN, 2);
	assert_kind("read:entry", DESCRIPTION_OPEN, 1);
	assert_kind("tick-tock", DESCRIPTION_OPEN, 0);
	assert_kind("profile:::start", DESCRIPTION_OPEN, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_names_and_aliases),
		cmocka_unit_test(test_an_addition_has_only_what_needs_its_pid),
		cmocka_unit_test(test_hazards),
		cmocka_unit_test(test_conditions_on_the_process),
		cmocka_unit_test(test_gates_and_hints),
		cmocka_unit_test(test_a_listing_leaves_nothing_out_and_its_ids_match),
		cmocka_unit_test(test_entity_sites_do_not_depend_on_the_order_of_files),
		cmocka_unit_test(test_the_compiler_and_files_agree),
		cmocka_unit_test(test_probes_in_no_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
