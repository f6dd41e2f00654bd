#!/usr/bin/env bats
# The stable providers and rawtp, against known work, beside an untraced process that does the same.

load ../helpers
load kernel

count_switches() {
	count_probes '
		self int on, off, in, out, slept, preempted, woken, is_new;
		proc:::lwp-start { self->is_new = 1; @["started"] = sum(1); }
		sched:::on-cpu { self->on++; }
		sched:::enqueue /args[0]->pr_lwpid == tid && args[1]->pr_pid == $target/ { self->in++; }
		sched:::dequeue /args[2]->cpu_id == cpu/ { self->out++; }
		sched:::sleep { self->slept++; }
		sched:::preempt { self->preempted++; }
		sched:::wakeup /args[0]->pr_lwpid == tid/ { self->woken++; }
		sched:::off-cpu { self->off++; }
		sched::: /pid != $target/ { @["neighbour"] = sum(1); }
		sched:::off-cpu /self->is_new && curthread->__state & 0x80/ {
			this->switches = curthread->nvcsw + curthread->nivcsw;
			@["switches"] = sum(self->on == this->switches && self->off == this->switches);
			@["queued"] = sum(self->out == this->switches && self->in >= this->switches && self->in <= this->switches + self->woken);
			@["left"] = sum(self->slept + self->preempted + 1 == this->switches && self->preempted >= curthread->nivcsw);
			@["woken"] = sum(self->woken >= self->slept && self->slept > 0);
		}' 'threads 8' 'sleep 20'
}

# bats test_tags=counts
@test "sched: each switch of a thread's life is counted as the kernel counts it" {
	neighbour 'threads 4'
	# The kernels of some virtual machines leave out a switch now and then, and sdttrace says so.
	has_no_gap() { count_switches && [[ ! $stderr ]]; }
	wait_until has_no_gap
	assert_output $'left 8\nqueued 8\nstarted 8\nswitches 8\nwoken 8'
}

# bats test_tags=counts
@test "proc: processes, threads, programs and signals" {
	neighbour 'processes 1' 'signals 5'
	# shellcheck disable=SC2034 # count_probes reads it
	OPTIONS=(--strict --children)
	count_probes '
		proc:::create /args[0]->pr_ppid == pid/ { @[probename] = count(); }
		proc:::start, proc:::lwp-create, proc:::lwp-start, proc:::lwp-exit, proc:::exec { @[probename] = count(); }
		proc:::exec-success { @[execargs] = count(); }
		proc:::exec-failure { @[strerror(args[0])] = count(); }
		proc:::exit /args[0] == CLD_EXITED/ { @[strjoin("exit ", lltostr(args[1]))] = count(); }
		proc:::signal-send /args[2] == SIGUSR1 && args[1]->pr_pid == pid/ { @[probename] = count(); }
		proc:::signal-handle /args[0] == SIGUSR1/ { @[probename] = count(); }' \
		'processes 3' 'threads 2' 'signals 7' 'idlers 4'
	assert_output <<-END
		No such file or directory 3
		create 3
		exec 6
		exit 0 1
		exit 3 3
		kernel_work exit 3 3
		lwp-create 9
		lwp-exit 10
		lwp-start 9
		signal-handle 7
		signal-send 7
		start 3
	END
}

# bats test_tags=counts
@test "io, vminfo and sysinfo: requests, faults and bytes" {
	make_data
	neighbour 'minor 50' 'file 5 other'
	count_probes '
		io:::start, io:::done /args[0]->b_flags & B_PAGEIO && args[2]->fi_name == "'"${data##*/}"'"/ {
			@[strjoin(probename, args[0]->b_flags & B_READ && args[0]->b_bcount >= 4096 ? " read" : " other")] = sum(1);
		}
		vminfo::: /arg1 >> 24 == 0x20/ { @[probename] = sum(1); }
		sysinfo::: /fds[arg1].fi_name == "own"/ { @[probename] = sum(arg0); }' \
		"major 40 $data" 'minor 100' 'file 10 own'
	assert_output <<-END
		as_fault 140
		done read 40
		maj_fault 40
		min_fault 100
		readch 300
		start read 40
		writech 1000
	END
}

# bats test_tags=counts
@test "tcp: connections, their states and their bytes" {
	neighbour 'connections 1' 'sleep 5'
	count_probes '
		tcp:::connect-*, tcp:::accept-established /args[3]->tcps_raddr == "127.0.0.1"/ { @[probename] = sum(1); }
		tcp:::send, tcp:::receive { @[probename] = sum(args[2]->ip_plength); }
		tcp:::state-change /args[5]->tcps_state != TCP_STATE_CLOSED && args[3]->tcps_state != TCP_STATE_CLOSED &&
		    args[3]->tcps_state != TCP_STATE_FIN_WAIT_2/ { @[tcp_state_string[args[3]->tcps_state]] = sum(1); }
		tcp:::accept-established { port = args[4]->tcp_dport; }
		END { @["port"] = sum(port); }' 'connections 5'
	assert_output <<-END
		accept-established 5
		connect-established 5
		connect-refused 5
		connect-request 10
		port $reply
		receive 500
		send 500
		state-close-wait 5
		state-established 5
		state-fin-wait-1 5
		state-last-ack 5
	END
}

# bats test_tags=counts
@test "rawtp has typed arguments, and stack() starts at the tracepoint" {
	neighbour 'signals 5'
	trace -q --strict -n '
		rawtp:signal::signal_deliver /args[0] == SIGUSR1/ { @[args[1]->_sifields._kill._pid == pid, probemod, stack(1)] = count(); }
		END { printa("%d %s %@d%k", @); }' -- "$WORK" 'signals 9'
	assert_status 0
	assert_matches "$output" $'^1 signal 9\n *vmlinux`get_signal\\+0x[0-9a-f]+'
}

