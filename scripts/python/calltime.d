/* Exclusive and inclusive time for each Python function. Needs Python 3.11 or older. */

#include "../parts/python.inc"

#include "../parts/calltime.inc"
