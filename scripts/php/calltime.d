/* Exclusive and inclusive time for each PHP function. Needs USE_ZEND_DTRACE=1. */

#include "../parts/php.inc"

#include "../parts/calltime.inc"
