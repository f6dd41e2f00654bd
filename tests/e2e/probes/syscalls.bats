#!/usr/bin/env bats
# System calls as the program sees them, and the clocks around them.

load ../helpers

# sees CALL DISTURBANCE ERRNO: the call returns once, with the program's own errno.
sees() {
	trace --strict -o seen -qn 'syscall::getpgid:entry { self->has_begun = 1; }
		syscall::read:return, syscall::clock_nanosleep:return /self->has_begun/ { printf("%d\n", errno); }' \
		-- "$FIXTURES/interrupted" "$1" "$2"
	assert_status 0
	assert_output "program $3"
	assert_equal "$(<seen)" "$3"
	rm seen
}

# bats test_tags=arm64
@test "errno is EINTR where a handler interrupts a call" {
	sees read handler 4
	sees sleep handler 4
	sees sleep restart 4
}

@test "a call that the kernel restarts returns once, with its last result" {
	sees read restart 0
	sees read stop 0
	sees sleep stop 0
}

@test "vtimestamp never outruns timestamp, in whichever order and clauses they are read" {
	trace --strict -qn '
		syscall::getppid:entry { self->early = vtimestamp; }
		syscall::getppid:entry { self->wall = timestamp; self->late = vtimestamp; }
		syscall::getppid:return { this->wall = timestamp - self->wall; }
		syscall::getppid:return {
			@[vtimestamp - self->early <= this->wall, vtimestamp - self->late <= this->wall] = count();
		}' -- "$FIXTURES/busy_threads" syscall 4 5000
	assert_status 0
	assert_fields '1 1 20000'
}
