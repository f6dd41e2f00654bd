/* Exclusive and inclusive time for each Python function. Not for Python 3.12 to 3.14. */

#include "../parts/python.inc"

#include "../parts/calltime.inc"
