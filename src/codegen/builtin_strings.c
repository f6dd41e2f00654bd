/* Built-in string functions. */
#include "codegen/builtin.h"

/* strtok() is the only string function that takes NULL, which means to continue in the previous string. */
static void emit_strtok(struct generator *generator, const struct node *call)
{
	emit_value(generator, call->arguments);

	struct slot string = generator_save(generator, R0);

	emit_present_value(generator, call->arguments->next);
	code_move(generator->code, R4, R0);
	generator_temporary(generator, R2, generator->compiled->layout.string_room);
	generator_restore(generator, R3, string);
	generator_call_checked(generator, "string_token");
}

const struct descriptor builtin_strings[] = {
	{FUNCTION("strlen", "size_t (string)"), RUNTIME_CALL("string_length", "0")},
	{FUNCTION("strjoin", "string (string, string)"), RUNTIME_CALL("string_join", "t01")},
	{FUNCTION("substr", "string (string, int, int?)"), RUNTIME_CALL("string_part", "t012"), .number = INT32_MAX * 2LL},
	{FUNCTION("index", "int (string, string, int?)"), RUNTIME_CALL("string_index", "012")},
	{FUNCTION("rindex", "int (string, string, int?)"), RUNTIME_CALL("string_last_index", "012"), .number = INT32_MAX},
	{FUNCTION("strchr", "string (string, char)"), RUNTIME_CALL("string_find_character", "01n"), .number = false},
	{FUNCTION("strrchr", "string (string, char)"), RUNTIME_CALL("string_find_character", "01n"), .number = true},
	{FUNCTION("strstr", "string (string, string)"), RUNTIME_CALL("string_find", "01")},
	{FUNCTION("strtok", "string (string, string)"), .emit = emit_strtok, .needs = NEED_TOKENS},
	{FUNCTION("toupper", "string (string)"), RUNTIME_CALL("string_change_case", "t0n"), .number = 'a'},
	{FUNCTION("tolower", "string (string)"), RUNTIME_CALL("string_change_case", "t0n"), .number = 'A'},
	{FUNCTION("basename", "string (string)"), RUNTIME_CALL("path_base", "t0")},
	{FUNCTION("dirname", "string (string)"), RUNTIME_CALL("path_directory", "t0")},
	{FUNCTION("cleanpath", "string (string)"), RUNTIME_CALL("path_clean", "t0")},
	{FUNCTION("lltostr", "string (int64_t, int?)"), RUNTIME_CALL("number_to_string", "ft01!"), .number = 10},
	{FUNCTION("strtoll", "int64_t (string, int?)"), RUNTIME_CALL("string_to_number", "f01!"), .number = 10},
	{FUNCTION("json", "string (string, string)"), RUNTIME_CALL("json_select", "t01")},
	{FUNCTION("sqlshape", "string (string)"), RUNTIME_CALL("sql_shape", "t0")},
	{.emit = NULL},
};
