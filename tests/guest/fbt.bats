#!/usr/bin/env bats
# The provider fbt, which patches the kernel's code, and the kernel's probes in a cgroup and on the whole machine.
# bats file_tags=own-guest

load ../e2e/helpers
load ../e2e/kernel/kernel

setup_file() {
	[[ ${SDTTRACE_GUEST:-} ]] || fail "these tests run only in a guest"
}

# bats test_tags=counts
@test "fbt: entries and returns have their arguments, results and callers" {
	neighbour 'file 5 own' 'sleep 5'
	trace -q -n '
		fbt::vfs_write:entry /xlate<fileinfo_t>(args[0]).fi_name == "own"/ {
			self->size = args[2];
			@calls[probefunc, args[2], func(caller)] = count();
		}
		fbt::vfs_write:return /self->size/ { @results[args[1], arg0] = count(); self->size = 0; }
		END { printa("%s %d %a %@d\n", @calls); printa("%d %d %@d\n", @results); }' -- "$WORK" 'file 12 own'
	assert_status 0
	assert_output $'vfs_write 100 vmlinux`ksys_write 12\n100 0 12'
}

@test "fbt: a function that cannot be traced is named" {
	trace -n 'fbt::__bpf_prog_exit:entry' -- "$WORK" none
	assert_status 1
	assert_contains "$stderr" 'the kernel will not trace __bpf_prog_exit'
}

@test "a cgroup's threads are the subjects, whoever runs when they wake" {
	mkdir /sys/fs/cgroup/subjects
	neighbour 'threads 2' 'sleep 5'
	start_target "$WORK"
	echo "$target" >/sys/fs/cgroup/subjects/cgroup.procs
	start_tracer -q --cgroup /sys/fs/cgroup/subjects -n 'proc:::lwp-start { @[pid, uid, execname] = count(); }'
	step 'threads 6'
	stop_tracer
	assert_fields "$target 0 kernel_work 6"
}

@test "with no target, every process is traced" {
	start_tracer -q -n 'proc:::exit /args[1] == 3/ { @[execname] = count(); }
		sched:::on-cpu /execname == "kernel_work"/ { ran = 1; } END { trace(ran); }'
	"$WORK" 'processes 4'
	stop_tracer
	assert_fields $'1\nexe 4'
}
