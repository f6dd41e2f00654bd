/* Named probes: reads their declarations, makes the shared library that holds them, and finds them again. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "named.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

/* A site is a function whose argument points to the probe's values. FRAME is its unwind rule, in DWARF: the return
 * address's register, and the instructions that find it. */
#if defined(__x86_64__) && defined(__LP64__)
#define MACHINE EM_X86_64
#define OPERAND "%zu(%%rdi)"
/* endbr64, the three nops of probe.h, ret. */
#define SITE "\xf3\x0f\x1e\xfa\x90\x66\x2e\x0f\x1f\x84\0\0\0\0\0\x40\x90\xc3"
#define FRAME "\x10\x0c\x07\x08\x90\x01"
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define MACHINE EM_AARCH64
#define OPERAND "[x0, %zu]"
/* bti c, nop, ret. */
#define SITE "\x5f\x24\x03\xd5\x1f\x20\x03\xd5\xc0\x03\x5f\xd6"
#define FRAME "\x1e\x0c\x1f\x00"
#else
#error "sdttrace's companions need x86-64 or arm64"
#endif

enum {
	SITE_SIZE = 32,
	NOP_OFFSET = 4,
	BUCKETS = 1024,
};

/* Writers hold the lock. Readers take none: a probe is whole before it is stored here. */
struct named_registry {
	pthread_mutex_t lock;
	size_t count;
	struct named_probe *by_id[NAMED_MAX_PROBES];
	struct named_probe *buckets[BUCKETS];
};

static struct named_registry own_registry = {.lock = PTHREAD_MUTEX_INITIALIZER};
struct named_registry *named_registry = &own_registry;

__attribute__((format(printf, 2, 3))) static bool fail(char *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error, NAMED_ERROR_SIZE, format, arguments);
	va_end(arguments);
	return false;
}

/* Declarations */

static const struct named_type types[] = {
	{"string", NAMED_STRING, 8, 0, 0},
	{"double", NAMED_DOUBLE, 8, 0, 0},
	{"int", NAMED_INTEGER, -4, INT32_MIN, INT32_MAX},
	{"int8_t", NAMED_INTEGER, -1, INT8_MIN, INT8_MAX},
	{"int16_t", NAMED_INTEGER, -2, INT16_MIN, INT16_MAX},
	{"int32_t", NAMED_INTEGER, -4, INT32_MIN, INT32_MAX},
	{"int64_t", NAMED_INTEGER, -8, INT64_MIN, INT64_MAX},
	{"uint8_t", NAMED_INTEGER, 1, 0, UINT8_MAX},
	{"uint16_t", NAMED_INTEGER, 2, 0, UINT16_MAX},
	{"uint32_t", NAMED_INTEGER, 4, 0, UINT32_MAX},
	{"uint64_t", NAMED_INTEGER, 8, 0, UINT64_MAX},
};

static const char keywords[] = " auto break case char const continue default do double else enum extern float for goto"
							   " if inline int long offsetof register restrict return self short signed sizeof static"
							   " string stringof struct switch this translator typedef union unsigned void volatile"
							   " while xlate ";

struct parser {
	const char *at;
	const char *end;
	char *error;
};

