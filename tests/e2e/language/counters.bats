#!/usr/bin/env bats
# Additions that many threads make at once: at every width, in every kind of variable, and while others are freed.

load ../helpers

TURNS=40000
[[ ! ${SDTTRACE_GUEST:-} ]] || TURNS=1000
ALL=$((6 * TURNS))
# The probes have no fifth argument, so all threads are the one entity 0.
ONE_ENTITY='provider busy { entity arg4 begin, end; };'
FIELDS='struct fields { uint64_t low:21, flag:1, high:30; uint8_t byte; uint16_t half; int8_t small:5; };'

# trace_busy SCRIPT [OPTION...]: nothing may be dropped.
trace_busy() {
	trace --strict -qn "$1" "${@:2}" -- "$FIXTURES/busy_threads" probe 6 "$TURNS"
	assert_status 0
	assert_stderr ''
}

# fields_are_exact DECLARATIONS VARIABLE. The last firing of all prints it.
fields_are_exact() {
	trace_busy "$FIELDS $1 int ends;
		busy:::begin { $2.low++; $2.flag = arg2 & 1; $2.high += 3; $2.byte++; $2.half -= 1; $2.small++; }
		busy:::end { $2.small--; }
		busy:::end /++ends == $ALL/ { printf(\"%d %d %d %d %d\", $2.low, $2.high, $2.byte, $2.half, $2.small); }"
	assert_output "$ALL $((3 * ALL)) $((ALL & 255)) $((-ALL & 65535)) 0"
}

@test "bit-fields and narrow members of a global" { fields_are_exact 'struct fields g;' g; }
@test "bit-fields and narrow members of an element" { fields_are_exact 'struct fields a[int];' 'a[7]'; }
@test "bit-fields and narrow members of an entity" { fields_are_exact "$ONE_ENTITY self struct fields f;" 'self->f'; }

@test "an unaligned integer that spans two words" {
	trace_busy 'char bytes[16];
		busy:::begin { *(uint32_t *)&bytes[7] += 1; }
		END { printf("%d %d %d", *(uint32_t *)&bytes[7], bytes[6], bytes[11]); }'
	assert_output "$ALL 0 0"
}

# A lost addition would leave a later decrement with nothing to take.
# bats test_tags=kernels
@test "an entity's counters pass through zero, and so free it, again and again" {
	trace_busy "$ONE_ENTITY"'
		busy:::begin { self->flag = 1; @[self->n++ >= 0 && self->a[1]++ >= 0] = count(); self->flag = 0; }
		busy:::end { @[self->n-- > 0 && self->a[1]-- > 0] = count(); }'
	assert_fields "1 $((2 * ALL))"
}

# The table has room for 64, so it is soon more than half full, and every key that stayed would be a drop.
@test "elements pass through zero while the memory of others is used again" {
	trace_busy 'int64_t own[int64_t]; busy:::begin /arg2 < 6/ { ballast[arg1, arg2] = 1; }
		busy:::begin { own[arg0] += arg0; @[level[arg2 & 1]++ >= 0] = count(); }
		busy:::end { @[level[arg2 & 1]-- > 0 && own[arg0] == arg0] = count(); own[arg0] = 0; }' -x dynvarsize=4k
	assert_fields "1 $((2 * ALL))"
}

@test "an element that one thread frees while another writes it never reaches another key" {
	trace_busy 'int64_t own[int64_t];
		busy:::begin { shared[0] = -1; text[0] = "shared"; own[arg0] += 1; mine[arg0] = lltostr(arg0); }
		busy:::end { @[own[arg0], mine[arg0] == lltostr(arg0)] = count(); }
		busy:::end { shared[0] = 0; text[0] = 0; own[arg0] = 0; mine[arg0] = 0; }' -x dynvarsize=16k
	assert_fields "1 1 $ALL"
}

@test "a thousand self-> variables all keep their values" {
	trace --strict -qn "busy:::begin { $(printf 'self->v%d++; ' {1..1000}) }
		busy:::end { @ = sum(self->v1 + self->v500 + self->v1000); }" -- "$FIXTURES/busy_threads" probe 2 3
	assert_status 0
	assert_fields 36
}
