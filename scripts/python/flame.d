/* Microseconds in each chain of Python functions, for --format flamegraph. Needs Python 3.11 or older. */

#include "../parts/python.inc"

#include "../parts/flame.inc"
