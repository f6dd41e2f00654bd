/* Microseconds in each chain of PHP functions, for --format flamegraph. Needs USE_ZEND_DTRACE=1. */

#include "../parts/php.inc"

#include "../parts/flame.inc"
