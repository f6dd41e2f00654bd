/* What pointers.c falls back on when a page of the traced process is not mapped in. Each of these calls a callback,
 * which counts towards the depth of calls. */
#pragma once

#include "runtime.h"

struct paged_read {
	u64 frame, to, from, limit, done;
};

u64 user_read_slowly(u64 frame, u64 to, u64 from, u64 size);
u64 user_string_page(struct paged_read *read);

/* user_read(), for a caller that cannot spare a level of calls. */
INLINE u64 user_read_inline(u64 frame, u64 to, u64 from, u64 size)
{
	if (is_about_another(frame))
		return fault(frame, ABI_FAULT_NOT_RUNNING, 0);
	return bpf_probe_read_user(at(to), span(size), (void *)untagged(from)) ? user_read_slowly(frame, to, from, size)
	                                                                       : to;
}
