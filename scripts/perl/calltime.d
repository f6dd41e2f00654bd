/* Exclusive and inclusive time for each Perl sub. */

#include "../parts/perl.inc"

#include "../parts/calltime.inc"
