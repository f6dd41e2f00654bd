/* Exclusive and inclusive time for each Ruby method. The program must run TracePoint.new {}.enable. */

#include "../parts/ruby.inc"

#include "../parts/calltime.inc"