@test "direct I/O is counted in both ways, for the thread that submitted it" {
	make_data
	count_probes 'io:::done /args[0]->b_flags & B_PHYS && args[0]->b_bcount == 4096 && curthread->comm == "kernel_work"/ {
		@[args[0]->b_flags & B_READ ? "read" : "write"] = count(); }' "direct 12 $data"
	assert_output $'read 12\nwrite 12'
}

@test "on-cpu has the stacks of the thread that comes in: a sleep, and a wait for pages" {
	make_data
	trace -q --format folded -n '
		sched:::off-cpu { self->t = timestamp } sched:::on-cpu /self->t/ { @[ustack(), stack()] = sum(timestamp - self->t) }' \
		-- "$WORK" 'sleep 10' "major 60 $data"
	assert_status 0
	assert_contains "$(grep planted_faults <<<"$output")" 'vmlinux`filemap_fault'
	(($(awk '/planted_sleep.*usleep.*do_nanosleep/ { total += $NF } END { print int(total / 1000000) }' <<<"$output") >= 50))
}

@test "a firing about a thread that is not running reaches no other process" {
	trace -qw -n 'sched:::wakeup /args[3]->pr_pid != pid/ { trace(copyinstr(curthread->mm->arg_start)); }
		sched:::wakeup /args[3]->pr_pid != pid/ { raise(0); printf("sent"); }' -- "$WORK" 'sleep 2'
	assert_output ''
	assert_contains "$stderr" 'is not the one on the CPU'
}

@test "vtimestamp stands still while the thread is off CPU" {
	count_probes 'sched:::off-cpu { self->left = vtimestamp; } sched:::on-cpu /self->left/ { @["moved"] = sum(vtimestamp - self->left); }' \
		'spin 1' 'sleep 5'
	assert_output 'moved 0'
}

@test "fds[], cwd and curpsinfo tell of what was opened before the trace" {
	mkdir -p deep/folder
	start_target "$WORK"
	step "open 20 $PWD/deep/folder/name"
	trace -q -p "$target" -n 'proc:::lwp-found {
		printf("%s %s %s %d %d\n", fds[20].fi_name, fds[20].fi_dirname, fds[20].fi_pathname, fds[20].fi_offset,
		    (fds[20].fi_oflags & O_ACCMODE) == O_RDWR);
		printf("%s %s\n%s %s %s\n", fds[20].fi_fs, fds[20].fi_mount, fds[21].fi_pathname, fds[99].fi_name, fds[-1].fi_name);
		printf("%s %s %d %d %d %s\n", cwd, root, curpsinfo->pr_ppid, curpsinfo->pr_pgid, curpsinfo->pr_nlwp, curlwpsinfo->pr_name);
		exit(0); }'
	assert_status 0
	assert_output <<-END
		name $PWD/deep/folder $PWD/deep/folder/name 7 1
		$(findmnt -nr -o FSTYPE,TARGET -T . | tail -n 1)
		$(readlink "/proc/$target/fd/21") <none> <none>
		$PWD / $BASHPID $(process_field "$target" 5) 1 kernel_work
	END
}

@test "every member of the translated structs can be read on this kernel" {
	make_data
	trace -q --strict -n '
		sched:::sleep /!a++/ { print(*curpsinfo); print(*curlwpsinfo); print(*curcpu); print(fds[1]); trace(zonename); }
		io:::done /!b++/ { print(*args[0]); print(*args[1]); print(*args[2]); }
		tcp:::state-change /!c++/ { print(*args[1]); print(*args[2]); print(*args[3]); print(*args[4]); }' \
		-- "$WORK" 'sleep 1' "major 1 $data" 'connections 1'
	assert_status 0
	assert_contains "$output" pr_rssize
	assert_contains "$output" dev_statname
	assert_contains "$output" tcps_srtt
}

@test "a script can make a probe of its own from a tracepoint" {
	count_probes 'provider mine {
		probe nudged(int number) on tracepoint "signal/signal_generate"(int signal, void *, struct task_struct *task)
		    about (task) when (signal == SIGUSR1) gives (signal + 100);
		};
		mine:::nudged { @[lltostr(args[0])] = count(); }' 'signals 4'
	assert_output '110 4'
	trace -n 'provider mine { probe p() on tracepoint "no/such_event"(); }; mine:::p' -- "$WORK" none
	assert_status 1
	assert_contains "$stderr" 'this kernel has no tracepoint no/such_event'
}

@test "system calls and the kernel's probes show their arguments by name" {
	trace -n 'syscall::openat:entry' -- "$WORK" 'file 1 own'
	assert_contains "$output" 'openat:entry dfd=-100 filename="own" flags=66 mode=384'
	trace -lv -n 'syscall::pread64:entry, rawtp:::sched_switch, io:::done'
	assert_contains "$output" 'args[2]: size_t count'
	assert_contains "$output" 'args[1]: struct task_struct *prev'
	assert_contains "$output" 'args[0]: struct bufinfo *request'
}

@test "what is lacking is refused by name, before a type error, and thousands of probes need -w" {
	trace -e -n 'sched:::tick { trace(args[0]->pr_lwpid); }'
	assert_contains "$stderr" 'sched:::tick is not supported: use profile-N'
	trace -e -n 'lockstat:::adaptive-block { trace(args[0]->owner); }'
	assert_contains "$stderr" 'use rawtp:::contention_begin'
	trace -e -n 'fbt:::entry { @ = count(); }'
	assert_status 1
	assert_contains "$stderr" 'allow it with -w'
}
