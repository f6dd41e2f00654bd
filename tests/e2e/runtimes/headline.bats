#!/usr/bin/env bats
# The commands that sdttrace exists for, on a real Erlang VM and a real Perl. They also run on each stock kernel.
# bats file_tags=kernels

load ../helpers
load ../runtimes

PERL_COMMAND="$PERL -MFile::Temp -MTest::Builder -e 'sub foo {} sub bar {} END { foo } bar'"

@test "erlang: a rare numbered probe is traced, and the hot ones stay disabled" {
	start_erlang jit
	trace_step rare_among_hot 'erlang:user_trace-703'
	read -r process hot_enabled <<<"$reply"
	assert_equal "$hot_enabled" 0
	assert_equal "$(fields | wc -l)" 11
	assert_equal "$(arguments_of user_trace-n703)" "$(repeated 10 \
		"process=\"$process\" tag=NULL i1=42 i2=0 i3=0 i4=0 s1=\"some stuff\" s2=NULL s3=NULL s4=NULL")"
}

@test "erlang: a predicate over all 953 user probes runs in the kernel" {
	local script='erlang*:::user_trace* /arg2 == 703/ {printf("pid %s: size %d string %s\n", copyinstr(arg0), arg2, copyinstr(arg6));}'
	start_erlang jit
	trace_command -l -p "$target" -n "$script"
	assert_equal "$(fields user_trace | wc -l)" 953

	# With nobody reading, this ring would overflow if the 40,010 rejected firings put anything in it.
	start_tracer -p "$target" -b 16k -qn "$script"
	kill -STOP "$tracer"
	step rare_among_hot
	kill -CONT "$tracer"
	stop_tracer
	read -r process hot_enabled <<<"$reply"
	assert_status 0
	# The companion keys these probes, so there the rejected ones do not even trap.
	assert_equal "$hot_enabled" "$([[ ${RUNTIMES:-} ]] && echo 0 || echo 40000)"
	assert_output "$(repeated 10 "pid $process: size 703 string shared stuff")"
	refute_contains "$stderr" drop
}

@test "perl: the subs that are called during clean-up" {
	trace_command -c "$PERL_COMMAND" -qZn ':perl::phase-change /copyinstr(arg0) == "END"/ { self->cleaning_up = 1 } :perl::sub-entry /self->cleaning_up && copyinstr(arg0) != "END"/ { printf("%s::%s at %s line %d\n", copyinstr(arg3), copyinstr(arg0), copyinstr(arg1), arg2) }'
	assert_equal "$(fields ^main::)" 'main::foo at -e line 1'
	assert_matches "$(fields ^File::Temp::cleanup)" '^File::Temp::cleanup at /.*/File/Temp.pm line [0-9]+$'
	assert_contains "$output" 'Test2::API::Instance::set_exit at'
}

@test "perl: the three commonest system calls at compile time" {
	local phases=':perl::phase-change /copyinstr(arg0) == "START"/ { self->interesting = 1 } :perl::phase-change /copyinstr(arg0) == "RUN"/ { self->interesting = 0 } syscall::: /self->interesting/ { @[probefunc] = count() }'
	trace_command -c "$PERL_COMMAND" -qZn "$phases"
	local commonest
	commonest=$(fields | tail -n 3)
	# The sanitizers' own calls of mmap outnumber the reads.
	[[ ${RUNTIMES:-} == sanitized ]] || assert_matches "$commonest" 'read [0-9]+'

	trace_command -c "$PERL_COMMAND" -qZn "$phases END { trunc(@, 3) }"
	assert_fields "$commonest"
}
