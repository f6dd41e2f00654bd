/* Each query that takes long, as it ends. Argument: the threshold in milliseconds, 100 if left out. */

#pragma D option quiet
#pragma D option defaultargs
#pragma D option strsize=8192

inline uint64_t THRESHOLD = ($$1 == "" ? 100 : $1) * 1000000L;

BEGIN
{
	printf("%10s %8s  %s\n", "TIME(ms)", "PID", "QUERY");
}

#include "../parts/statements.inc"

postgresql:::statement-status
/this->elapsed && this->elapsed >= THRESHOLD/
{
	printf("%10d %8d  %s\n", this->elapsed / 1000000, pid, this->statement);
}
