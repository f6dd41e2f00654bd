/* The sites of the plockstat provider, in glibc or musl or a program that has one linked in. See abi/lock.h. */
#pragma once

#include "elf/object.h"

#define LOCKS_PROVIDER "plockstat"

/* Fills the object's `lock_sites`, once. The sites of one function come together. */
void locks_read_sites(struct object *object);
/* Whether the site must be attached whenever another of its function is. */
bool locks_site_keeps_books(const struct site *site);
