/* Reading the encodings of abi/record.h. No length is trusted: each call fails rather than read past the end. */
#pragma once

#include "lang/provider.h"
#include "output/value.h"

struct decoder {
	const char *at;
	size_t left;
};

bool decode_bytes(struct decoder *decoder, void *bytes, size_t size);
bool decode_word(struct decoder *decoder, uint64_t *word);
bool decode_text(struct decoder *decoder, struct value *value);
bool decode_value(struct decoder *decoder, const struct type *type, struct value *value);
/* One tagged argument of the default action. `parameter` is its declaration, or NULL. */
bool decode_argument(struct decoder *decoder, const struct probe_parameter *parameter, struct value *value);
