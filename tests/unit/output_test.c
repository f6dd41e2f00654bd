/* Conversions against libc's, JSON against jansson's reader, and the layouts that need no script. */
#include "unit.h"

#include <jansson.h>
#include <stdio.h>

#include "output/json.h"
#include "output/printf.h"

static struct settings settings = {.strsize = 4, .stackindent = 2};
static struct style style = {.settings = &settings};
static struct buffer out;

static void assert_written(const char *expected)
{
	assert_string_equal(buffer_text(&out), expected);
	buffer_free(&out);
}

static void convert(const struct format_piece *piece, struct value value)
{
	printf_add_conversion(&out, &style, piece, &(struct printf_arguments){.values = &value, .count = 1});
}

static struct value text(const char *bytes)
{
	return (struct value){.kind = VALUE_TEXT, .bytes = bytes, .size = (uint32_t)strlen(bytes)};
}

static void compare_with_libc(unsigned flags, int width, int precision, char conversion, int64_t number)
{
	struct format_piece piece = {
		.conversion = conversion,
		.is_alternate = flags & 1,
		.pads_with_zeros = flags & 2,
		.aligns_left = flags & 4,
		.shows_plus = flags & 8,
		.shows_space = flags & 16,
		.width = width,
		.precision = precision,
	};
	char format[16] = "%", expected[64];
	size_t length = 1;

	for (unsigned bit = 0; bit < 5; bit++)
		if (flags & 1U << bit)
			format[length++] = "#0-+ "[bit];
	snprintf(format + length, sizeof(format) - length, "*.*ll%c", conversion);
	snprintf(expected, sizeof(expected), format, width, precision, (long long)number);
	convert(&piece, value_from_signed(number));
	assert_written(expected);
}

static void integers_print_as_in_c(void **state)
{
	static const int64_t numbers[] = {0, 1, -1, 255, -4096, INT64_MAX, INT64_MIN};
	static const int sizes[] = {0, 1, 5, 30};

	(void)state;
	for (const char *conversion = "diuoxX"; *conversion; conversion++)
		for (unsigned flags = 0; flags < 32; flags++)
			for (size_t i = 0; i < ARRAY_SIZE(numbers) * ARRAY_SIZE(sizes); i++)
				for (int precision = FORMAT_ABSENT; precision < 7; precision++)
					compare_with_libc(flags, sizes[i % ARRAY_SIZE(sizes)], precision, *conversion,
					                  numbers[i / ARRAY_SIZE(sizes)]);
}

static void the_type_sets_size_and_sign(void **state)
{
	struct format_piece piece = {.conversion = 'x', .width = FORMAT_ABSENT, .precision = FORMAT_ABSENT};

	(void)state;
	convert(&piece, value_from_word(&type_int, UINT64_MAX));
	assert_written("ffffffff");
	piece.conversion = 'd';
	convert(&piece, value_from_word(&type_uint64, UINT64_MAX));
	assert_written("18446744073709551615");
	convert(&piece, value_from_word(&type_char, 0x1fe));
	assert_written("-2");
}

static void a_traced_width_is_bounded(void **state)
{
	struct format_piece piece = {.conversion = 's', .width = FORMAT_STAR, .precision = FORMAT_ABSENT};
	struct value values[] = {value_from_signed(INT64_MIN), text("x")};

	(void)state;
	printf_add_conversion(&out, &style, &piece, &(struct printf_arguments){.values = values, .count = 2});
	assert_int_equal(out.size, 1 << 20);
	assert_int_equal(out.bytes[0], 'x');
	buffer_free(&out);
}

static void unprintables_are_escaped(void **state)
{
	struct format_piece piece = {.conversion = 'S', .width = FORMAT_ABSENT, .precision = FORMAT_ABSENT};

	(void)state;
	convert(&piece, text("a\t\"\\\033\377"));
	assert_written("a\\t\\\"\\\\\\033\\377");
	text_add_utf8(&out, &style, &(struct value){.kind = VALUE_TEXT, .bytes = "é\377\\xff\\n", .size = 9});
	assert_written("é\\xff\\x5cxff\\n");
}

