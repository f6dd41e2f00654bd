/* Finds a separate debug file in the places that GDB's manual lays down. */
#include "elf/debug_file.h"

#include <unistd.h>

#include "util/file.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
	MAX_BUILD_ID = 64,
	MAX_CHECKSUMMED_BYTES = 1 << 30,
};

struct search {
	const struct elf_note *build_id; /* or NULL */
	const char *link;                /* the name in .gnu_debuglink, or NULL */
	uint32_t checksum;
	const char *path;
};

static const struct elf_note *find_build_id(const struct elf_file *file)
{
	const struct elf_note *note = elf_file_note(file, "GNU", NT_GNU_BUILD_ID, 0);

	return note && note->size >= 2 && note->size <= MAX_BUILD_ID ? note : NULL;
}

/* The section holds a name, padding to 4 bytes, and a CRC-32. */
static void read_link(const struct elf_file *file, struct search *search)
{
	const struct elf_section *section = elf_file_section(file, ".gnu_debuglink");
	const Elf_Data *data = section ? elf_file_data(file, (size_t)(section - file->sections.items)) : NULL;

	if (!data)
		return;

	const char *name = data->d_buf;
	size_t end = ROUND_UP(strnlen(name, data->d_size) + 1, 4);

	if (end + sizeof(search->checksum) > data->d_size || strchr(name, '/'))
		return;
	search->link = name;
	memcpy(&search->checksum, name + end, sizeof(search->checksum));
}

static bool has_checksum(const struct elf_file *file, uint32_t expected)
{
	uint32_t remainders[256], sum = UINT32_MAX;
	unsigned char block[16384];

	if (file->size > MAX_CHECKSUMMED_BYTES)
		return false;
	for (uint32_t byte = 0; byte < ARRAY_SIZE(remainders); byte++) {
		remainders[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			remainders[byte] = (remainders[byte] >> 1) ^ (remainders[byte] & 1 ? 0xedb88320 : 0);
	}
	for (uint64_t offset = 0; offset < file->size; offset += sizeof(block)) {
		size_t size = file->size - offset < sizeof(block) ? file->size - offset : sizeof(block);

		if (!file_read_at(file->descriptor, offset, block, size))
			return false;
		for (size_t i = 0; i < size; i++)
			sum = (sum >> 8) ^ remainders[(sum ^ block[i]) & 0xff];
	}
	return ~sum == expected;
}

static bool belongs(const struct elf_file *debug, const struct search *search)
{
	if (!elf_file_section(debug, ".symtab"))
		return false;
	if (!search->build_id)
		return has_checksum(debug, search->checksum);

	const struct elf_note *id = find_build_id(debug);

	return id && id->size == search->build_id->size && !memcmp(id->bytes, search->build_id->bytes, id->size);
}

static struct elf_file *try_candidate(int descriptor, const struct search *search)
{
	struct error ignored;

	if (descriptor < 0)
		return NULL;

	struct elf_file *debug = elf_file_new(descriptor, "", &ignored);

	if (debug && belongs(debug, search))
		return debug;
	elf_file_free(debug);
	close(descriptor);
	return NULL;
}

static struct elf_file *search_by_build_id(const struct search *search, const char *root)
{
	struct buffer name = {0};

	for (size_t i = 0; i < search->build_id->size; i++)
		buffer_format(&name, "%s%02x", i == 1 ? "/" : "", (unsigned char)search->build_id->bytes[i]);

	int descriptor = file_open("%s" DEBUG_FOLDER "/.build-id/%s.debug", root, buffer_text(&name));

	buffer_free(&name);
	return try_candidate(descriptor, search);
}

static struct elf_file *search_by_link(const struct search *search, const char *root)
{
	static const struct {
		const char *before, *after; /* the stripped file's own folder */
	} places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
	const char *slash = strrchr(search->path, '/');
	int length = slash ? (int)(slash + 1 - search->path) : 0;
	struct elf_file *debug = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(places) && !debug; i++) {
		int descriptor =
			file_open("%s%s%.*s%s%s", root, places[i].before, length, search->path, places[i].after, search->link);

		debug = try_candidate(descriptor, search);
	}
	return debug;
}

static struct elf_file *search_under(const struct search *search, const char *root)
{
	struct elf_file *debug = search->build_id ? search_by_build_id(search, root) : NULL;

	return debug || !search->link ? debug : search_by_link(search, root);
}

struct elf_file *debug_file_open(const struct elf_file *file, const char *path, const char *root)
{
	struct search search = {.build_id = find_build_id(file), .path = path};

	read_link(file, &search);

	struct elf_file *debug = root ? search_under(&search, root) : NULL;

	return debug ? debug : search_under(&search, "");
}

void debug_file_close(struct elf_file *debug)
{
	if (!debug)
		return;
	close(debug->descriptor);
	elf_file_free(debug);
}
