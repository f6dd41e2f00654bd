/* Reads lines of the form "ADDRESS TYPE NAME\t[MODULE]". */
#include "kernel/kallsyms.h"

#include "util/file.h"

enum {
	LARGEST_FILE = 256 << 20,
	LARGEST_SYMBOL = 1 << 20, /* sizes are not listed: an address further than this from a symbol has none */
};

void kallsyms_free(struct kallsyms *kallsyms)
{
	buffer_free(&kallsyms->text);
	vector_free(&kallsyms->symbols);
}

static void add_line(struct kallsyms *kallsyms, char *line)
{
	struct kernel_symbol symbol = {.address = strtoull(line, &line, 16), .module = "vmlinux"};

	/* The padding before a function is left to the one before it, whose last call would return there. */
	if (!symbol.address || strlen(line) < 4 || strncmp(line + 3, "__pfx_", strlen("__pfx_")) == 0)
		return;
	symbol.is_code = strchr("tTwW", line[1]) != NULL;
	kallsyms->has_data |= line[1] == 'b';
	line += 3;
	symbol.name = strsep(&line, "\t");
	if (line && *line++ == '[')
		symbol.module = strsep(&line, "]");
	vector_push(&kallsyms->symbols, symbol);
}

/* Of several names for one address, the one with the fewest leading underscores comes last, and so is found. */
static int compare(const void *left_pointer, const void *right_pointer)
{
	const struct kernel_symbol *left = left_pointer, *right = right_pointer;

	if (left->address != right->address)
		return left->address < right->address ? -1 : 1;
	return (int)strspn(right->name, "_") - (int)strspn(left->name, "_");
}

static void read_once(struct kallsyms *kallsyms)
{
	if (kallsyms->has_tried)
		return;
	kallsyms->has_tried = true;
	if (file_read_and_close(file_open("/proc/kallsyms"), LARGEST_FILE, &kallsyms->text) < 0)
		return;
	for (char *rest = (char *)buffer_text(&kallsyms->text); kallsyms->text.size && rest;)
		add_line(kallsyms, strsep(&rest, "\n"));
	if (kallsyms->symbols.count)
		qsort(kallsyms->symbols.items, kallsyms->symbols.count, sizeof(struct kernel_symbol), compare);
}

const struct kernel_symbol *kallsyms_find(struct kallsyms *kallsyms, const char *module, const char *name)
{
	read_once(kallsyms);
	vector_each (symbol, &kallsyms->symbols)
		if (strcmp(symbol->name, name) == 0 && (!*module || strcmp(symbol->module, module) == 0))
			return symbol;
	return NULL;
}

const struct kernel_symbol *kallsyms_at(struct kallsyms *kallsyms, uint64_t address)
{
	read_once(kallsyms);

	const struct kernel_symbol *first = kallsyms->symbols.items;

	for (size_t count = kallsyms->symbols.count; count > 1; count -= count / 2)
		if (first[count / 2].address <= address)
			first += count / 2;
	return first && address - first->address < LARGEST_SYMBOL ? first : NULL;
}

const char *kallsyms_problem(const struct kallsyms *kallsyms)
{
	if (!kallsyms->has_tried)
		return NULL;
	if (!kallsyms->symbols.count)
		return "/proc/kallsyms shows no addresses: that takes CAP_SYSLOG, and kernel.kptr_restrict below 2";
	return kallsyms->has_data ? NULL : "this kernel lists only its functions: it lacks CONFIG_KALLSYMS_ALL";
}
