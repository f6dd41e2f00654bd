/* Writing the macros for each probe, and the note for all of them. */
#include "header/header.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "util/table.h"
#include "util/vector.h"

static const char probe_header[] =
#include "probe_header.inc"
	;

#define IDENTIFIER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* D knows more names for integers than a C file need have declared, so all but these go by their width. */
static const char *const portable_integers[] = {
	"char", "long", "unsigned long", "long long", "unsigned long long", "size_t", "intptr_t", "uintptr_t",
};

/* SystemTap's header takes an argument of any type, and programs rely on that: libvirt passes every one as a pointer.
 * As in that header, which lies in a system folder, the casts draw no warning. */
static const char conversions[] = "\n#if defined(__INCLUDE_LEVEL__) && __INCLUDE_LEVEL__\n"
								  "#pragma GCC system_header\n"
								  "#endif\n"
								  "#ifdef SDTTRACE_CHECK_TYPES\n"
								  "#define SDTTRACE_CAST_(type, value) (value)\n"
								  "#define SDTTRACE_NUMBER_(type, value) (value)\n"
								  "#else\n"
								  "#define SDTTRACE_CAST_(type, value) (type)(value)\n"
								  "#define SDTTRACE_NUMBER_(type, value) (type)(long long)(value)\n"
								  "#endif\n";

static bool is_bool(const struct type *type)
{
	return !strcmp(type->name, "bool") || !strcmp(type->name, "_Bool");
}

static void add_integer_type(struct buffer *out, const struct type *type)
{
	/* As a byte, 256 would be false. */
	if (is_bool(type)) {
		buffer_add_string(out, "SDTTRACE_BOOL_");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(portable_integers); i++) {
		if (!strcmp(type->name, portable_integers[i])) {
			buffer_add_string(out, type->name);
			return;
		}
	}
	buffer_format(out, "%sint%" PRIu32 "_t", type->is_signed ? "" : "u", type->size * 8);
}

static bool is_c_name(const char *name)
{
	return name && !name[strspn(name, IDENTIFIER_CHARACTERS " ")];
}

/* A probe only reads, so what a pointer points to is const, and either kind can be passed. Makefiles have sed put
 * `const` before each `char *` and `void *` of the header, so neither is spelled that way. */
static void add_type(struct buffer *out, const struct type *type)
{
	bool is_pointer = type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY;
	enum type_kind target = is_pointer ? type->target->kind : TYPE_VOID;

	if (type->kind == TYPE_INTEGER) {
		add_integer_type(out, type);
	} else if (type->kind == TYPE_FLOAT) {
		buffer_add_string(out, type->size == sizeof(float) ? "float" : "double");
	} else if (type->kind == TYPE_STRING) {
		buffer_add_string(out, "char const*");
	} else if (target == TYPE_INTEGER && !type->target->enumerators) {
		add_integer_type(out, type->target);
		buffer_add_string(out, " const*");
	} else {
		bool is_named = (target == TYPE_STRUCT || target == TYPE_UNION) && is_c_name(type->target->name);

		buffer_format(out, "%s const*", is_named ? type->target->name : "void");
	}
}

/* The macro's argN, as that type. */
static void add_value(struct buffer *out, const struct type *type, uint32_t index)
{
	buffer_format(out, "SDTTRACE_%s_(", type->kind == TYPE_INTEGER && !is_bool(type) ? "NUMBER" : "CAST");
	add_type(out, type);
	buffer_format(out, ", arg%" PRIu32 ")", index);
}

/* (type, name, value), as SDTTRACE_FIRE_ takes it. */
static void add_argument(struct buffer *out, const struct type *type, uint32_t index)
{
	if (!strcmp(type->name, PROVIDER_UNTYPED)) {
		buffer_format(out, "(__typeof__(1 ? (arg%" PRIu32 ") : 0), _%" PRIu32 ", arg%" PRIu32 ")", index, index, index);
		return;
	}
	buffer_add_char(out, '(');
	add_type(out, type);
	buffer_format(out, ", _%" PRIu32 ", ", index);
	add_value(out, type, index);
	buffer_add_char(out, ')');
}

static int check_probe(const struct provider *provider, const struct probe_declaration *probe, struct error *error)
{
	if (probe->spelling[strspn(probe->spelling, IDENTIFIER_CHARACTERS)])
		return source_error(error, probe->position, "D_PROV_BADNAME",
		                    "%s:::%s cannot become a macro: use only letters, digits and underscores", provider->name,
		                    probe->name);
	return 0;
}

/* `name` has `-` for the `__` that was written. */
static void add_macro_name(struct buffer *out, const char *name)
{
	for (; *name; name++)
		buffer_add_char(out, (char)(*name == '-' ? '_' : toupper((unsigned char)*name)));
}

