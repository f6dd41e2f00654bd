/* The search for everything traceable on the machine. Files that are bad or cannot be read are skipped. */
#pragma once

#include "probe/catalog.h"

/* Adds the objects with probe notes among those that running processes map, the programs on PATH, and the libraries
 * in the loader's cache. */
void machine_find_objects(struct catalog *catalog, struct object_list *list);
