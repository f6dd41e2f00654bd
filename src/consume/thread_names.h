/* The names of the threads that records come from. The kernel sends them only now and then: see ABI_RECORD_NAMES. A
 * zeroed struct knows none. */
#pragma once

#include "abi/record.h"
#include "util/table.h"

struct thread_names {
	struct table recent, older; /* tid -> struct abi_names */
	uint64_t recent_since;
};

void thread_names_learn(struct thread_names *names, const struct abi_record *record, const struct abi_names *sent);
/* NULL if unknown. Both names end in a NUL, and are valid until the next is learnt. */
const struct abi_names *thread_names_find(const struct thread_names *names, uint32_t tid);
void thread_names_free(struct thread_names *names);
