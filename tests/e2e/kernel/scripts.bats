#!/usr/bin/env bats
# The ready-made scripts about waits, files, programs, connections and disks.

load ../helpers
load kernel

# bats test_tags=host-only
@test "any/wall: the parts add up to each thread's life, and the wait for a CPU is the kernel's own figure" {
	trace -s any/wall -o table -- "$WORK" 'lives 30'
	assert_status 0
	cat table - <<<"$output"
	# A thread reads its schedstat a little before it ends, so it may have waited for one more turn.
	awk 'NR == FNR { waited[$2] = $3; next }
		$7 in waited {
			parts = $2 + $3 + $4 + $5 + $6
			if (parts < 0.999 * $1 || parts > $1) exit 1
			if ($3 < 0.98 * waited[$7] - 500 || $3 > 1.02 * waited[$7] + 20000) exit 1
			if ($8 ~ /spinner|rival/ && $2 > 290000 && $3 > 200000) right++
			if ($8 == "sleeper" && $6 > 200000 && $2 < $6) right++
			if ($8 == "locker" && $5 > 400000 && $6 == 0) right++
		}
		END { exit right != 4 }' - table <<<"$output"
}

@test "any/wall has the threads that sleep through the whole trace" {
	start_target "$WORK"
	step 'idlers 3'
	trace -s any/wall -p "$target" --duration 0.3s
	assert_status 0
	assert_equal "$(awk 'NR > 1 && $6 > 200000 { print $8 }' <<<"$output" | uniq -c | xargs)" '4 kernel_work'
}

@test "any/offcpu joins a wait's stack in the program to that in the kernel" {
	trace -s any/offcpu --format folded -- "$WORK" 'sleep 3'
	assert_matches "$output" 'kernel_work;.*planted_sleep;.*;vmlinux`do_nanosleep;'
}

@test "any/files, any/execs, any/connects and any/disk" {
	make_data
	trace -s any/files -- "$WORK" 'file 10 own'
	assert_fields $'BYTES READ WRITTEN CALLS PROCESS FILE\n'"1300 300 1000 20 kernel_work $PWD/own"
	trace -s any/execs --children -- "$WORK" 'processes 1'
	assert_matches "$output" $' /no/such/program: No such file or directory\n[ 0-9]+ kernel_work exit 3$'
	trace -s any/connects -- "$WORK" 'connections 2'
	assert_equal "$(awk '$2 == "kernel_work" { print $3 }' <<<"$output" | sort | xargs)" \
		'accepted accepted connected connected refused refused'
	trace -s any/disk -- "$WORK" "major 20 $data"
	assert_matches "$output" " 20 +$((20 * $(getconf PAGESIZE))) +kernel_work +[a-z0-9]+ +read +[^ ]*/${data##*/}"
}
