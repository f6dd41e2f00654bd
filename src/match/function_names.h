/* Whether a glob names a function, as its symbol has it or as its source does. */
#pragma once

#include <stdbool.h>

/* `_ZN3app3sumIiEET_S1_` is also "int app::sum<int>(int)", "app::sum<int>" and "app::sum". A copy that the compiler has
 * changed, such as `f.part.0` or `f.isra.0`, goes only by a name with that suffix. */
bool function_is_named(const char *glob, const char *symbol);