/* A `#define` line holds only the macro's name and parameters: Erlang's makefile puts those lines in lower case. */
static void add_macros(struct buffer *out, const char *macro, const char *provider,
                       const struct probe_declaration *probe)
{
	char *stem = memory_format("%s_%s", provider, probe->spelling);

	buffer_format(out, "\nextern unsigned short %s_semaphore;\n#define %s_ENABLED() \\\n\t", stem, macro);
	if (probe->key) {
		buffer_format(out, "SDTTRACE_ANY_(\"%s_semaphore\", \"%s\")\n", stem, stem);
		buffer_format(out, "#define %s_WANTED(arg0) \\\n\tSDTTRACE_WANTS_(\"%s_semaphore\", \"%s\", ", macro, stem,
		              stem);
		add_value(out, probe->key->type, 0);
	} else {
		buffer_format(out, "SDTTRACE_TEST_(\"%s_semaphore\"", stem);
	}
	buffer_format(out, ")\n#define %s(", macro);
	for (uint32_t i = 0; i < probe->parameter_count; i++)
		buffer_format(out, "%sarg%" PRIu32, i ? ", " : "", i);
	buffer_format(out, ") \\\n\tSDTTRACE_FIRE_%s(\"%s\", \"%s\", ", probe->key ? "KEYED_" : "", provider,
	              probe->spelling);
	if (probe->key)
		buffer_format(out, "\"%s\", _%" PRIu32 ", ", stem, probe->key->argument);
	buffer_add_char(out, '_');
	for (uint32_t i = 0; i < probe->parameter_count; i++) {
		buffer_add_string(out, ", \\\n\t\t");
		add_argument(out, probe->parameters[i].type, i);
	}
	buffer_add_string(out, ")\n");
	free(stem);
}

static int claim_macro(struct table *macros, struct buffer *macro, const struct probe_declaration *probe,
                       struct error *error)
{
	struct table_entry *entry = table_put(macros, macro->bytes, macro->size);
	const struct probe_declaration *other = entry->value;

	entry->value = (void *)probe;
	if (!other)
		return 0;
	return source_error(error, probe->position, "D_PROV_PRDUP",
	                    "this probe and the one on line %" PRIu32 " would both define the macro %s: rename one",
	                    other->position.line, buffer_text(macro));
}

static int add_probe(struct buffer *out, struct table *macros, const struct provider *provider,
                     const struct probe_declaration *probe, struct error *error)
{
	struct buffer macro = {0};

	add_macro_name(&macro, provider->name);
	buffer_add_char(&macro, '_');
	add_macro_name(&macro, probe->name);
	bool has_failed = check_probe(provider, probe, error) || claim_macro(macros, &macro, probe, error);
	if (!has_failed) {
		add_macros(out, buffer_text(&macro), provider->name, probe);
		buffer_add_string(&macro, "_ENABLED");
		has_failed = claim_macro(macros, &macro, probe, error);
	}
	if (!has_failed && probe->key) {
		macro.size -= strlen("ENABLED");
		buffer_add_string(&macro, "WANTED");
		has_failed = claim_macro(macros, &macro, probe, error);
	}
	buffer_free(&macro);
	return has_failed ? -EINVAL : 0;
}

/* FNV-1a. It tells one set of declarations from another, for the include guard and the linker. */
static uint64_t fingerprint(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return hash;
}

/* An assembler's string inside C's. `*` and `?` are escaped too, for builds that run sed over `char *` in the header,
 * as Perl's does, and for trigraphs. */
static void add_note_text(struct buffer *out, const char *text)
{
	for (const char *line = text; *line; line += strcspn(line, "\n") + 1) {
		buffer_format(out, "\t\"%s\\\"", line == text ? "" : ",");
		for (const char *at = line; *at != '\n'; at++)
			buffer_format(out, isprint((unsigned char)*at) && !strchr("\"\\*?", *at) ? "%c" : "\\\\%03o",
			              (unsigned char)*at);
		buffer_add_string(out, "\\\\n\\\"\"\n");
	}
}

int header_write(struct buffer *out, const struct provider *providers, const char *declarations, struct error *error)
{
	uint64_t key = fingerprint(declarations);
	struct table macros = {0};
	int result = 0;

	buffer_format(out,
	              "/* Generated by sdttrace -h. The probes' macros are at the end. */\n"
	              "#ifndef SDTTRACE_PROVIDER_%016" PRIX64 "\n#define SDTTRACE_PROVIDER_%016" PRIX64 "\n\n"
	              "#include <stddef.h>\n#include <stdint.h>\n\n%s\n",
	              key, key, strstr(probe_header, "#ifndef"));
	buffer_format(out,
	              "/* The declarations, of which the linker keeps one copy. */\n"
	              "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
	              "SDTTRACE_NOTE_(\".ifndef .Lsdttrace.%" PRIx64 "\\n.set .Lsdttrace.%" PRIx64 ",1\\n\",\n"
	              "\t\"\\\"G\\\",\\\"note\\\",sdttrace.%" PRIx64 ",comdat\", \"0\",\n",
	              key, key, key);
	add_note_text(out, *declarations ? declarations : "\n");
	buffer_add_string(out, "\t, \".endif\");\n#pragma GCC diagnostic pop\n");
	buffer_add_string(out, conversions);
	list_each (provider, providers)
		list_each (probe, provider->probes)
			result = result ? result : add_probe(out, &macros, provider, probe, error);
	buffer_add_string(out, "\n#endif\n");
	table_free(&macros, NULL);
	return result;
}
