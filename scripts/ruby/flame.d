/* Microseconds in each chain of Ruby methods, for --format flamegraph. The program must run TracePoint.new {}.enable. */

#include "../parts/ruby.inc"

#include "../parts/flame.inc"
