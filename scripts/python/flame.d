/* Microseconds in each chain of Python functions, for --format flamegraph. Not for Python 3.12 to 3.14. */

#include "../parts/python.inc"

#include "../parts/flame.inc"
