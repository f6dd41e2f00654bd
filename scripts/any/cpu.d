/* Where the CPU time goes: stacks sampled 997 times a second, for --format flamegraph. */

#pragma D option quiet
#pragma D option aggsortrev

/* The rate is prime, so that it does not keep step with the program's own timers. The kernel's stack is empty
 * unless the sample falls in the kernel. */
profile-997
{
	@samples[execname, jstack(), stack()] = count();
}
