/* Reads symbol tables, and looks symbols up by name and by address. */
#include "elf/symbols.h"

#include "elf/debug_file.h"
#include "elf/go_table.h"

enum {
	MAX_NAME = 16384,
	MAX_NESTED = 16, /* how many smaller symbols may lie between an address and the start of the one that covers it */
};

static bool is_function(const struct symbol *symbol)
{
	return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
}

/* Returns whether the file has such a table. */
static bool read_table(struct symbols *symbols, const struct elf_file *file, uint32_t table_type)
{
	size_t index = 0;

	while (index < file->sections.count && file->sections.items[index].header.sh_type != table_type)
		index++;

	Elf_Data *data = elf_file_data(file, index);
	Elf_Data *names = data ? elf_file_data(file, file->sections.items[index].header.sh_link) : NULL;
	GElf_Sym entry;

	if (names)
		vector_push(&symbols->string_tables, names);
	for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
		uint8_t type = GELF_ST_TYPE(entry.st_info);

		if (entry.st_shndx == SHN_UNDEF || type == STT_FILE || type == STT_SECTION)
			continue;

		const char *name = elf_file_string(file, file->sections.items[index].header.sh_link, entry.st_name);

		if (name && *name && strnlen(name, MAX_NAME) < MAX_NAME)
			vector_push(&symbols->all, (struct symbol){name, entry.st_value, entry.st_size, type,
			                                           GELF_ST_BIND(entry.st_info) == STB_LOCAL});
	}
	return data;
}

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* Of `malloc`, `__libc_malloc` and `__GI___libc_malloc`, people know the first. */
static int compare_aliases(const struct symbol *left, const struct symbol *right)
{
	int order = COMPARE(!left->size, !right->size);

	if (!order)
		order = COMPARE(strchr(left->name, '@') != NULL, strchr(right->name, '@') != NULL);
	if (!order)
		order = COMPARE(left->is_local, right->is_local);
	if (!order)
		order = COMPARE(strspn(left->name, "_"), strspn(right->name, "_"));
	if (!order)
		order = COMPARE(strlen(left->name), strlen(right->name));
	return order ? order : strcmp(left->name, right->name);
}

static int compare_addresses(const void *left_item, const void *right_item)
{
	const struct symbol *left = left_item, *right = right_item;

	return left->address != right->address ? COMPARE(left->address, right->address) : compare_aliases(left, right);
}

static int compare_names(const void *left, const void *right)
{
	return strcmp((*(const struct symbol *const *)left)->name, (*(const struct symbol *const *)right)->name);
}

static void index_addresses(struct symbols *symbols)
{
	const struct symbol *function = NULL, *variable = NULL;

	vector_each (symbol, &symbols->all) {
		if (is_function(symbol) && (!function || function->address != symbol->address))
			function = vector_push(&symbols->functions, symbol);
		else if (symbol->type == STT_OBJECT && (!variable || variable->address != symbol->address))
			variable = vector_push(&symbols->variables, symbol);
	}
}

static void add_go_functions(struct symbols *symbols)
{
	vector_push(&symbols->string_tables, &symbols->go->names);
	vector_each (function, &symbols->go->functions)
		vector_push(&symbols->all, (struct symbol){function->name, function->address, function->size, STT_FUNC, false});
}

struct symbols *symbols_new(const struct elf_file *file, const char *path, const char *root, struct elf_file *debug)
{
	struct symbols *symbols = memory_new(1, sizeof(*symbols));

	if (!read_table(symbols, file, SHT_SYMTAB)) {
		symbols->debug = debug ?: debug_file_open(file, path, root, ".symtab");
		symbols->is_stripped = !symbols->debug || !read_table(symbols, symbols->debug, SHT_SYMTAB);
		if (!symbols->debug && (symbols->debug = debug_file_unpack(file)))
			read_table(symbols, symbols->debug, SHT_SYMTAB);
	}
	symbols->go = go_table_new(file);
	if (symbols->go && symbols->is_stripped)
		add_go_functions(symbols);
	read_table(symbols, file, SHT_DYNSYM);
	if (symbols->all.count)
		qsort(symbols->all.items, symbols->all.count, sizeof(struct symbol), compare_addresses);
	index_addresses(symbols);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	vector_free(&symbols->all);
	vector_free(&symbols->functions);
	vector_free(&symbols->variables);
	vector_free(&symbols->by_name);
	vector_free(&symbols->string_tables);
	debug_file_close(symbols->debug);
	go_table_free(symbols->go);
	free(symbols);
}

bool symbols_mention(const struct symbols *symbols, const char *text)
{
	vector_each (names, &symbols->string_tables) {
		if (memmem((*names)->d_buf, (*names)->d_size, text, strlen(text)))
			return true;
	}
	return false;
}

static void index_names(struct symbols *symbols)
{
	vector_each (symbol, &symbols->all)
		vector_push(&symbols->by_name, symbol);
	if (symbols->by_name.count)
		qsort(symbols->by_name.items, symbols->by_name.count, sizeof(const struct symbol *), compare_names);
}

enum symbol_lookup symbols_find(struct symbols *symbols, const char *name, const struct symbol **found)
{
	if (!symbols->by_name.count)
		index_names(symbols);

	const struct symbol **sorted = symbols->by_name.items;
	size_t count = symbols->by_name.count, low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(sorted[middle]->name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == count || strcmp(sorted[low]->name, name) != 0)
		return SYMBOL_MISSING;
	*found = sorted[low];
	for (size_t i = low + 1; i < count && !strcmp(sorted[i]->name, name); i++) {
		if (sorted[i]->address != sorted[low]->address)
			return SYMBOL_AMBIGUOUS;
	}
	return SYMBOL_FOUND;
}

static size_t count_up_to(const struct symbol *const *sorted, size_t count, uint64_t address)
{
	size_t after = 0;

	for (size_t high = count; after < high;) {
		size_t middle = after + (high - after) / 2;

		if (sorted[middle]->address <= address)
			after = middle + 1;
		else
			high = middle;
	}
	return after;
}

static const struct symbol *find_covering(const struct symbol *const *sorted, size_t count, uint64_t address)
{
	size_t after = count_up_to(sorted, count, address);

	for (size_t back = 1; back <= after && back <= MAX_NESTED; back++) {
		const struct symbol *symbol = sorted[after - back];

		if (address - symbol->address < symbol->size || address == symbol->address)
			return symbol;
	}
	return NULL;
}

const struct symbol *symbols_function_at(const struct symbols *symbols, uint64_t address)
{
	return find_covering(symbols->functions.items, symbols->functions.count, address);
}

const struct symbol *symbols_function_after(const struct symbols *symbols, uint64_t address)
{
	size_t after = count_up_to(symbols->functions.items, symbols->functions.count, address);

	return after < symbols->functions.count ? symbols->functions.items[after] : NULL;
}

const struct symbol *symbols_any_at(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *function = symbols_function_at(symbols, address);

	return function ? function : find_covering(symbols->variables.items, symbols->variables.count, address);
}

bool symbol_is_compiler_copy(const char *name)
{
	static const char *const suffixes[] = {".isra.", ".constprop.", ".part.", ".specialized.", ".argprom"};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (strstr(name, suffixes[i]))
			return true;
	return false;
}
