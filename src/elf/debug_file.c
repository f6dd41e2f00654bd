/* Finds a separate debug file in the places that GDB's manual lays down. */
#include "elf/debug_file.h"

#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "elf/debuginfod.h"
#include "util/file.h"

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
	MAX_BUILD_ID = 64,
	MAX_CHECKSUMMED_BYTES = 1 << 30,
	MAX_UNPACKED_BYTES = 256 << 20,
};

struct search {
	const struct elf_note *build_id; /* or NULL */
	const char *link;                /* the name in .gnu_debuglink, or NULL */
	uint32_t checksum;
	const char *path;
	const char *section; /* that the file must have; or NULL */
};

static const struct elf_note *find_build_id(const struct elf_file *file)
{
	const struct elf_note *note = elf_file_note(file, "GNU", NT_GNU_BUILD_ID, 0);

	return note && note->size >= 2 && note->size <= MAX_BUILD_ID ? note : NULL;
}

static const Elf_Data *section_data(const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_file_section(file, name);

	return section ? elf_file_data(file, (size_t)(section - file->sections.items)) : NULL;
}

/* The section holds a name, padding to 4 bytes, and a CRC-32. */
static void read_link(const struct elf_file *file, struct search *search)
{
	const Elf_Data *data = section_data(file, ".gnu_debuglink");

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
	uLong sum = 0;
	unsigned char block[16384];

	if (file->size > MAX_CHECKSUMMED_BYTES)
		return false;
	for (uint64_t offset = 0; offset < file->size; offset += sizeof(block)) {
		size_t size = file->size - offset < sizeof(block) ? file->size - offset : sizeof(block);

		if (!file_read_at(file->descriptor, offset, block, size))
			return false;
		sum = crc32_z(sum, block, size);
	}
	return sum == expected;
}

static bool belongs(const struct elf_file *debug, const struct search *search)
{
	if (search->section && !elf_file_section(debug, search->section))
		return false;
	if (!search->build_id)
		return !search->link || has_checksum(debug, search->checksum);

	const struct elf_note *id = find_build_id(debug);

	return id && id->size == search->build_id->size && !memcmp(id->bytes, search->build_id->bytes, id->size);
}

static struct elf_file *try_candidate(int descriptor, const struct search *search)
{
	if (descriptor < 0)
		return NULL;

	struct elf_file *debug = elf_file_new_debug(descriptor);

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

struct elf_file *debug_file_open(const struct elf_file *file, const char *path, const char *root, const char *section)
{
	struct search search = {.build_id = find_build_id(file), .path = path, .section = section};

	read_link(file, &search);

	struct elf_file *debug = root ? search_under(&search, root) : NULL;

	return debug ? debug : search_under(&search, "");
}

static struct elf_file *fetch(const struct search *search)
{
	return try_candidate(debuginfod_fetch(search->build_id->bytes, search->build_id->size), search);
}

/* The section holds a path, which may be relative to the debug file, and then a build id. */
struct elf_file *debug_file_open_shared(const struct elf_file *debug, const char *root)
{
	const Elf_Data *data = section_data(debug, ".gnu_debugaltlink");
	size_t start = data ? strnlen(data->d_buf, data->d_size) + 1 : 0;

	if (!data || start + 2 > data->d_size || data->d_size - start > MAX_BUILD_ID)
		return NULL;

	const char *path = data->d_buf, *roots[] = {root, ""};
	struct elf_note id = {.bytes = path + start, .size = data->d_size - start};
	struct search search = {.build_id = &id};
	struct elf_file *shared = NULL;
	char own_path[PATH_MAX];

	file_real_path(debug->descriptor, "/", own_path);

	const char *slash = *path == '/' ? NULL : strrchr(own_path, '/');
	int folder_length = slash ? (int)(slash + 1 - own_path) : 0;

	for (size_t i = !root; i < ARRAY_SIZE(roots) && !shared; i++)
		shared = try_candidate(file_open("%s%.*s%s", roots[i], folder_length, own_path, path), &search)
		             ?: search_by_build_id(&search, roots[i]);
	return shared ?: fetch(&search);
}

struct elf_file *debug_file_fetch(const struct elf_file *file, const char *section)
{
	struct search search = {.build_id = find_build_id(file), .section = section};

	return search.build_id ? fetch(&search) : NULL;
}

static bool unpack(const Elf_Data *packed, int descriptor)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MAX_UNPACKED_BYTES, 0);
	uint8_t block[16384];

	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (result == LZMA_OK && stream.total_out < MAX_UNPACKED_BYTES) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		result = lzma_code(&stream, LZMA_FINISH);
		if (file_write_all(descriptor, block, sizeof(block) - stream.avail_out))
			result = LZMA_MEM_ERROR;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

struct elf_file *debug_file_unpack(const struct elf_file *file)
{
	const Elf_Data *packed = section_data(file, ".gnu_debugdata");
	int descriptor = packed ? memfd_create("debugdata", MFD_CLOEXEC) : -1;

	if (descriptor < 0 || unpack(packed, descriptor))
		return try_candidate(descriptor, &(struct search){.section = ".symtab"});
	close(descriptor);
	return NULL;
}

void debug_file_close(struct elf_file *debug)
{
	if (!debug)
		return;
	close(debug->descriptor);
	elf_file_free(debug);
}
