/* Matching descriptions to probes, suggesting near names, and naming system calls. */
#include "unit.h"

#include <sys/syscall.h>

#include "match/suggest.h"
#include "provider/syscall_names.h"

#define QUERY(...) (&(struct probe_query){__VA_ARGS__})
#define PAIR(first, second) QUERY(.function = (first), .name = (second), .has_two_fields = true)

static const struct probe_name entry = {"perl", "perl", "Perl_pp_entersub.cold", "sub-entry", 42, NULL, 0};

static void test_fields(void **state)
{
	(void)state;
	assert_true(match_probe(QUERY(.name = ""), &entry));
	assert_true(match_probe(QUERY(.provider = "perl", .module = "p?rl", .name = "sub__entry"), &entry));
	assert_true(match_probe(QUERY(.function = "Perl_pp_entersub", .name = "sub-*"), &entry));
	assert_false(match_probe(QUERY(.function = "Perl_pp"), &entry));
	assert_false(match_probe(QUERY(.name = "sub_entry"), &entry));
	assert_false(match_probe(QUERY(.module = "python"), &entry));
}

static void test_provider_and_pid(void **state)
{
	const struct probe_name in_file = {.provider = "sqlite3", .pid = MATCH_ANY_PID};
	const struct probe_name kernel = {.provider = "syscall", .pid = MATCH_NO_PID};

	(void)state;
	assert_true(match_provider("perl42", &entry));
	assert_true(match_provider("perl*", &entry));
	assert_true(match_provider("*42", &entry));
	assert_false(match_provider("perl4", &entry));
	assert_true(match_provider("sqlite3", &in_file));
	assert_true(match_provider("sqlite3777", &in_file));
	assert_false(match_provider("sqlite777", &in_file));
	assert_false(match_provider("syscall0", &kernel));
	assert_int_equal(match_query_pid(QUERY(.provider = "erlang4242")), 4242);
	assert_int_equal(match_query_pid(PAIR("erlang7", "x")), 7);
	assert_int_equal(match_query_pid(QUERY(.provider = "erlang*")), 0);
}

static void test_two_fields(void **state)
{
	(void)state;
	assert_true(match_probe(PAIR("perl", "sub-entry"), &entry));
	assert_true(match_probe(PAIR("perl42", "sub-entry"), &entry));
	assert_true(match_probe(PAIR("Perl_pp_entersub", "sub-entry"), &entry));
	assert_false(match_probe(PAIR("perl", "sub-return"), &entry));
	assert_false(match_probe(QUERY(.function = "perl", .name = "sub-entry"), &entry));
}

static void test_module_names(void **state)
{
	const struct object libc = {.name = "libc-2.31.so", .soname = "libc.so.6"};
	const struct object python = {.name = "python3.11", .is_program = true};

	(void)state;
	assert_true(match_module("libc", &libc));
	assert_true(match_module("libc.so", &libc));
	assert_true(match_module("libc.so.6", &libc));
	assert_false(match_module("lib", &libc));
	assert_false(match_module("a.out", &libc));
	assert_true(match_module("a.out", &python));
	assert_true(match_module("python3", &python));
	assert_true(match_module("python", &python));
	assert_false(match_module("python3.1", &python));
}

static void assert_suggests(const struct probe_query *query, const char *expected)
{
	static const char *const plain[] = {"process-spawn", "process-exit", "gc_major-start", "gc_minor-start"};
	struct probe_name probe = {"erlang", "beam.smp", "work", NULL, 42, NULL, 0};
	struct suggestions suggestions = {.query = query};
	struct arena arena = {0};
	struct buffer line = {0};

	for (size_t i = 0; i < 951 + ARRAY_SIZE(plain); i++) {
		probe.name = i < 951 ? arena_format(&arena, "user_trace-n%zu", i) : plain[i - 951];
		suggestions_offer(&suggestions, &probe);
	}
	suggestions_finish(&suggestions, &line);
	assert_string_equal(buffer_text(&line), expected);
	buffer_free(&line);
	arena_free(&arena);
}

static void test_suggestions(void **state)
{
	(void)state;
	assert_suggests(QUERY(.provider = "erlang", .name = "user_trace-1000"),
	                "nearest: user_trace-n100; there are user_trace-n0 to user_trace-n950");
	assert_suggests(PAIR("erlang", "process-sapwn"), "nearest: process-spawn");
	assert_suggests(QUERY(.name = "start"), "nearest: gc_major-start, gc_minor-start");
	assert_suggests(QUERY(.provider = "erlnag42", .name = "process-exit"), "nearest: erlang:::process-exit");
	assert_suggests(QUERY(.module = "bean.smp", .name = "process-exit"), "nearest: erlang:beam.smp::process-exit");
}

static void test_system_calls(void **state)
{
	(void)state;
	assert_string_equal(syscall_name(SYSCALL_ABI_NATIVE, SYS_openat), "openat");
	assert_string_equal(syscall_name(SYSCALL_ABI_NATIVE, 462), "mseal");
	assert_int_equal(syscall_number(SYSCALL_ABI_NATIVE, "fcntl"), SYS_fcntl);
	assert_int_equal(syscall_number(SYSCALL_ABI_NATIVE, "no_such_call"), -1);
	assert_null(syscall_name(SYSCALL_ABI_NATIVE, SYSCALL_NUMBER_LIMIT));
#ifdef __x86_64__
	assert_string_equal(syscall_name(SYSCALL_ABI_COMPAT, 4), "write");
#else
	assert_null(syscall_name(SYSCALL_ABI_COMPAT, 4));
#endif
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_fields),      cmocka_unit_test(test_provider_and_pid),
		cmocka_unit_test(test_two_fields),  cmocka_unit_test(test_module_names),
		cmocka_unit_test(test_suggestions), cmocka_unit_test(test_system_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
