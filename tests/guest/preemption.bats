# Six busy threads on a guest's two CPUs, so that firings are preempted half-way, and timer probes interrupt them.
# A build that is not safe from that can crash the kernel.
# bats file_tags=own-guest
# shellcheck disable=SC2016 # D has its own $names

load ../e2e/helpers

# These use scratch memory, strings and aggregations, as the clauses that they interrupt do.
TIMERS='
	profile-499 { this->name = strjoin("in ", execname); @noise[this->name] = count(); sampled = 1; }
	tick-10ms { this->name = strjoin("at ", probename); @noise[this->name] = count(); ticked = 1; }
	END { trunc(@noise); }
	END /!sampled || !ticked/ { printf("a timer never fired\n"); }'

setup_file() {
	[[ ${SDTTRACE_GUEST:-} ]] || fail 'run this with tests/tools/guest'
}

# trace_busy WORK TIMES SCRIPT [OPTION...]: nothing may be dropped, missed or remarked on, but for ticks. Those
# depend on how fast the emulated tracer is.
trace_busy() {
	trace -qn "$3" -n "$TIMERS" "${@:4}" -- "$FIXTURES/busy_threads" "$1" 6 "$2"
	assert_status 0
	assert_equal "$(sed '/^sdttrace: [0-9]* missed ticks\? (/d' <<<"$stderr")" ''
}

@test "counts, sums and global variables are exact" {
	trace_busy probe 3000 'busy:::begin { @turns[arg1] = sum(arg2); @all = count(); fired++; }
		END { printa("%d %@d\n", @turns); printa("%@d ", @all); printf("%d\n", fired); }'
	assert_fields "$(printf '%d 4498500\n' {0..5})"$'\n18000 18000'
}

@test "each string on a cold page is its own thread's" {
	trace_busy cold 500 'busy:::begin {
		this->expected = strjoin(strjoin(lltostr(arg1), "-"), lltostr(arg2));
		@[copyinstr(arg3) == this->expected] = count(); }'
	assert_fields '1 3000'
}

@test "self-> and this-> keep their values, and a thread's clock never goes back" {
	trace_busy probe 2000 '
		busy:::begin { self->key = arg0; self->odd[arg2 & 1] = arg0; self->clock = vtimestamp; this->turn = self->turns++; }
		busy:::begin { @["begin", this->turn == arg2] = count(); }
		busy:::end { @["end", self->key == arg0 && self->odd[arg2 & 1] == arg0 && vtimestamp >= self->clock] = count(); }'
	assert_fields $'begin 1 12000\nend 1 12000'
}

@test "each entity starts empty, keeps its values and is freed" {
	trace_busy probe 1500 'provider busy { entity arg0 begin; entity arg0 ends end; };
		busy:::begin { self->uses++; self->text = copyinstr(arg3); }
		busy:::end { @[self->uses, self->text == copyinstr(arg3), entity == lltostr(arg0)] = count(); }' \
		-x maxentities=1024
	assert_fields '1 1 1 9000'
}

@test "each stack is its own thread's" {
	trace_busy probe 1000 'busy:::begin { @[arg1 % 2, ustack(3)] = count(); } END { printa("%d %k %@d\n", @); }'
	# The compiler may give one call two return addresses.
	output=$(sed -E 's/\+0x[0-9a-f]+//; s/busy_threads`//; /stack cut/d' <<<"$output" | xargs -n 5 |
		awk '{ sum[$1 " " $2 " " $3 " " $4] += $5 } END { for (key in sum) print key, sum[key] }' | sort)
	assert_output $'0 twice take_turn spinner 3000\n1 twice take_turn napper 3000'
}

@test "records are whole, and in each thread's order" {
	trace_busy probe 1000 'busy:::begin { printf("%d %d %s\n", arg1, arg2, copyinstr(arg3)); }' -o records
	assert_equal "$(awk 'NF { whole[NF == 3 && $2 == turn[$1]++ && $3 == $1 "-" $2]++ }
		END { print whole[1] + 0, whole[0] + 0 }' records)" '6000 0'
}

@test "each return is paired with its entry" {
	trace_busy probe 1000 'pid$target:a.out:twice:entry { self->key = arg0; }
		pid$target:a.out:twice:return { @[arg1 == 2 * self->key] = count(); self->key = 0; }'
	assert_fields '1 6000'
}

@test "no system call is missed, on the way in or out" {
	trace_busy syscall 5000 'syscall::getppid:entry { @[probename, self->turns++ == arg1] = count(); }
		syscall::getppid:return { @[probename, arg0 == $pid] = count(); }'
	assert_fields $'entry 1 30000\nreturn 1 30000'
}

# The tracer ends when the last process has, so a missed exit would keep it waiting.
@test "--children misses no fork, exec or exit" {
	trace_busy fork 10 'busy:::forked, busy:::execed, syscall::exit_group:entry { @[probename] = count(); }' --children
	assert_fields $'execed 60\nforked 60\nentry 61'
}
