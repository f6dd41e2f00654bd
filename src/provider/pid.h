/* The sites of the provider `pid`, on which other providers can build. */
#pragma once

#include "match/source.h"

/* Appends an entry and a return for each name of each function. Those that must never be attached to have a `problem`.
 */
void pid_list_sites(struct object *object, struct site_list *list);
