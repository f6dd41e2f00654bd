/* Reading the ring of records, as abi/ring.h lays it out, and hearing the doorbell by which firings wake the tracer. */
#include <bpf/libbpf.h>
#include <sys/mman.h>

#include "abi/ring.h"
#include "load/state.h"

static int ignore_ringing(void *context, void *bytes, size_t size)
{
	(void)context, (void)bytes, (void)size;
	return 0;
}

int ring_open(struct ring *ring, struct maps *maps, struct error *error)
{
	int doorbell = maps_descriptor(maps, ABI_MAP_DOORBELL, error);

	if (doorbell < 0)
		return doorbell;
	ring->doorbell = ring_buffer__new(doorbell, ignore_ringing, NULL, NULL);
	if (!ring->doorbell)
		return error_from_errno(error, "cannot watch the ring buffer");
	ring->mapped_size = maps->shapes[ABI_MAP_RING].value_size;

	void *shared =
		mmap(NULL, ring->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, maps->descriptors[ABI_MAP_RING], 0);

	if (shared == MAP_FAILED)
		return error_from_errno(error, "cannot map the ring buffer");
	ring->shared = shared;
	return 0;
}

void ring_close(struct ring *ring)
{
	ring_buffer__free(ring->doorbell);
	if (ring->shared)
		munmap(ring->shared, ring->mapped_size);
}

int engine_wake_descriptor(const struct engine *engine)
{
	return ring_buffer__epoll_fd(engine->ring.doorbell);
}

static void release(struct ring *ring, uint64_t position)
{
	__atomic_fetch_sub(&ring->shared->taken, position - ring->released, __ATOMIC_RELEASE);
	ring->released = position;
}

/* It stops where the ring ended when it was called, so that signals and timers get their turn. */
long engine_read(struct engine *engine, engine_record_callback *callback, void *context)
{
	const uint64_t *constants = engine->maps.constants;
	struct ring *ring = &engine->ring;
	long count = 0;
	int result = 0;

	ring_buffer__consume(ring->doorbell);

	uint64_t position = ring->released, end = __atomic_load_n(&ring->shared->end, __ATOMIC_ACQUIRE);

	for (; position < end && result >= 0; count++) {
		uint64_t *header = (uint64_t *)(ring->shared->bytes + (position & (constants[ABI_RING_SIZE] - 1)));
		uint64_t size = __atomic_load_n(header, __ATOMIC_ACQUIRE);

		if (!size)
			break;
		result = callback(context, (const struct abi_record *)(header + 1), size);
		memset(header, 0, sizeof(*header) + size);
		position += sizeof(*header) + size;
		/* Every firing writes to this cache line, so taking it for each record would slow them all. */
		if (position - ring->released >= constants[ABI_RING_BATCH] / 2)
			release(ring, position);
	}
	release(ring, position);
	return result < 0 ? result : count;
}
