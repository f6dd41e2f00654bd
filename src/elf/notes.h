/* Turning an object's probe notes into sites. */
#pragma once

#include "elf/elf_file.h"
#include "elf/object.h"

bool notes_has_probes(const struct elf_file *file);
/* Fills the object's `sites`, `dead_sites` and `has_shared_semaphore_page`. Fails only for a malformed note. */
int notes_read_sites(struct object *object, struct error *error);
