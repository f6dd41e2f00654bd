/* The ring that carries records from all CPUs to the tracer. It is the single value of an array map.
 *
 * A firing first adds its record's length to `taken`, and backs out if that passes the ring's size. Then there is room,
 * so adding to `end` gives it a position, with no lock and no retry. It writes the record after a header word, and last
 * the record's size into that word. The reader stops at a header that is still 0. It zeroes what it has read, and then
 * subtracts that from `taken`.
 *
 * A record never wraps: one that starts near the end runs on into an overhang, and its share of the start stays 0. */
#pragma once

#include <linux/types.h>

struct abi_ring {
	__u64 taken, end;
	__u64 padding[6];
	char bytes[]; /* a power of two, then an overhang that is longer than a frame */
};