static void name_symbol(void *context, uint32_t pid, uint64_t address, struct symbol_names *names)
{
	(void)context;
	if (pid == 7 && address >= 0x100)
		*names = (struct symbol_names){"libx.so", address >= 0x200 ? "work" : NULL, .offset = address - 0x200};
}

static void a_stack_shows_what_is_known_of_each_frame(void **state)
{
	uint64_t frames[] = {0x210, 0x200, 0x100, 0x10};
	struct style named = {.settings = &settings, .names.symbol = name_symbol};

	(void)state;
	text_add_trace(&out, &named, &(struct value){VALUE_STACK, sizeof(frames), 7, true, .bytes = (char *)frames});
	assert_written("\n  libx.so`work+0x10\n  libx.so`work\n  libx.so`0x100\n  0x10\n  [stack cut]\n");
}

static void a_dump_pads_its_last_row(void **state)
{
	(void)state;
	text_add_dump(&out, "0123456789abcde\377\n", 17);
	assert_written("\n             0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f  0123456789abcdef\n"
	               "         0: 30 31 32 33 34 35 36 37 38 39 61 62 63 64 65 ff  0123456789abcde.\n"
	               "        10: 0a                                               .\n");
}

static void counts_of_both_signs_share_the_bar(void **state)
{
	struct tally_bucket counts[] = {{1, -1}, {2, 3}};
	struct aggregation aggregation = {.buckets = {BUCKETS_LINEAR, 0, 2, .step = 1}};

	(void)state;
	text_add_histogram(&out, &(struct tally){.count = 2, .buckets = {counts, 2, 2}},
	                   &(struct measure){&aggregation, AGGREGATOR_HISTOGRAM, 1, false});
	assert_written("\n           value  ------------- Distribution ------------- count    \n"
	               "             < 0                     |                     0        \n"
	               "               0                @@@@@|                     -1       \n"
	               "               1                     |@@@@@@@@@@@@@@@      3        \n"
	               "            >= 2                     |                     0        \n");
}

static void any_two_bytes_make_a_json_string(void **state)
{
	(void)state;
	for (unsigned pair = 0; pair <= UINT16_MAX; pair++) {
		char bytes[] = {(char)(pair >> 8), (char)pair};
		bool is_exact = json_write_string(&out, bytes, sizeof(bytes));
		json_t *read = json_loadb(out.bytes, out.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);

		assert_true(json_is_string(read));
		assert_int_equal(is_exact, json_string_length(read) == 2 && memcmp(json_string_value(read), bytes, 2) == 0);
		json_decref(read);
		out.size = 0;
	}
	buffer_free(&out);
}

static void json_quotes_what_a_double_would_round(void **state)
{
	(void)state;
	json_write_signed(&out, 1 - (1LL << 53));
	assert_written("-9007199254740991");
	json_write_signed(&out, 1LL << 53);
	assert_written("\"9007199254740992\"");
	json_write_signed(&out, INT64_MIN);
	assert_written("\"-9223372036854775808\"");
	json_write_double(&out, 0.1);
	assert_written("0.1");
	json_write_double(&out, -__builtin_inf());
	assert_written("\"-inf\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_print_as_in_c),
		cmocka_unit_test(the_type_sets_size_and_sign),
		cmocka_unit_test(a_traced_width_is_bounded),
		cmocka_unit_test(unprintables_are_escaped),
		cmocka_unit_test(a_stack_shows_what_is_known_of_each_frame),
		cmocka_unit_test(a_dump_pads_its_last_row),
		cmocka_unit_test(counts_of_both_signs_share_the_bar),
		cmocka_unit_test(any_two_bytes_make_a_json_string),
		cmocka_unit_test(json_quotes_what_a_double_would_round),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
