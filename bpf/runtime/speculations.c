/* Handing out speculation ids. The tracer holds the records. An id's word counts its openings and closings, so it is
 * odd while the id is active, and a ticket tells one use of the id from the next. */
#include "runtime.h"

struct search {
	u64 id, found;
};

INLINE u64 *word_of(u64 id)
{
	return at_aligned(linked(ABI_SPECULATIONS) + (id - 1) * 8);
}

INLINE bool open_next(struct search *search)
{
	if (++search->id > linked(ABI_NSPEC))
		return true;

	u64 *word = word_of(search->id), old = *word & ~1ULL;

	search->found = __sync_val_compare_and_swap(word, old, old + 1) == old;
	return search->found;
}
DEFINE_LOOP(open_next, struct search, 16)

FUNCTION speculation_open(void)
{
	struct search search = {0};

	open_next_loop(&search, linked(ABI_NSPEC));
	if (search.found)
		return search.id;
	count(ABI_DROP_SPECULATION);
	return 0;
}

/* Returns the ticket of an active id, else 0. Of several that close an id at once, one gets the ticket. */
FUNCTION speculation_ticket(u64 frame, u64 id, u64 closes)
{
	if (id > linked(ABI_NSPEC))
		return fault(frame, ABI_FAULT_ILLEGAL_OPERATION, id);
	if (id == 0)
		return 0;

	u64 *word = word_of(id), old = *word;

	if (!(old & 1) || (closes && __sync_val_compare_and_swap(word, old, old + 1) != old))
		return 0;
	return (u32)((old / 2 + 1) << 16 | id);
}

EXPORTS(speculations, EXPORT(speculation_open) EXPORT(speculation_ticket))
