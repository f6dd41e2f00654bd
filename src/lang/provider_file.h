/* A provider file as builds have it, made into D. SystemTap's dtrace reads only the probes' names and counts their
 * arguments, so the files that were written for it can hold anything else. */
#pragma once

#include "lang/parser.h"
#include "util/buffer.h"

/* Appends the text without what D cannot read, and gives a notice of each loss. All that remains is on its old line.
 * What SystemTap would refuse too is left in, for the compiler to report. The parser only tries pieces out. */
void provider_file_mend(struct parser *parser, const struct source_file *file, struct buffer *out);
