/* Matching against what providers declare: their aliases, and for the compiler, probes that no file has shown yet. */
#pragma once

#include "lang/compile.h"
#include "match/source.h"

/* As match_site(), but also under each alias of the site's provider, which may be NULL. */
bool match_site_or_alias(const struct probe_query *query, const struct provider *provider, const struct object *object,
                         const struct site *site, pid_t pid);
/* For program_compile(). Whatever a file can match, it says could match. It borrows the sources. */
struct matcher matcher_for_compiler(const struct probe_sources *sources);
