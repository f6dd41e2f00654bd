/* Any bytes as a script, as a description on the command line or as a binary's note, through to generated code. */
#include <stdint.h>
#include <stdlib.h>

#include "codegen/codegen.h"
#include "match/declared.h"
#include "provider/providers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const enum source_kind kinds[] = {SOURCE_SCRIPT, SOURCE_SCRIPT, SOURCE_OPERAND, SOURCE_DECLARATIONS};
	static const char *const arguments[] = {"fuzz.d", "-7", "name", "two words"};
	struct source source = {{"fuzz.d", (const char *)data, size}, kinds[size % ARRAY_SIZE(kinds)], FIELD_NAME, NULL};
	struct compile_request request = {&source,
	                                  1,
	                                  arguments,
	                                  ARRAY_SIZE(arguments),
	                                  1,
	                                  codegen_find_builtin,
	                                  .matcher = matcher_for_compiler(&provider_sources)};
	struct settings settings;
	struct error error = {0};

	settings_init(&settings);
	settings.argref = settings.destructive = true;
	struct program *program = program_compile(&request, &settings, &error);

	if (!program && (!error.tag || !error.text[0]))
		abort();
	if (program)
		compiled_script_free(compiled_script_new(program, &settings, size % 2, &error));
	program_free(program);
	return 0;
}
