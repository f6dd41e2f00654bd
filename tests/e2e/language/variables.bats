#!/usr/bin/env bats
# Variables under real threads: atomic updates, and what becomes of those of threads that have ended.
# shellcheck disable=SC2154 # the helpers set the variables

load ../helpers

# has_at_most MAP COUNT: whether the tracer's map of that name holds no more elements.
has_at_most() {
	local id
	while read -r id; do
		[[ $(bpftool map show id "$id") == *"name $1 "* ]] || continue
		(($(bpftool map dump id "$id" | sed -n 's/^Found \([0-9]*\) element.*/\1/p') <= $2))
		return
	done < <(sed -n 's/^map_id:\s*//p' /proc/"$tracer"/fdinfo/*)
	return 1
}

# bats test_tags=kernels,arm64
@test "additions to shared integers are atomic" {
	trace -q -c "$FIXTURES/flood 'free 4 5000'" -n '
		struct pair { int a; long b; } both; short narrow;
		flood:::item { up++; down--; narrow += 1; both.a++; both.b += 3; by[arg1 % 2]++; level[0]++; level[0]--; }
		END { printf("%d %d %d %d %d %d %d %d", up, down, narrow, both.a, both.b, by[0], by[1], level[0]); }'
	assert_status 0
	assert_output '20000 -20000 20000 20000 60000 10000 10000 0'
}

# bats test_tags=kernels,arm64
@test "each thread has its own scalars, strings and arrays" {
	trace -q -c "$FIXTURES/flood 'pinned 4 500'" -n '
		self int n; self long seen[string]; self string last;
		flood:::item /arg1 > 0/ { @[self->n == arg1, self->seen[self->last] == arg0 + 1] = count(); }
		flood:::item { self->n++; self->last = copyinstr(arg2); self->seen[self->last] = arg0 + 1; }'
	assert_status 0
	assert_fields '1 1 1996'
}

@test "self-> strings too large to keep with the thread work as any others" {
	trace -q -x strsize=32k -c "$FIXTURES/flood 'free 3 100'" -n '
		self string a, b, c;
		flood:::item /arg1 == 0/ { self->a = "a"; self->b = lltostr(arg0); self->c = "c"; }
		flood:::item /arg1 == 99/ { self->c = 0; @[self->a, self->b == lltostr(arg0), self->c == NULL] = count(); }'
	assert_status 0
	assert_fields 'a 1 1 3'
}

@test "the array elements of ended threads are freed" {
	start_target "$FIXTURES/brief_threads"
	start_tracer -q --strict -x dynvarsize=1m -p "$target" -n '
		brief:::start { self->a[1] = self->a[2] = self->a[3] = self->a[4] = self->a[5] = arg0; }
		brief:::stop { @[self->a[1] == arg0, self->a[5] == arg0] = count(); }'
	for _ in 1 2 3 4 5 6; do
		step 1000
		wait_until has_at_most sdt_words 5000
	done
	stop_tracer
	assert_status 0
	assert_fields '1 1 6000'
}

@test "vtimestamp counts the time on a CPU, and not the time asleep" {
	start_target "$FIXTURES/brief_threads"
	start_tracer -q -p "$target" -n '
		brief:::start { self->virtual = vtimestamp; self->real = timestamp; self->used = arg0; }
		brief:::stop {
			this->used = arg0 - self->used;
			printf("%d %d\n", vtimestamp - self->virtual >= this->used / 2 || this->used < 50000000,
			    timestamp - self->real - (vtimestamp - self->virtual) >= 190000000 || this->used >= 50000000);
		}'
	step spin
	step sleep
	stop_tracer
	assert_status 0
	assert_output $'1 1\n1 1'
}

@test "walltimestamp is the time of day in a time namespace too" {
	local before=$EPOCHSECONDS
	run unshare --time --monotonic 1000000 --boottime 2000000 --fork \
		"$SDTTRACE" -qn 'BEGIN { printf("%d", walltimestamp / NANOSEC); exit(0); }'
	assert_status 0
	((before <= output && output <= EPOCHSECONDS)) || fail "$output is not between $before and $EPOCHSECONDS"
}
