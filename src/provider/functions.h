/* The sites of the pid provider: the entry and the return of each function that has a symbol. */
#pragma once

#include "elf/object.h"

#define FUNCTIONS_PROVIDER "pid"

/* Fills the object's `function_sites`, once. Those that must never be attached to have a `problem`. */
void functions_read_sites(struct object *object);
