/* Where libbpf's own messages go. It has one callback for the whole process. */
#pragma once

#include "util/diagnostics.h"

/* They become debug diagnostics. NULL drops them, and must be set again before `diagnostics` is freed. */
void libbpf_log_to(const struct diagnostics *diagnostics);
