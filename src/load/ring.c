/* Reading the ring buffer. libbpf's reader goes on for as long as data comes, and maps the ring twice over; this one
 * stops where the ring ended when it was called, so that signals and timers get their turn. */
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "load/state.h"

int ring_open(struct ring *ring, struct maps *maps, struct error *error)
{
	int descriptor = maps_descriptor(maps, ABI_MAP_RING, error);
	struct epoll_event event = {.events = EPOLLIN | EPOLLET};

	if (descriptor < 0)
		return descriptor;
	ring->page_size = (size_t)sysconf(_SC_PAGESIZE);
	ring->size = maps->shapes[ABI_MAP_RING].capacity;

	/* The kernel repeats the pages after the end, so a record that wraps is whole. None is longer than a frame. */
	size_t overhang = ROUND_UP(maps->constants[ABI_FRAME_SIZE], ring->page_size);

	ring->mapped_size = ring->page_size + ring->size + (overhang < ring->size ? overhang : ring->size);

	void *consumer = mmap(NULL, ring->page_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);

	if (consumer == MAP_FAILED)
		return error_from_errno(error, "cannot map the ring buffer");
	ring->consumer = consumer;

	void *producer = mmap(NULL, ring->mapped_size, PROT_READ, MAP_SHARED, descriptor, (off_t)ring->page_size);

	if (producer == MAP_FAILED)
		return error_from_errno(error, "cannot map the ring buffer");
	ring->producer = producer;
	ring->data = (const char *)producer + ring->page_size;
	/* The ring itself polls as readable whenever it holds anything. An edge comes only with a wake-up. */
	ring->wake = epoll_create1(EPOLL_CLOEXEC);
	if (ring->wake < 0 || epoll_ctl(ring->wake, EPOLL_CTL_ADD, descriptor, &event))
		return error_from_errno(error, "cannot watch the ring buffer");
	return 0;
}

void ring_close(struct ring *ring)
{
	if (ring->wake > 0)
		close(ring->wake);
	if (ring->consumer)
		munmap(ring->consumer, ring->page_size);
	if (ring->producer)
		munmap((void *)ring->producer, ring->mapped_size);
}

int engine_wake_descriptor(const struct engine *engine)
{
	return engine->ring.wake;
}

long engine_read(struct engine *engine, engine_record_callback *callback, void *context)
{
	const struct ring *ring = &engine->ring;
	const uint64_t release_step = engine->maps.constants[ABI_WAKE_THRESHOLD] / 2;
	struct epoll_event event;
	long count = 0;
	int result = 0;

	epoll_wait(ring->wake, &event, 1, 0);

	uint64_t position = *ring->consumer, released = position, end = __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE);

	while (position < end && result >= 0) {
		const char *header = ring->data + (position & (ring->size - 1));
		const struct abi_record *record = (const struct abi_record *)(header + BPF_RINGBUF_HDR_SZ);
		uint32_t size = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);

		if (size & BPF_RINGBUF_BUSY_BIT)
			break;
		if (record->kind != ABI_RECORD_WAKE) {
			result = callback(context, record, size);
			count++;
		}
		position += BPF_RINGBUF_HDR_SZ + ROUND_UP(size, 8);
		/* Every firing reads this word, so writing it for each record would slow them all. */
		if (position - released >= release_step)
			__atomic_store_n(ring->consumer, released = position, __ATOMIC_RELEASE);
	}
	__atomic_store_n(ring->consumer, position, __ATOMIC_RELEASE);
	return result < 0 ? result : count;
}
