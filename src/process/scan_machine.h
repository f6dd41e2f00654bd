/* The search for everything traceable on the machine. Files that are bad or cannot be read are skipped. */
#pragma once

#include "elf/catalog.h"

/* Adds the objects with probe notes among those that running processes map, the programs on PATH, and the libraries
 * in the loader's cache. */
void scan_machine(struct catalog *catalog, struct object_list *list);