static bool is_among(const char *words, const char *word)
{
	char spaced[NAMED_NAME_SIZE + 2];

	snprintf(spaced, sizeof(spaced), " %s ", word);
	return strstr(words, spaced);
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_word_character(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}

/* Skips blanks, and tells whether anything follows. */
static bool has_more(struct parser *parser)
{
	while (parser->at < parser->end && *parser->at && strchr(" \t\r\n", *parser->at))
		parser->at++;
	return parser->at < parser->end;
}

static bool take(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	if (!has_more(parser) || (size_t)(parser->end - parser->at) < length || memcmp(parser->at, token, length) != 0)
		return false;
	parser->at += length;
	return true;
}

static bool expected(struct parser *parser, const char *what)
{
	char found[24] = "";

	has_more(parser);
	for (size_t i = 0; i < sizeof(found) - 1 && i < (size_t)(parser->end - parser->at); i++)
		found[i] = parser->at[i] >= ' ' && parser->at[i] <= '~' ? parser->at[i] : '?';
	return fail(parser->error, "expected %s at %s%s%s; a probe is declared as shop:::checkout(string user, int cents)",
	            what, *found ? "'" : "the end", found, *found ? "'" : "");
}

static bool parse_word(struct parser *parser, const char *what, bool has_dashes, char word[NAMED_NAME_SIZE])
{
	size_t length = 0;

	if (!has_more(parser) || !is_word_character(*parser->at) || is_digit(*parser->at))
		return expected(parser, what);
	for (; parser->at < parser->end && (is_word_character(*parser->at) || (has_dashes && *parser->at == '-'));
	     parser->at++) {
		if (length == NAMED_NAME_SIZE - 1)
			return fail(parser->error, "%s may have at most %d characters", what, NAMED_NAME_SIZE - 1);
		word[length++] = *parser->at;
	}
	word[length] = '\0';

	if (is_among(keywords, word))
		return fail(parser->error, "'%s' is a keyword of D, so it cannot be %s", word, what);
	return true;
}

static bool parse_type(struct parser *parser, const struct named_type **type)
{
	const char *start = has_more(parser) ? parser->at : parser->end;

	for (*type = types; *type < types + COUNT(types); ++*type) {
		if (take(parser, (*type)->name) && (parser->at == parser->end || !is_word_character(*parser->at)))
			return true;
		parser->at = start;
	}
	return expected(parser, "a type (string, double, int, int8_t to int64_t, or uint8_t to uint64_t)");
}

static void dash(char to[NAMED_NAME_SIZE], const char *from)
{
	size_t length = 0;

	while (*from && length < NAMED_NAME_SIZE - 1) {
		bool is_dash = from[0] == '_' && from[1] == '_';

		to[length++] = is_dash ? '-' : *from;
		from += is_dash ? 2 : 1;
	}
	to[length] = '\0';
}

/* argument: type word */
static bool parse_argument(struct parser *parser, struct named_probe *probe)
{
	size_t index = probe->argument_count;

	if (index == NAMED_MAX_ARGUMENTS)
		return fail(parser->error, "%s:::%s has more than %d arguments", probe->provider, probe->name,
		            NAMED_MAX_ARGUMENTS);
	probe->argument_count++;
	if (!parse_type(parser, &probe->arguments[index].type) ||
	    !parse_word(parser, "an argument's name", false, probe->arguments[index].name))
		return false;
	for (size_t n = 0; n < index; n++) {
		if (strcmp(probe->arguments[n].name, probe->arguments[index].name) == 0)
			return fail(parser->error, "%s:::%s has two arguments called %s", probe->provider, probe->name,
			            probe->arguments[n].name);
	}
	return true;
}

/* probe: word ":::" word "(" [argument ("," argument)*] ")" [";"] */
static bool parse_probe(struct parser *parser, struct named_probe *probe)
{
	char name[NAMED_NAME_SIZE] = "";

	if (!parse_word(parser, "a provider's name", false, probe->provider))
		return false;
	if (is_digit(probe->provider[strlen(probe->provider) - 1]))
		return fail(parser->error, "the provider '%s' ends in a digit, which tracers take for a pid", probe->provider);
	if (is_among(" dtrace pid plockstat profile syscall ", probe->provider))
		return fail(parser->error, "the provider '%s' is built into tracers", probe->provider);
	if (!take(parser, ":::"))
		return expected(parser, "':::'");
	if (!parse_word(parser, "a probe's name", true, name))
		return false;
	/* In the notes it would be "___", which reads back as "-_". */
	if (strstr(name, "_-"))
		return fail(parser->error, "a probe's name cannot have '_' before '-', as '%s' has", name);
	dash(probe->name, name);

	if (!take(parser, "("))
		return expected(parser, "'('");
	while (!take(parser, ")")) {
		if (probe->argument_count && !take(parser, ","))
			return expected(parser, "',' or ')'");
		if (!parse_argument(parser, probe))
			return false;
	}
	return take(parser, ";") || !has_more(parser) || expected(parser, "';'");
}

/* The library. Each address in it equals its offset in the file. */

enum section {
	NO_SECTION,
	TEXT,
	BASE,
	EH_FRAME,
	SEMAPHORES,
	SITE_NOTES,
	TYPE_NOTES,
	SECTION_NAMES,
	SECTIONS,
};

struct head {
	Elf64_Ehdr file;
	Elf64_Phdr segments[4];
	Elf64_Shdr sections[SECTIONS];
	/* The loader wants a symbol table and its hash table, though no symbol is in them. */
	Elf64_Sym symbol;
	Elf64_Word hash[4];
	char strings[8];
};

/* The head is written last, over the start of the file. A write error stays in the stream until it is flushed. */
struct image {
	FILE *file;
	struct head head;
	struct named_probe *const *probes;
	size_t count;
};

static size_t align(FILE *file, size_t alignment)
{
	for (size_t left = -(size_t)ftell(file) % alignment; left; left--)
		fputc(0, file);
	return ftell(file);
}

static void put_word(FILE *file, uint32_t word)
{
	fwrite(&word, sizeof(word), 1, file);
}

static void put_probe_name(FILE *file, const struct named_probe *probe)
{
	for (const char *c = probe->name; *c; c++)
		fwrite(*c == '-' ? "__" : c, *c == '-' ? 2 : 1, 1, file);
}

/* Returns where the contents start, for end_note(). */
static size_t begin_note(FILE *file, const char *owner, uint32_t type)
{
	put_word(file, strlen(owner) + 1);
	put_word(file, 0);
	put_word(file, type);
	fwrite(owner, strlen(owner) + 1, 1, file);
	return align(file, 4);
}

static void end_note(FILE *file, const char *owner, size_t contents)
{
	size_t end = ftell(file);

	fseek(file, contents - (strlen(owner) + 4) / 4 * 4 - 2 * sizeof(uint32_t), SEEK_SET);
	put_word(file, end - contents);
	fseek(file, end, SEEK_SET);
	align(file, 4);
}

static size_t site_offset(const struct image *image, size_t index)
{
	return image->head.sections[TEXT].sh_offset + index * SITE_SIZE;
}

static size_t semaphore_offset(const struct image *image, size_t index)
{
	return image->head.sections[SEMAPHORES].sh_offset + index * sizeof(uint16_t);
}

static void put_sites(struct image *image)
{
	static const char site[SITE_SIZE] = SITE;

	for (size_t i = 0; i < image->count; i++)
		fwrite(site, sizeof(site), 1, image->file);
}

static void put_base(struct image *image)
{
	fputc(0, image->file);
}

/* One CIE and one FDE cover every site, so that a stack can be walked from a probe. */
static void put_eh_frame(struct image *image)
{
	static const char cie[24] = "\x14\0\0\0\0\0\0\0\x01\0\x01\x78" FRAME;
	const uint64_t range[] = {site_offset(image, 0), image->count * SITE_SIZE};

	fwrite(cie, sizeof(cie), 1, image->file);
	put_word(image->file, sizeof(uint32_t) + sizeof(range));
	put_word(image->file, sizeof(cie) + sizeof(uint32_t));
	fwrite(range, sizeof(range), 1, image->file);
	put_word(image->file, 0);
}

static void put_semaphores(struct image *image)
{
	for (size_t i = 0; i < image->count * sizeof(uint16_t); i++)
		fputc(0, image->file);
}

static void put_site_notes(struct image *image)
{
	for (size_t i = 0; i < image->count; i++) {
		const struct named_probe *probe = image->probes[i];
		const uint64_t addresses[] = {site_offset(image, i) + NOP_OFFSET, image->head.sections[BASE].sh_offset,
		                              semaphore_offset(image, i)};
		size_t contents = begin_note(image->file, "stapsdt", 3);

		fwrite(addresses, sizeof(addresses), 1, image->file);
		fwrite(probe->provider, strlen(probe->provider) + 1, 1, image->file);
		put_probe_name(image->file, probe);
		fputc(0, image->file);
		for (size_t n = 0; n < probe->argument_count; n++) {
			const struct named_type *type = probe->arguments[n].type;

			fprintf(image->file, "%s%d%s@" OPERAND, n ? " " : "", type->size, type->kind == NAMED_DOUBLE ? "f" : "",
			        n * sizeof(union named_value));
		}
		fputc(0, image->file);
		end_note(image->file, "stapsdt", contents);
	}
}

static void put_type_notes(struct image *image)
{
	for (size_t i = 0; i < image->count; i++) {
		const struct named_probe *probe = image->probes[i];
		size_t contents = begin_note(image->file, "sdttrace", 1);

		/* The note's version, and its place in the order of reading. */
		fprintf(image->file, "\1\1provider %s { probe ", probe->provider);
		put_probe_name(image->file, probe);
		fputc('(', image->file);
		for (size_t n = 0; n < probe->argument_count; n++)
			fprintf(image->file, "%s%s %s", n ? ", " : "", probe->arguments[n].type->name, probe->arguments[n].name);
		fputs("); };", image->file);
		end_note(image->file, "sdttrace", contents);
	}
}

static void put_section_names(struct image *image);

static const struct {
	const char *name;
	Elf64_Word type;
	Elf64_Xword flags;
	size_t alignment;
	void (*put)(struct image *image);
} sections[SECTIONS] = {
	[NO_SECTION] = {"", SHT_NULL, 0, 0, NULL},
	[TEXT] = {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, SITE_SIZE, put_sites},
	[BASE] = {".stapsdt.base", SHT_PROGBITS, SHF_ALLOC, 1, put_base},
	[EH_FRAME] = {".eh_frame", SHT_PROGBITS, SHF_ALLOC, 8, put_eh_frame},
	[SEMAPHORES] = {".probes", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 2, put_semaphores},
	[SITE_NOTES] = {".note.stapsdt", SHT_NOTE, 0, 4, put_site_notes},
	[TYPE_NOTES] = {".note.sdttrace", SHT_NOTE, 0, 4, put_type_notes},
	[SECTION_NAMES] = {".shstrtab", SHT_STRTAB, 0, 1, put_section_names},
};

static void put_section_names(struct image *image)
{
	size_t start = ftell(image->file);

	for (size_t i = 0; i < SECTIONS; i++) {
		image->head.sections[i].sh_name = ftell(image->file) - start;
		fwrite(sections[i].name, strlen(sections[i].name) + 1, 1, image->file);
	}
}

/* Returns the offset at which the last of them ends. */
static size_t put_sections(struct image *image, enum section first, enum section last)
{
	for (enum section i = first; i <= last; i++) {
		Elf64_Shdr *header = &image->head.sections[i];

		header->sh_type = sections[i].type;
		header->sh_flags = sections[i].flags;
		header->sh_addralign = sections[i].alignment;
		header->sh_offset = align(image->file, sections[i].alignment);
		header->sh_addr = header->sh_flags & SHF_ALLOC ? header->sh_offset : 0;
		sections[i].put(image);
		header->sh_size = ftell(image->file) - header->sh_offset;
	}
	return ftell(image->file);
}

static Elf64_Phdr segment(Elf64_Word type, Elf64_Word flags, size_t start, size_t end, size_t alignment)
{
	return (Elf64_Phdr){type, flags, start, start, start, end - start, end - start, alignment};
}

static void put_image(struct image *image)
{
	static const Elf64_Dyn dynamic[] = {
		{DT_HASH, {offsetof(struct head, hash)}},
		{DT_SYMTAB, {offsetof(struct head, symbol)}},
		{DT_SYMENT, {sizeof(Elf64_Sym)}},
		{DT_STRTAB, {offsetof(struct head, strings)}},
		{DT_STRSZ, {1}},
		{DT_NULL, {0}},
	};
	struct head *head = &image->head;
	size_t page = sysconf(_SC_PAGESIZE), data;

	fseek(image->file, sizeof(*head), SEEK_SET);
	head->segments[0] = segment(PT_LOAD, PF_R | PF_X, 0, put_sections(image, TEXT, EH_FRAME), page);
	data = align(image->file, page);
	fwrite(dynamic, sizeof(dynamic), 1, image->file);
	head->segments[1] = segment(PT_LOAD, PF_R | PF_W, data, put_sections(image, SEMAPHORES, SEMAPHORES), page);
	head->segments[2] = segment(PT_DYNAMIC, PF_R | PF_W, data, data + sizeof(dynamic), 8);
	/* Without this one, the loader would make every stack executable. */
	head->segments[3] = segment(PT_GNU_STACK, PF_R | PF_W, 0, 0, 16);
	put_sections(image, SITE_NOTES, SECTION_NAMES);

	head->hash[0] = head->hash[1] = 1;
	head->file = (Elf64_Ehdr){
		.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
		.e_type = ET_DYN,
		.e_machine = MACHINE,
		.e_version = EV_CURRENT,
		.e_phoff = offsetof(struct head, segments),
		.e_shoff = offsetof(struct head, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = COUNT(head->segments),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTIONS,
		.e_shstrndx = SECTION_NAMES,
	};
	fseek(image->file, 0, SEEK_SET);
	fwrite(head, sizeof(*head), 1, image->file);
}

static bool write_image(struct image *image, int memfd)
{
	int copy = fcntl(memfd, F_DUPFD_CLOEXEC, 0);
	bool is_whole;

	image->file = copy < 0 ? NULL : fdopen(copy, "w");
	if (!image->file) {
		if (copy >= 0)
			close(copy);
		return false;
	}
	put_image(image);
	is_whole = !ferror(image->file);
	return fclose(image->file) == 0 && is_whole;
}

/* The path has the pid, as "self" would send a debugger to its own descriptor. The loader knows a library by its path,
 * so if the program has closed the descriptor of an earlier one, this one moves to a number that is new. */
static void *open_library(int *memfd, char *error)
{
	char pid[16] = "", path[48];
	void *library;

	if (readlink("/proc/self", pid, sizeof(pid) - 1) < 0) {
		fail(error, "named probes need /proc: %s", strerror(errno));
		return NULL;
	}
	for (;;) {
		int next;

		snprintf(path, sizeof(path), "/proc/%s/fd/%d", pid, *memfd);
		library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
		if (!library)
			break;
		dlclose(library);
		next = fcntl(*memfd, F_DUPFD_CLOEXEC, *memfd + 1);
		if (next < 0) {
			fail(error, "no descriptor for the probes' library: %s", strerror(errno));
			return NULL;
		}
		close(*memfd);
		*memfd = next;
	}
	library = dlopen(path, RTLD_NOW);
	if (!library)
		fail(error, "cannot load the probes' library: %s", dlerror());
	return library;
}

/* Gives each probe its site and semaphore. The memfd stays open, because tracers reach the file through it. */
static bool load_library(struct named_probe *const *probes, size_t count, char *error)
{
	struct image image = {.probes = probes, .count = count};
	int memfd = memfd_create(probes[0]->provider, MFD_CLOEXEC);
	struct link_map *map = NULL;
	void *library = NULL;

	if (memfd >= 0 && write_image(&image, memfd))
		library = open_library(&memfd, error);
	else
		fail(error, "cannot write the probes' library: %s", strerror(errno));
	if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
		fail(error, "cannot find the probes' library: %s", dlerror());
	if (!map) {
		if (memfd >= 0)
			close(memfd);
		return false;
	}

	for (size_t i = 0; i < count; i++) {
		probes[i]->fire = (void (*)(const union named_value *))(map->l_addr + site_offset(&image, i));
		probes[i]->semaphore = (const uint16_t *)(map->l_addr + semaphore_offset(&image, i));
	}
	return true;
}

/* The registry */

static struct named_probe **bucket_of(const char *name)
{
	size_t hash = 0;

	while (*name)
		hash = hash * 31 + (unsigned char)*name++;
	return &named_registry->buckets[hash % BUCKETS];
}

static bool is_called(const struct named_probe *probe, const char *provider, const char *name)
{
	return strcmp(probe->name, name) == 0 && strcmp(probe->provider, provider) == 0;
}

const struct named_probe *named_find(const char *provider, const char *name)
{
	const struct named_probe *probe;
	char dashed[NAMED_NAME_SIZE];

	dash(dashed, name);
	probe = __atomic_load_n(bucket_of(dashed), __ATOMIC_ACQUIRE);
	while (probe && !is_called(probe, provider, dashed))
		probe = probe->next_in_bucket;
	return probe;
}

const struct named_probe *named_get(size_t id)
{
	return id < __atomic_load_n(&named_registry->count, __ATOMIC_ACQUIRE) ? named_registry->by_id[id] : NULL;
}

/* Reads one declaration. A new probe goes to the end of by_id, beyond the count that readers see. */
static bool add_probe(struct parser *parser, size_t *count, size_t *id)
{
	struct named_probe parsed = {.id = *count}, **slot = &named_registry->by_id[*count];

	if (!parse_probe(parser, &parsed))
		return false;
	for (*id = 0; *id < *count; ++*id) {
		const struct named_probe *known = named_registry->by_id[*id];
		bool is_same = known->argument_count == parsed.argument_count;

		if (!is_called(known, parsed.provider, parsed.name))
			continue;
		for (size_t n = 0; is_same && n < parsed.argument_count; n++)
			is_same = strcmp(known->arguments[n].type->name, parsed.arguments[n].type->name) == 0 &&
			          strcmp(known->arguments[n].name, parsed.arguments[n].name) == 0;
		return is_same ||
		       fail(parser->error, "%s:::%s is already declared with other arguments", parsed.provider, parsed.name);
	}

	if (*count == NAMED_MAX_PROBES)
		return fail(parser->error, "a process may declare at most %d probes", NAMED_MAX_PROBES);
	*slot = malloc(sizeof(parsed));
	if (!*slot)
		return fail(parser->error, "out of memory");
	**slot = parsed;
	++*count;
	return true;
}

size_t named_declare(const char *text, size_t length, size_t **ids, char error[NAMED_ERROR_SIZE])
{
	struct named_registry *registry = named_registry;
	struct parser parser = {text, text + length, error};
	size_t declared = 0, first, count;
	bool is_good;

	*ids = malloc(NAMED_MAX_PROBES * sizeof(**ids));
	if (!*ids)
		return fail(error, "out of memory");

	pthread_mutex_lock(&registry->lock);
	first = count = registry->count;
	do {
		is_good = declared < NAMED_MAX_PROBES ? add_probe(&parser, &count, &(*ids)[declared++])
		                                      : fail(error, "a text may declare at most %d probes", NAMED_MAX_PROBES);
	} while (is_good && has_more(&parser));
	is_good = is_good && (count == first || load_library(&registry->by_id[first], count - first, error));

	for (size_t id = first; id < count; id++) {
		struct named_probe *probe = registry->by_id[id], **bucket = bucket_of(probe->name);

		if (is_good) {
			probe->next_in_bucket = *bucket;
			__atomic_store_n(bucket, probe, __ATOMIC_RELEASE);
			__atomic_store_n(&registry->count, id + 1, __ATOMIC_RELEASE);
		} else {
			free(probe);
		}
	}
	pthread_mutex_unlock(&registry->lock);

	if (is_good)
		return declared;
	free(*ids);
	*ids = NULL;
	return 0;
}
