#!/usr/bin/env bats
# Nothing is lost silently: what was fired is delivered whole and in order, or counted as a drop.
# shellcheck disable=SC2016,SC2154 # D has its own $names; the helpers set the variables

load ../helpers

PRINT='flood:::item { printf("%d %d %s\n", arg0, arg1, copyinstr(arg2)); }'

# reported NOUN: the sum of the counts in stderr's lines "sdttrace: N NOUN(s) ...".
reported() {
	sed -n "s/^sdttrace: \([0-9]*\) $1s\{0,1\} (.*/\1/p" <<<"$stderr" | awk '{ sum += $1 } END { print sum + 0 }'
}

# intact_records FILE: how many lines of $PRINT it has. Fails at one that is torn, or out of its thread's order.
intact_records() {
	awk 'NF {
		if (!($1 in letters))
			for (i = 0; i < 40; i++)
				letters[$1] = letters[$1] sprintf("%c", 97 + $1)
		if (NF != 3 || $3 != $1 "-" $2 "-" substr(letters[$1], 1, $2 % 40) || $2 < following[$1]) {
			print "bad record at line " NR ": " $0
			exit
		}
		following[$1] = $2 + 1
		count++
	} END { print count + 0 }' "$1"
}

# flood_stalled ORDER ARGUMENT...: runs the flood while its tracer is suspended, then lets the tracer go on.
flood_stalled() {
	start_target "$FIXTURES/flood"
	start_tracer -q -p "$target" "${@:2}"
	kill -STOP "$tracer"
	wait_until is_stopped "$tracer"
	step "$1"
	kill -CONT "$tracer"
}

is_stopped() {
	[[ $(process_field "$1" 3) == T ]]
}

# bats test_tags=kernels,arm64
@test "with a tiny ring and a stalled reader, printed plus dropped is what was fired" {
	flood_stalled 'free 4 5000' -b 4k -n "$PRINT"
	finish_target
	wait_tracer
	assert_status 0
	printed=$(intact_records "$tracer_out")
	((printed > 0 && printed < 200))
	assert_equal $((printed + $(reported drop))) 20000
	assert_contains "$stderr" 'raise -x bufsize'
}

@test "the sum holds while the reader races threads that share a CPU" {
	trace -q -b 4k -o out -n "$PRINT" -- "$FIXTURES/flood" 'pinned 8 10000'
	assert_status 0
	assert_equal $(($(intact_records out) + $(reported drop))) 80000
}

@test "a blocked stdout does not hold up the target, and loses nothing silently" {
	mkfifo pipe
	exec {reader}<>pipe
	start_target "$FIXTURES/flood"
	start_tracer -q -b 64k -p "$target" -o pipe -n "$PRINT"
	step 'free 2 30000'
	finish_target
	spawn cat pipe >out {reader}<&-
	wait_tracer
	exec {reader}<&-
	reap "$spawned"
	(($(reported drop) > 0))
	assert_equal $(($(intact_records out) + $(reported drop))) 60000
}

# bats test_tags=kernels
@test "exit() works when its record finds the ring full" {
	flood_stalled 'free 2 2000' -b 4k -n "$PRINT"' flood:::finished { printf("%s\n", "a record too large for the gap that the others have left at the end of the ring"); exit(7); }'
	wait_tracer
	assert_status 7
	assert_equal $(($(intact_records "$tracer_out") + $(reported drop))) 4001
}

@test "a lost printa() is reported, and its counts come out at the end" {
	flood_stalled 'free 1 2000' -b 4k -n 'flood:::item { @ = count(); trace(""); } flood:::finished { printa(@); trunc(@); }'
	finish_target
	wait_tracer
	assert_contains "$stderr" '1 of the lost records held an action such as printa()'
	assert_fields 2000
}

@test "drops are reported while tracing goes on, and --strict fails on them" {
	flood_stalled 'free 1 1000' --strict -b 4k -n "$PRINT"
	wait_for_text "$tracer_err" 'drops (the record buffer was full)'
	stop_tracer
	assert_status 3
	assert_equal "$(grep -c 'drops (' <<<"$stderr")" 1
}

@test "JSON accounts for every firing too" {
	flood_stalled 'free 4 2000' -b 4k --format json -n "$PRINT"
	finish_target
	wait_tracer
	run jq -sc '[(map(select(.type == "record")) | length) + (map(select(.type == "drop").count) | add),
		.[-1].records + .[-1].drops]' "$tracer_out"
	assert_output '[8000,8000]'
}

