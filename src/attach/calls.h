/* The providers whose probes are on functions and not in notes: pid and plockstat. A description gets their probes only
 * by naming the provider, since there are so many and they cost so much more. */
#pragma once

#include "elf/catalog.h"
#include "match/requests.h"

/* Whether any description names one of them; or plockstat, whose sites the kernel must look at before any clause. */
bool calls_are_wanted(const struct demands *demands);
bool calls_want_locks(const struct demands *demands);
/* Has the object make those of its `function_sites` and `lock_sites` that the descriptions could match. */
void calls_prepare(const struct demands *demands, struct object *object);
/* Whether a site that the description matches is safe to enable. If not, says why, or notes it in the demand. */
bool calls_admit(struct demands *demands, struct demand *demand, const struct object *object, const struct site *site);
/* If an unmatched description names one of these providers, appends what it may lack and returns true. */
bool calls_explain(const struct demand *demand, bool lacks_target, const struct object_list *files,
                   struct error *error);
