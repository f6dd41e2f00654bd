/* What variables.c needs of the storage of entities. */
#pragma once

#include "cells.h"

/* Pins the storage of the frame's entity, which it creates if there is none. Returns false after a counted drop. */
u64 entity_hold(u64 frame, u64 expects_none);

/* One that lingers is freed by its end, and would be made again many times before that. */
INLINE bool entity_goes_when_empty(const struct abi_frame *state)
{
	return !(state->entity.space & ABI_ENTITY_LINGERS) ||
	       (u64)control()->entity_count > linked(ABI_ENTITIES_CAPACITY) / 2;
}
