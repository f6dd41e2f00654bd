/* Perl: its offsets, and the names of its subs. */
#include "stacks/language.h"

#define KNOWN "Perl 5.36 to 5.44, with threads or with one interpreter, and with plain doubles"

static const struct version {
	unsigned minor;
	struct abi_perl offsets;
} versions[] = {
#include "stacks/offsets_perl.inc"
};

/* Wider numbers move the members of every value. */
static bool has_wide_numbers(const struct runtime_file *file)
{
	const struct symbol *symbol = runtime_symbol(file, "PL_bincompat_options");
	char options[1024] = "";

	if (symbol && symbol->size < sizeof(options))
		runtime_read(file, symbol->name, 0, options, symbol->size);
	return strstr(options, "USE_LONG_DOUBLE") || strstr(options, "USE_QUADMATH");
}

/* Ops are numbered afresh in each version. The first of the class OA_COP is nextstate. */
static uint32_t find_nextstate(const struct runtime_file *file)
{
	const uint32_t class_mask = 0xf00, cop_class = 0xa00;
	uint32_t traits[256] = {0}, type = 0;

	runtime_read(file, "PL_opargs", 0, traits, sizeof(traits));
	while (type < ARRAY_SIZE(traits) && (traits[type] & class_mask) != cop_class)
		type++;
	return type;
}

static bool describe(const struct runtime_file *file, struct abi_runtime *runtime)
{
	static const char *const landmarks[ABI_PERL_FILE] = {
		[ABI_PERL_RUNOPS] = "Perl_runops_standard",
		[ABI_PERL_RUNOPS_DEBUG] = "Perl_runops_debug",
		[ABI_PERL_RUN] = "perl_run",
		[ABI_PERL_PARSE] = "perl_parse",
		[ABI_PERL_DESTRUCT] = "perl_destruct",
		[ABI_PERL_CALL_SV] = "Perl_call_sv",
		[ABI_PERL_EVAL_SV] = "Perl_eval_sv",
		[ABI_PERL_OVERLOAD] = "Perl_amagic_call",
	};
	bool is_threaded = runtime_symbol(file, "PL_thr_key");
	uint8_t minor = 0;

	if (!runtime_read(file, "PL_version", 0, &minor, sizeof(minor)))
		return runtime_refuse(file, KNOWN, "a Perl that does not tell its version");
	if (has_wide_numbers(file) || !(is_threaded || runtime_symbol(file, "PL_curcop")))
		return runtime_refuse(file, KNOWN, "an unusual build of Perl 5.%u", minor);
	for (const struct version *version = versions; version < versions + ARRAY_SIZE(versions); version++) {
		/* No Debian has the headers of 5.38. The rows before and after it are the same. */
		if (version->minor != (minor == 38 ? 36U : minor) || version->offsets.is_threaded != is_threaded)
			continue;
		runtime->language = ABI_LANGUAGE_PERL;
		runtime->perl = version->offsets;
		runtime->perl.nextstate = find_nextstate(file);
		runtime->roots[ABI_PERL_INTERPRETER] = runtime_address(file, is_threaded ? "PL_curinterp" : "PL_curcop");
		runtime->roots[ABI_PERL_THREAD_KEY] = runtime_address(file, is_threaded ? "PL_thr_key" : "PL_curstackinfo");
		for (int i = 0; i < ABI_PERL_FILE; i++)
			runtime_set_landmark(file, runtime, i, landmarks[i]);
		runtime->landmarks[ABI_PERL_FILE].start = file->region->start;
		runtime->landmarks[ABI_PERL_FILE].size = file->region->end - file->region->start;
		return true;
	}
	return runtime_refuse(file, KNOWN, "Perl 5.%u", minor);
}

static bool add_name(struct buffer *out, const struct function *function)
{
	if (function->kind == ABI_FUNCTION_PERL) {
		buffer_format(out, "%s%s%s", function->scope, *function->scope ? "::" : "", function->name);
		return strcmp(function->name, "__ANON__") == 0;
	}
	buffer_add_string(out, function->kind == ABI_FUNCTION_PERL_MAIN      ? "(main)"
	                       : function->kind == ABI_FUNCTION_PERL_EVAL    ? "(eval)"
	                       : function->kind == ABI_FUNCTION_PERL_REQUIRE ? "(require)"
	                                                                     : "(sort)");
	return function->kind == ABI_FUNCTION_PERL_REQUIRE;
}

const struct language language_perl = {"Perl_runops_standard", "libperl", describe, add_name};
