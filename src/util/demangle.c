/* Demangling through libiberty, with bounds on what a hostile symbol table can make it do. */
#include "util/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdlib.h>

#undef ARRAY_SIZE /* libiberty has one too */
#include <libiberty/demangle.h>

enum {
	MAX_MANGLED = 4096,    /* libiberty keeps arrays as long as the name on its stack */
	MAX_DEMANGLED = 65536, /* back references can double the length at each step */
	MAX_BINDER_DIGITS = 2,
};

struct result {
	struct buffer *text;
	jmp_buf too_long;
};

/* libiberty's callbacks cannot fail, so the only way to stop it is to jump out. */
static void append(const char *piece, size_t size, void *context)
{
	struct result *result = context;

	if (result->text->size + size > MAX_DEMANGLED)
		longjmp(result->too_long, 1);
	buffer_add(result->text, piece, size);
}

/* In Rust's v0 scheme, "FG<count>_" and "DG<count>_" bind that many lifetimes, counted in base 62. libiberty loops over
 * them even where it prints nothing, so a count of ten digits would hang it. */
static bool has_huge_binder(const char *name)
{
	for (const char *at = strchr(name, 'G'); at; at = strchr(at + 1, 'G')) {
		size_t digits = 0;

		while (isalnum((unsigned char)at[1 + digits]))
			digits++;
		if (strchr("FD", at[-1]) && digits > MAX_BINDER_DIGITS && at[1 + digits] == '_')
			return true;
	}
	return false;
}

static bool is_mangled(const char *name)
{
	return (!strncmp(name, "_Z", 2) || !strncmp(name, "_R", 2)) && strlen(name) <= MAX_MANGLED;
}

bool demangle(const char *name, enum demangled_form form, struct buffer *text)
{
	struct result result = {.text = text};

	text->size = 0;
	if (!is_mangled(name) || (name[1] == 'R' && has_huge_binder(name)))
		return false;
	if (setjmp(result.too_long))
		return false;
	/* Rust goes first, since its older scheme also makes valid C++ names. */
	if (rust_demangle_callback(name, 0, append, &result))
		return true;
	text->size = 0;
	return cplus_demangle_v3_callback(name, form == DEMANGLE_WHOLE ? DMGL_PARAMS : 0, append, &result);
}

const char *demangler_name(struct demangler *demangler, const char *name)
{
	if (!is_mangled(name))
		return name;

	size_t count = demangler->names.count;
	struct table_entry *entry = table_put(&demangler->names, name, strcspn(name, "@"));

	if (demangler->names.count > count) {
		struct buffer text = {0};

		if (demangle(entry->key, DEMANGLE_WHOLE, &text))
			entry->value = memory_string(buffer_text(&text));
		buffer_free(&text);
	}
	return entry->value ? entry->value : name;
}

void demangler_free(struct demangler *demangler)
{
	table_free(&demangler->names, free);
}
