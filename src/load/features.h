/* What this kernel can do, found by trying it. */
#pragma once

#include "util/settings.h"

struct features {
	bool uprobe_multi; /* and it filters by process, not by thread */
	bool sleepable;
	bool wide_nop; /* a uprobe on a 10-byte nop becomes a call, which spares the red zone */
};

/* Fails with -EPERM when privilege is missing, and -ENOTSUP when the kernel lacks something that is required; the
 * text names it. A fallback that the settings force counts as a missing feature. */
int features_detect(struct features *features, const struct settings *settings, struct error *error);
