/* Splits a recording into lines, parses them, and keeps count of the damage. */
#include "recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/json_header.h"
#include "recording/fields.h"
#include "util/bom.h"

enum {
	MAX_LINE_MIB = 64,
	MAX_HOST_SIZE = 255,
	CHUNK_SIZE = 1 << 16,
};

/* Returns the number of bytes added, which is 0 at the end of the file. */
static int read_more(struct reader *reader, struct error *error)
{
	struct buffer *text = &reader->text;
	int status;

	if (reader->taken)
		memmove(text->bytes, text->bytes + reader->taken, text->size -= reader->taken);
	reader->taken = 0;
	if (text->size > (size_t)MAX_LINE_MIB << 20)
		return error_set(error, EFBIG, "%s:%zu: a line is longer than %d MiB; is this a recording?", reader->path,
		                 reader->line_number + 1, MAX_LINE_MIB);

	int count = gzread(reader->file, buffer_extend(text, CHUNK_SIZE), CHUNK_SIZE);

	text->size -= CHUNK_SIZE - (count > 0 ? (size_t)count : 0);
	if (count >= 0)
		return count;
	gzerror(reader->file, &status);
	return status == Z_ERRNO ? error_from_errno(error, "cannot read %s", reader->path)
	                         : error_set(error, EINVAL, "cannot read %s: its gzip data is damaged", reader->path);
}

/* Returns 1 and the size of the line at `taken`, with its newline if it has one; or 0 at the end of the file. */
static int find_line(struct reader *reader, size_t *size, struct error *error)
{
	for (size_t searched = 0;;) {
		const char *start = buffer_text(&reader->text) + reader->taken;
		const char *end = memchr(start + searched, '\n', reader->text.size - reader->taken - searched);

		if (end) {
			*size = (size_t)(end + 1 - start);
			return 1;
		}
		*size = searched = reader->text.size - reader->taken;

		int count = read_more(reader, error);

		if (count <= 0)
			return count < 0 ? count : searched > 0;
	}
}

/* Parses the next line that is not blank. Returns as find_line() does, and leaves `line` NULL if it is not JSON. */
static int parse_line(struct reader *reader, struct error *error)
{
	size_t size;
	int found;

	json_decref(reader->line);
	reader->line = NULL;
	while ((found = find_line(reader, &size, error)) > 0) {
		const char *text = buffer_text(&reader->text) + reader->taken;
		size_t mark = bom_length(text);

		reader->taken += size;
		reader->line_number++;
		if (mark + strspn(text + mark, " \t\r") + (text[size - 1] == '\n') == size)
			continue;
		reader->line = json_loadb(text + mark, size - mark, JSON_ALLOW_NUL, NULL);
		reader->ends_in_mid_line = !reader->line && text[size - 1] != '\n';
		break;
	}
	return found;
}

/* LINE_END stands for a type that is of no concern here, or newer than this reader. */
static enum line_type find_type(const char *name)
{
	static const char *const names[LINE_TYPE_COUNT] = {
		[LINE_HEADER] = "header",       [LINE_RECORD] = "record",     [LINE_AGGREGATION] = "aggregation",
		[LINE_UNPRINTED] = "unprinted", [LINE_INTERVAL] = "interval", [LINE_FAULT] = "fault",
		[LINE_DROP] = "drop",           [LINE_GAP] = "gap",           [LINE_SUMMARY] = "summary",
	};

	for (enum line_type type = LINE_HEADER; name && type < LINE_TYPE_COUNT; type++)
		if (strcmp(name, names[type]) == 0)
			return type;
	return LINE_END;
}

static int begin_recording(struct reader *reader, struct error *error)
{
	const char *host = field_text(reader->line, "host");
	int64_t version;

	if (field_signed(reader->line, "version", &version) && version != JSON_FORMAT_VERSION)
		return error_set(error, ENOTSUP,
		                 "%s is in format version %" PRId64 ", and this sdttrace reads %d; use the one that wrote it",
		                 reader->path, version, JSON_FORMAT_VERSION);
	if (version != JSON_FORMAT_VERSION || !host || strlen(host) > MAX_HOST_SIZE)
		return error_set(error, EINVAL, "%s:%zu: the header needs a version, and a host of at most %d bytes",
		                 reader->path, reader->line_number, MAX_HOST_SIZE);
	reader->type = LINE_HEADER;
	reader->damaged_lines = 0;
	reader->has_summary = false;
	return 0;
}

int reader_open(struct reader *reader, const char *path, struct error *error)
{
	bool is_stdin = strcmp(path, "-") == 0;
	int descriptor = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	*reader = (struct reader){.path = is_stdin ? "standard input" : path};
	if (descriptor < 0)
		return error_from_errno(error, "cannot open the recording %s", path);
	reader->file = gzdopen(descriptor, "r");
	if (!reader->file)
		memory_exhausted();

	int found = parse_line(reader, error);

	if (found < 0)
		return found;
	if (find_type(field_text(reader->line, "type")) == LINE_HEADER)
		return begin_recording(reader, error);
	return error_set(error, EINVAL, "%s is not a recording: it %s; make one with --format json -o FILE", reader->path,
	                 found ? "does not start with a header, on one line of UTF-8" : "is empty");
}

void reader_close(struct reader *reader)
{
	if (reader->file)
		gzclose(reader->file);
	json_decref(reader->line);
	buffer_free(&reader->text);
	*reader = (struct reader){.path = reader->path};
}

void reader_reject(struct reader *reader, size_t line_number)
{
	if (!reader->damaged_lines++)
		reader->first_damaged_line = line_number;
}

int reader_next(struct reader *reader, struct error *error)
{
	int found;

	if (reader->type == LINE_CLOSE && reader->line)
		return begin_recording(reader, error);
	if (reader->type <= LINE_CLOSE) {
		reader->type = LINE_END;
		return 0;
	}
	while ((found = parse_line(reader, error)) > 0) {
		const char *name = field_text(reader->line, "type");

		reader->type = find_type(name);
		reader->has_summary |= reader->type == LINE_SUMMARY;
		if (reader->type == LINE_HEADER)
			break;
		if (reader->type != LINE_END)
			return 0;
		if (!name && !reader->ends_in_mid_line)
			reader_reject(reader, reader->line_number);
	}
	reader->type = LINE_CLOSE;
	return found < 0 ? found : 0;
}

char *reader_describe_damage(const struct reader *reader)
{
	if (!reader->damaged_lines)
		return NULL;
	return memory_format("%s: left out %zu damaged line%s, from line %zu on", reader->path, reader->damaged_lines,
	                     reader->damaged_lines == 1 ? "" : "s", reader->first_damaged_line);
}

char *reader_describe_cut(const struct reader *reader)
{
	if (reader->ends_in_mid_line)
		return memory_format("%s is cut off in line %zu; using what came before", reader->path, reader->line_number);
	if (!reader->has_summary)
		return memory_format("%s has no closing summary, so it was cut off or is still being written", reader->path);
	return NULL;
}

int recordings_check_output(const char *const *paths, size_t count, const char *output, struct error *error)
{
	struct stat written, read;

	if (!output || stat(output, &written) < 0 || !S_ISREG(written.st_mode))
		return 0;
	for (size_t i = 0; i < count; i++)
		if ((strcmp(paths[i], "-") == 0 ? fstat(STDIN_FILENO, &read) : stat(paths[i], &read)) == 0 &&
		    read.st_dev == written.st_dev && read.st_ino == written.st_ino)
			return error_set(error, EINVAL, "%s is one of the recordings; write to another file", output);
	return 0;
}
