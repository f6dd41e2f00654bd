/* -h: the C header for a file's providers. It stands alone, with a copy of <sdttrace/probe.h> inside. */
#pragma once

#include "lang/provider.h"
#include "util/buffer.h"

/* `declarations` is the condensed D that the binary is to carry. Fails with a located error on a probe that C cannot
 * fire. */
int header_write(struct buffer *out, const struct provider *providers, const char *declarations, struct error *error);
