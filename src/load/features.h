/* What this kernel can do, found by trying it. */
#pragma once

#include "util/diagnostics.h"
#include "util/settings.h"

struct features {
	bool uprobe_multi; /* and it filters by process, not by thread */
	bool sleepable;
	bool wide_nop; /* a uprobe on a 10-byte nop becomes a call, which spares the red zone */
	bool tracefs;  /* may be tried, for classic tracepoints */
};

/* Fails with -EPERM when privilege is missing, and -ENOTSUP when the kernel lacks something that is required; the
 * text names it. A fallback that the settings force counts as a missing feature. */
int features_detect(struct features *features, const struct settings *settings, struct error *error);
/* Pragmas are read after the features were found, and can still force a fallback. Tells -x debug of each fallback. */
struct features features_allowed(struct features features, const struct settings *settings,
                                 const struct diagnostics *diagnostics);
/* Whether a return probe makes a system call that goes through the process's seccomp filter, which may kill for it.
 * The first call forks a child to find out. */
bool features_return_probes_meet_seccomp(void);