# intervals_sum PLACE CLAUSES: the sum of all that the clauses print, and how many lines that took.
intervals_sum() {
	trace -q -o out -n 'flood:::item { @[arg0] = count(); }' -n "$2" -n 'END { printa("%d %@d\n", @); }' \
		-- "$FIXTURES/flood" "$1 4 50000"
	assert_status 0
	# A slow machine cannot keep up with the timer, which loses no count.
	assert_equal "$(grep -v 'missed tick' <<<"$stderr")" ''
	assert_equal "$(awk 'NF { sum[$1] += $2 } END { print sum[0], sum[1], sum[2], sum[3] }' out)" '50000 50000 50000 50000'
	(($(wc -l <out) > 5))
}

# bats test_tags=kernels,arm64
@test "printa and trunc every 10 ms add up to what was fired" {
	intervals_sum free 'tick-10ms { printa("%d %@d\n", @); trunc(@); }'
}

@test "printa and clear every 10 ms add up, with the threads on one CPU" {
	intervals_sum pinned 'tick-10ms { printa("%d %@d\n", @); clear(@); }'
}

@test "they add up when printa and trunc are in separate clauses" {
	intervals_sum free 'tick-1ms { printa("%d %@d\n", @); } tick-1ms { trunc(@); }'
}

@test "every aggregating function is exact over several threads" {
	trace -qn 'flood:::item { @n = count(); @s = sum(arg1); @a = avg(arg1); @lo = min(arg1 + 5); @hi = max(-5 - arg1);
		@q = lquantize(arg1, 0, 20000, 10000); } END { printa("%@d %@d %@d %@d %@d\n", @n, @s, @a, @lo, @hi); }' \
		-- "$FIXTURES/flood" 'pinned 6 20000'
	assert_stderr ''
	assert_fields <<-'END'
		120000 1199940000 9999 5 -5
		value ------------- Distribution ------------- count
		< 0 | 0
		0 |@@@@@@@@@@@@@@@@@@@@ 60000
		10000 |@@@@@@@@@@@@@@@@@@@@ 60000
		>= 20000 | 0
	END
}

@test "200,000 distinct keys need no option, even if the reader is stalled" {
	flood_stalled 'free 4 50000' -n 'flood:::item { @[copyinstr(arg2)] = count(); }'
	finish_target
	wait_until has_exited "$tracer"
	assert_equal "$(<"$tracer_err")" ''
	assert_equal "$(awk '$2 == 1 && !seen[$1]++ { count++ } END { print count }' "$tracer_out")" 200000
}

# bats test_tags=host-only
@test "1,000,000 distinct keys are all there, or counted as drops" {
	trace -q -o out -n 'flood:::item { @[arg0, arg1] = count(); }' -- "$FIXTURES/flood" 'free 4 250000'
	assert_status 0
	assert_equal $(($(grep -c ' 1$' out) + $(reported 'aggregation drop'))) 1000000
}

# bats test_tags=kernels
@test "every aggregating function is exact for the keys that come once the buffer is full" {
	flood_stalled 'pinned 2 12000' --strict -n 'flood:::item { @fill[arg0, arg1] = count(); }
		flood:::item /arg1 >= 11990/ { this->key = "a key of more than three words";
			@a[this->key] = count(); @b[this->key] = sum(arg1); @c[this->key] = min(-arg1); @d[this->key] = max(-arg1);
			@e[this->key] = avg(arg1); @f[this->key] = stddev(arg1); @g[this->key] = lquantize(arg1, 11990, 12000, 5); }
		END { trunc(@fill); printa("%@d %@d %@d %@d %@d %@d\n", @a, @b, @c, @d, @e, @f); }'
	stop_tracer
	assert_status 0
	assert_equal "${lines[0]}" '20 239890 -11999 -11990 11994 109'
	assert_equal "$(awk '/@/ { print $1, $NF }' <<<"$output" | xargs)" '11990 10 11995 10'
}

# bats test_tags=kernels
@test "keys that do not fit in a small aggsize are counted" {
	flood_stalled 'pinned 4 10000' -x aggsize=64k -n 'flood:::item { @[arg0, arg1] = count(); }'
	finish_target
	wait_tracer
	assert_contains "$stderr" 'raise -x aggsize'
	assert_equal $(($(grep -c ' 1$' "$tracer_out") + $(reported 'aggregation drop'))) 40000
}

