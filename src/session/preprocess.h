/* -C: running a script through the system's cpp. */
#pragma once

#include "session/sources.h"
#include "util/buffer.h"

/* Of a script, before and after. */
#define PREPROCESS_MAX_SIZE (16 << 20)

/* Replaces `text`, which was read from `path`. What cpp has to say goes straight to stderr. */
int preprocess(const struct source_request *request, const char *path, struct buffer *text, struct error *error);
