/* Numbers with units, as options spell them. Each returns false if the text is malformed or the value overflows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Decimal, or hexadecimal after 0x. */
bool quantity_parse_count(const char *text, uint64_t *count);
/* A count, with k, m, g or t in either case for powers of 1024. */
bool quantity_parse_size(const char *text, uint64_t *bytes);
/* A decimal number, which may have a fraction, and one of D's time suffixes; `bare_unit` is the suffix to assume. */
bool quantity_parse_time(const char *text, const char *bare_unit, uint64_t *nanoseconds);
