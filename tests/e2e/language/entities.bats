#!/usr/bin/env bats
# self-> for Erlang processes, under the JIT and the interpreter, and for the requests of a C thread pool.

load ../helpers
load ../runtimes

reported_drops() {
	awk '/drop/ { total += $2 } END { print total + 0 }' <<<"$stderr"
}

each_process_has_its_own_count() {
	start_erlang "$1"
	trace_step 'count_each 100000' -qn '
		user_trace-1 { self->n++; thread->n++; @threads[tid] = max(thread->n); }
		user_trace-2 { @verdicts[self->n == arg2 && entity == copyinstr(arg0) ? "right" : "wrong"] = count(); }
		END { printa("%s %@d\n", @verdicts); printa("thread %d %@d\n", @threads); }'
	assert_equal "$(fields '^(right|wrong)')" 'right 100000'
	assert_equal "$(fields ^thread | awk '{ total += $3 } END { print total }')" "$reply"
	(($(fields ^thread | wc -l) > 1)) || fail "only one scheduler ran"
	assert_stderr ''
}

every_lifetime_is_counted_once() {
	start_erlang "$1"
	trace_step 'churn 20000' -qn 'process-spawn { self->born = timestamp } process-exit /self->born/ { @ = quantize(timestamp - self->born) }'
	assert_equal "$(histogram_total)" 20000
	assert_stderr ''
}

# At most a thousand live at a time, so any leak would fill this table a hundred times over.
the_dead_leave_nothing_behind() {
	start_erlang "$1"
	trace_step 'churn 2000000' -x maxentities=16384 -qn '
		process-spawn { self->spawned = 1; }
		process-unscheduled { self->switches++; }
		process-exit /self->spawned/ { @ = count(); }'
	assert_fields 2000000
	assert_stderr ''
}

two_vms_do_not_mix() {
	start_erlang "$1"
	local first=$target
	start_erlang "$1"
	start_tracer -p "$first" -p "$target" -qn 'user_trace-1 { @[pid, entity] = max(++self->n); }'
	step 'fire 1 300' "$first"
	local process=$reply
	step 'fire 1 500'
	assert_equal "$reply" "$process"
	stop_tracer
	assert_fields <<-EOF
		$first $process 300
		$target $process 500
	EOF
}

system_calls_see_the_running_process() {
	start_erlang "$1"
	trace_step call_system -qn 'user_trace-1 { self->number = arg2; } syscall::getpid:entry { printf("%d\n", self->number); }'
	assert_output "$(printf '%d\n0\n' {1..50})"
}

@test "jit: 100,000 live processes each have their own count" { each_process_has_its_own_count jit; }
# bats test_tags=host-only
@test "interpreter: 100,000 live processes each have their own count" { each_process_has_its_own_count interpreter; }
@test "jit: every lifetime is counted once" { every_lifetime_is_counted_once jit; }
# bats test_tags=host-only
@test "interpreter: every lifetime is counted once" { every_lifetime_is_counted_once interpreter; }
# bats test_tags=host-only
@test "jit: two million dead processes leave nothing behind" { the_dead_leave_nothing_behind jit; }
# bats test_tags=host-only
@test "interpreter: two million dead processes leave nothing behind" { the_dead_leave_nothing_behind interpreter; }
@test "jit: two VMs with equal pids do not mix" { two_vms_do_not_mix jit; }
# bats test_tags=host-only
@test "interpreter: two VMs with equal pids do not mix" { two_vms_do_not_mix interpreter; }
# bats test_tags=kernels
@test "jit: a system call sees the running process, and no other" { system_calls_see_the_running_process jit; }
@test "interpreter: a system call sees the running process, and no other" { system_calls_see_the_running_process interpreter; }

@test "self->a[k] belongs to the process" {
	start_erlang jit
	trace_step 'count_each 7000' -qn '
		user_trace-1 { self->seen["firings", arg2]++; }
		user_trace-2 { @[arg2, self->seen["firings", arg2], self->seen["other", arg2]] = count(); }'
	assert_fields "$(for n in {1..7}; do echo "$n $n 0 1000"; done)"
}

# The tracer sweeps them out, and may fall behind on a busy machine. This table holds 65,536.
# bats test_tags=host-only
@test "the elements of dead processes make room for new ones" {
	start_erlang jit
	trace_step 'churn 100000' -x dynvarsize=4m -qn '
		process-spawn { self->seen[1] = 1; self->seen[2] = 1; }
		process-exit { @ = sum(self->seen[1] + self->seen[2]); }'
	local stored
	stored=$(fields)
	assert_equal $((stored + $(reported_drops))) 200000
	((stored > 65536)) || fail "nothing was freed"
}

@test "a full table is a counted drop, and evicts nobody" {
	start_erlang jit
	trace_step 'count_each 7000' -x maxentities=1024 -qn '
		user_trace-1 { self->n++; }
		user_trace-2 { @[self->n == arg2 ? "whole" : self->n == 0 ? "absent" : "partial"] = count(); }
		user_trace-2 /self->n == 0/ { @lost["lost"] = sum(arg2); }'
	assert_equal "$(fields '^(whole|absent|partial)' | xargs)" 'whole 1024 absent 5976'
	assert_contains "$stderr" maxentities
	assert_equal "lost $(reported_drops)" "$(fields ^lost)"
}

@test "reading allocates nothing" {
	start_erlang jit
	trace_step 'count_each 7000' -x maxentities=1024 -qn 'BEGIN { self->n = 0; } user_trace-2 /!self->n/ { @ = count(); }'
	assert_fields 7000
	assert_stderr ''
}

@test "-x entities=off makes self-> the thread's" {
	start_erlang jit
	trace_step 'count_each 7000' -x entities=off -qn 'user_trace-1 { @[++self->n == ++thread->m ? "same" : "other"] = count(); }'
	assert_fields "same $reply"
}

POOL_RULE='provider pool { entity arg0 request__accept, request__work; entity arg0 ends request__done; };'

# bats test_tags=kernels,arm64
@test "a declared entity gives exact latencies for requests that change threads" {
	trace_command -c "$FIXTURES/pool 5000" -qn "$POOL_RULE"'
		request-accept { self->accepted = arg1; self->began = timestamp; self->acceptor = tid; }
		request-work { self->steps++; }
		request-done {
			@[arg1 - self->accepted == arg2, self->steps == arg0 % 5, timestamp > self->began, tid != self->acceptor] = count();
		}'
	assert_fields '1 1 1 1 5000'
	assert_stderr ''
}

@test "an id that is used again inherits nothing" {
	trace_command -c "$FIXTURES/pool 5000" -x maxentities=1024 -qn "$POOL_RULE"'
		request-accept { @[self->uses++] = count(); }'
	assert_fields '0 5000'
	assert_stderr ''
}
