/* The Python functions that use the CPU, sampled 997 times a second. It needs no probes. */

#pragma D option quiet
#pragma D option nativeframes=off
#pragma D option stacktable
#pragma D option aggrows=20

profile-997
{
	@samples[jstack()] = count();
}
