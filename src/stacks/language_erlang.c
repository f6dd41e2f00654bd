/* Erlang/OTP: its offsets, and the names of its functions. */
#include <ctype.h>

#include "abi/machine.h"
#include "stacks/erlang_variables.h"
#include "stacks/language.h"

#define KNOWN "OTP 25, 27 and 29 on x86-64 with glibc"

/* Options and patches change the Process struct, so each release has several. */
static const struct version {
	unsigned release, has_jit, process_size;
	struct abi_erlang offsets;
} versions[] = {
#include "stacks/offsets_erlang.inc"
};

static void describe_code(const struct runtime_file *file, bool has_jit, struct abi_runtime *runtime)
{
	const struct symbol *named_index = runtime_symbol(file, "the_active_code_index");
	uint64_t index = named_index ? named_index->address : 0;
	uint64_t ranges = has_jit ? erlang_find_ranges(file->region->object, &index) : 0;

	if (!ranges) {
		runtime_refuse(file, "the JIT of " KNOWN,
		               has_jit ? "an Erlang VM whose table of modules is not to be found" : "Erlang's interpreter");
		return;
	}
	runtime->roots[ABI_ERLANG_CODE_INDEX] = file->region->bias + index;
	runtime->roots[ABI_ERLANG_RANGES] = file->region->bias + ranges;
	runtime_set_landmark(file, runtime, ABI_ERLANG_DIRTY_MAIN, "erts_dirty_process_main");
	runtime_set_landmark(file, runtime, ABI_ERLANG_SCHEDULE, "erts_schedule");
	vector_each (function, &object_symbols(file->region->object)->functions)
		if (strstr((*function)->name, "beam_jit_call_nif") && !strchr((*function)->name, '.'))
			runtime_set_landmark(file, runtime, ABI_ERLANG_CALL_NIF, (*function)->name);
}

/* Without a symbol, a variable is found by a function of the NIF interface that reads its member at `offset`. */
static uint64_t find_root(const struct runtime_file *file, const char *name, const char *reader, uint32_t offset)
{
	uint64_t address = runtime_address(file, name);
	uint64_t member = address ? 0 : erlang_find_variable(file->region->object, reader);

	return member ? file->region->bias + member - offset : address;
}

static bool has_layout(const struct runtime_file *file, const struct version *version)
{
	const struct symbol *process = runtime_symbol(file, "erts_invalid_process");

	return process ? process->size == version->process_size
	               : erlang_uses_offset(file->region->object, "enif_is_process_alive", version->offsets.process_state);
}

static bool describe(const struct runtime_file *file, struct abi_runtime *runtime)
{
	char text[3] = "";
	uint32_t has_jit = 0;
	unsigned release = runtime_read(file, "etp_otp_release", 0, text, sizeof(text) - 1)
	                       ? (unsigned)strtoul(text, NULL, 10)
	                       : erlang_find_release(file->region->object);
	bool is_known_release = false;

	if (!runtime_read(file, "etp_beamasm", 0, &has_jit, sizeof(has_jit)))
		has_jit = erlang_has_jit(file->region->object);
	for (const struct version *version = versions; version < versions + ARRAY_SIZE(versions); version++) {
		const struct abi_erlang *offsets = &version->offsets;

		is_known_release |= version->release == release;
		if (!ABI_MACHINE_X86 || !runtime->thread_keys || version->release != release || version->has_jit != has_jit ||
		    !has_layout(file, version))
			continue;
		runtime->roots[ABI_ERLANG_PROCESSES] =
			find_root(file, "erts_proc", "enif_is_process_alive", offsets->table_slots);
		runtime->roots[ABI_ERLANG_ATOMS] =
			find_root(file, "erts_atom_table", "enif_get_atom_length", offsets->atom_segments);
		if (!runtime->roots[ABI_ERLANG_PROCESSES] || !runtime->roots[ABI_ERLANG_ATOMS])
			break;
		runtime->language = ABI_LANGUAGE_ERLANG;
		runtime->erlang = *offsets;
		if (file->wants_frames)
			describe_code(file, has_jit, runtime);
		return true;
	}
	if (!release)
		return runtime_refuse(file, KNOWN, "an Erlang VM that does not tell its release");
	return runtime_refuse(file, KNOWN, "%sErlang/OTP %u", is_known_release ? "an unusual build of " : "", release);
}

static void add_atom(struct buffer *out, const char *atom)
{
	bool is_plain = islower((unsigned char)*atom);

	for (const char *at = atom; *at; at++)
		is_plain &= isalnum((unsigned char)*at) || *at == '_' || *at == '@';
	buffer_format(out, is_plain ? "%s" : "'%s'", atom);
}

/* The compiler calls a fun or a comprehension in f/1 `-f/1-fun-0-` or `-f/1-lc$^0/1-0-`. */
static bool add_name(struct buffer *out, const struct function *function)
{
	static const char elixir[] = "Elixir.";

	if (!strncmp(function->scope, elixir, strlen(elixir))) {
		buffer_format(out, "%s.%s", function->scope + strlen(elixir), function->name);
	} else {
		add_atom(out, function->scope);
		buffer_add_char(out, ':');
		add_atom(out, function->name);
	}
	buffer_format(out, "/%u", function->arity);
	return function->name[0] == '-' && function->name[1] && function->name[1] != '-';
}

const struct language language_erlang = {"enif_make_atom", "libbeam", describe, add_name};
