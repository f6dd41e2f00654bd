/* The names of C++ and Rust symbols in stacks. */
#include "unit.h"

#include "util/buffer.h"
#include "util/demangle.h"

static void assert_named(const char *symbol, const char *expected)
{
	struct demangler demangler = {0};

	assert_string_equal(demangler_name(&demangler, symbol), expected);
	assert_string_equal(demangler_name(&demangler, symbol), expected);
	demangler_free(&demangler);
}

static void demangles_cxx(void **state)
{
	(void)state;
	assert_named("_ZN6shapes6SquareIiE5visitEPFvvEi", "shapes::Square<int>::visit(void (*)(), int)");
	assert_named("_ZdlPv@GLIBCXX_3.4", "operator delete(void*)");
	assert_named("_Z1fv.cold", "f() [clone .cold]");
}

/* rustc made these two from one method, with and without -C symbol-mangling-version=v0. */
static void demangles_both_schemes_of_rust(void **state)
{
	(void)state;
	assert_named("_ZN4shop4cart13Cart$LT$T$GT$5total17h4aa1d304f86ad724E", "shop::cart::Cart<T>::total");
	assert_named("_RNvMNtCsbxQjNsTKZZh_4shop4cartINtB2_4CartmE5totalB4_", "<shop::cart::Cart<u32>>::total");
}

static void leaves_other_names_alone(void **state)
{
	static const char *const names[] = {"", "main", "_Z", "_R", "_Zebra", "_RESET", "_ZN4shop9", "i"};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_named(names[i], names[i]);
}

static void gives_up_on_names_that_would_never_end(void **state)
{
	static const char binder[] = "_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE";
	struct buffer doubling = {0};

	(void)state;
	assert_named(binder, binder);
	/* f(p<int, int>, p<that, that>, ...), which is 2^35 times as long as its first parameter */
	buffer_add_string(&doubling, "_Z1f1pIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
		buffer_format(&doubling, "S_IS%c_S%c_E", *digit, *digit);
	assert_named(buffer_text(&doubling), buffer_text(&doubling));
	buffer_free(&doubling);
	assert_named("_Z1f1pIiiES_IS0_S0_E", "f(p<int, int>, p<p<int, int>, p<int, int> >)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(demangles_cxx),
		cmocka_unit_test(demangles_both_schemes_of_rust),
		cmocka_unit_test(leaves_other_names_alone),
		cmocka_unit_test(gives_up_on_names_that_would_never_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
