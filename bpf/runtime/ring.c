/* Writing to the ring of records, as abi/ring.h lays it out, and waking its reader. */
#include "runtime.h"

#include "abi/ring.h"

enum {
	SHORT_RECORD_WORDS = 16 /* up to here, copying costs less than calling a helper for it */
};

/* If the doorbell is too full for this, the reader has been woken already. */
FUNCTION ring_wake(void)
{
	u64 nothing = 0;

	return bpf_ringbuf_output(linked_map(ABI_MAP_DOORBELL), &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
}

INLINE void copy_record(u64 *to, const u64 *from, u64 size)
{
	if (size > SHORT_RECORD_WORDS * sizeof(u64)) {
		bpf_probe_read_kernel(to, at_most(size, linked(ABI_FRAME_SIZE)), from);
		return;
	}
#pragma unroll
	for (u64 i = 0; i < SHORT_RECORD_WORDS; i++) {
		if (i * sizeof(u64) >= sizeof(struct abi_record) && i * sizeof(u64) >= size)
			break;
		((volatile u64 *)to)[i] = from[i];
	}
}

/* Returns false if the ring is full. */
FUNCTION ring_write(u64 record, u64 size)
{
	struct abi_ring *ring = linked_map(ABI_MAP_RING);
	u64 step = sizeof(u64) + size;

	if (__sync_fetch_and_add(&ring->taken, step) + step > linked(ABI_RING_SIZE)) {
		__sync_fetch_and_add(&ring->taken, -step);
		return false;
	}

	u64 position = __sync_fetch_and_add(&ring->end, step);
	u64 *header = (u64 *)(ring->bytes + (position & (linked(ABI_RING_SIZE) - sizeof(u64))));

	copy_record(header + 1, at(record), size);
	store_release(header, size);
	/* Waking the reader costs more than a firing, so it is woken once for a batch. */
	if ((position ^ (position + step)) >= linked(ABI_RING_BATCH))
		ring_wake();
	return true;
}

EXPORTS(ring, HOT(ring_write))
