/* Speculative records, held until commit() or discard(). A "ticket" names one use of a speculation id: see struct
 * abi_record. A zeroed struct holds none. */
#pragma once

#include "load/engine.h"
#include "util/table.h"

struct speculations {
	struct table held;   /* ticket -> struct buffer of records, each after a word with its size */
	struct table closed; /* id -> struct closing: the last ticket of that id to be closed */
	uint64_t drops;      /* records that did not fit in specsize */
};

/* Returns false if the record's ticket is already committed: another thread's commit() can overtake a record. The
 * caller then treats it as an ordinary one. */
bool speculations_hold(struct speculations *speculations, const struct abi_record *record, size_t size,
                       size_t specsize);
/* Hands over the held records, in order. Stops at a callback's negative result, and returns it. */
int speculations_commit(struct speculations *speculations, uint32_t ticket, engine_record_callback *callback,
                        void *context);
void speculations_discard(struct speculations *speculations, uint32_t ticket);
void speculations_free(struct speculations *speculations);
