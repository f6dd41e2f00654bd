/* UTF-8 validation and terminal escaping. */
#include "util/escape.h"

#include <stdbool.h>
#include <stdint.h>

size_t utf8_length(const char *bytes, size_t size)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	const unsigned char *at = (const unsigned char *)bytes;

	if (size == 0 || at[0] < 0x80)
		return size != 0;

	size_t length = at[0] >= 0xf8 ? 0 : at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : at[0] >= 0xc0 ? 2 : 0;
	uint32_t point = at[0] & (0x7fU >> length);

	if (length == 0 || length > size)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (at[i] & 0x3fU);
	}
	return point < smallest[length] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000) ? 0 : length;
}

static bool is_control(const unsigned char *at, size_t length)
{
	if (length == 2)
		return at[0] == 0xc2 && at[1] < 0xa0; /* C1: some terminals obey these too */
	return length == 1 && (at[0] == 0x7f || (at[0] < ' ' && at[0] != '\n' && at[0] != '\t'));
}

void escape_for_terminal(struct buffer *out, const char *bytes, size_t size)
{
	for (size_t at = 0; at < size;) {
		size_t length = utf8_length(bytes + at, size - at);

		if (length == 0 || is_control((const unsigned char *)bytes + at, length)) {
			buffer_format(out, "\\x%02x", (unsigned char)bytes[at++]);
		} else {
			buffer_add(out, bytes + at, length);
			at += length;
		}
	}
}