@test "array elements that do not fit in dynvarsize are counted" {
	trace -q -x dynvarsize=64k -n 'int seen[int64_t, int64_t];
		flood:::item { seen[arg0, arg1] = 1; } flood:::item /seen[arg0, arg1]/ { @ = count(); }' \
		-- "$FIXTURES/flood" 'free 2 10000'
	assert_contains "$stderr" 'raise -x dynvarsize'
	assert_equal $((output + $(reported 'dynamic variable drop'))) 20000
}

# bats test_tags=kernels,arm64
@test "a thread's records stay in order as it hops between CPUs" {
	trace -q -o out -n "$PRINT" -- "$FIXTURES/flood" 'hopping 3 2000'
	assert_stderr ''
	assert_equal "$(intact_records out)" 6000
}

@test "no record is torn when threads preempt each other and a timer interrupts them" {
	trace -q -o out -n "$PRINT"' profile-4999 { this->s = strjoin("interrupting ", execname); @[this->s] = count(); }
		END { trunc(@); }' -- "$FIXTURES/flood" 'pinned 16 5000'
	assert_stderr ''
	assert_equal "$(intact_records out)" 80000
}

# bats test_tags=kernels,arm64
@test "a string on a page that is not mapped in is read, by many threads on one CPU" {
	trace -q -x sleepable=on -o out -n "$PRINT" -- "$FIXTURES/flood" 'cold 16 500'
	assert_stderr ''
	assert_equal "$(intact_records out)" 8000
}

@test "without sleepable programs such a string is a fault, never an empty string" {
	trace -q -x sleepable=off --format json -o out -n "$PRINT" -- "$FIXTURES/flood" 'cold 2 500'
	assert_equal "$(jq -sc '[.[-1].records, .[-1].faults]' out)" '[0,1000]'
}

@test "a string that ends just before an unmapped page is read" {
	trace -q -o out -n "$PRINT" -- "$FIXTURES/flood" 'edge 2 200'
	assert_stderr ''
	assert_equal "$(intact_records out)" 400
}

@test "firings that find no free frame are counted" {
	trace -q -x frames=1 -o out -n "$PRINT" -- "$FIXTURES/flood" 'free 4 20000'
	assert_equal $(($(intact_records out) + $(reported 'firing drop'))) 80000
}

# bats test_tags=kernels
@test "a reused thread id inherits nothing" {
	run --separate-stderr timeout "$PATIENCE" unshare -pf --mount-proc "$SDTTRACE" -qn '
		reused_tid:::dying { self->n = 1; self->a[7] = 1; self->s = "old"; }
		reused_tid:::born { @[tid, self->n, self->a[7], self->s == ""] = count(); }' -- "$FIXTURES/reused_tid" 200
	assert_stderr ''
	assert_fields '5000 0 0 1 200'
}

@test "a flood of faults is bounded on stderr, and each is counted" {
	trace -qn 'flood:::item { trace(*(int *)8); }' -- "$FIXTURES/flood" 'free 2 10000'
	shown=$(grep -c 'invalid address (0x8)' <<<"$stderr")
	((shown >= 100 && shown < 1000))
	assert_equal "$(awk -v sum="$shown" '/more errors? not shown/ { sum += $2 } END { print sum }' <<<"$stderr")" 20000
}

@test "cut strings are counted and reported once" {
	trace -q -x strsize=8 -n 'echo_args:::word { printf("%s\n", copyinstr(arg0)); }' \
		-- "$FIXTURES/echo_args" 12345678 123456789 1234567890
	assert_output $'12345678\n12345678\n12345678'
	assert_stderr 'sdttrace: 2 strings were cut at 8 characters; raise -x strsize'
}

@test "speculative records that exceed specsize are counted" {
	trace -q -x specsize=4k -o out -n 'BEGIN { id_ = speculation(); }
		flood:::item { speculate(id_); printf("%d %d %s\n", arg0, arg1, copyinstr(arg2)); }
		flood:::finished { commit(id_); }' -- "$FIXTURES/flood" 'free 2 500'
	assert_contains "$stderr" 'raise -x specsize'
	assert_equal $(($(intact_records out) + $(reported 'speculative drop'))) 1000
}
