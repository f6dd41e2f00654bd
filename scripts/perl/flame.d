/* Microseconds in each chain of Perl subs, for --format flamegraph. */

#include "../parts/perl.inc"

#include "../parts/flame.inc"
