#!/usr/bin/env bats
# A profile that a user writes for their own provider does all that a built-in one does.

load ../helpers
load ../runtimes

# profile MEMBERS: declares them for ticker, in the folder `profiles`.
profile() {
	mkdir -p profiles
	printf 'provider ticker { %s };\n' "$1" >profiles/ticker.d
}

@test "a profile in a -L folder names arguments and adds an alias" {
	profile 'probe tick(long round, char *label); alias "*ock" = "*ick";'
	trace_command -L profiles -n 'ticker:::tock' -- "$FIXTURES/ticker" 1
	assert_equal "$(arguments_of tick)" 'round=0 label="tick"'
}

@test "a hazard holds only where its conditions do" {
	profile 'hazard tick when object("tick*") && symbol("main") && probe("tick") && argument("2") "it " "bites";'
	trace -L profiles -qn 'ticker:::tick { @ = count(); }' -- "$FIXTURES/ticker" 2
	assert_status 1
	assert_contains "$stderr" 'it bites'

	trace_command -L profiles -qn 'ticker:::tick { @ = count(); }' -- "$FIXTURES/ticker" 3
	assert_equal "$(fields '^[0-9]')" 3
}

@test "a warning comes at the start, and a hint only after silence" {
	profile 'warning tick when !environment("TICKING=yes") "set TICKING"; hint tick "give a count";'
	trace_command -L profiles -qn 'ticker:::tick { @ = count(); }' -- "$FIXTURES/ticker" 1
	assert_contains "$stderr" 'set TICKING'
	refute_contains "$stderr" 'give a count'

	TICKING=yes trace_command -L profiles -qn 'ticker:::tick { @ = count(); }' -- "$FIXTURES/ticker" 0
	refute_contains "$stderr" 'set TICKING'
	assert_contains "$stderr" 'give a count'
}

@test "a missing probe gets the profile's advice" {
	profile 'missing chime when object("ticker") "build it with a bell";'
	trace -L profiles -n 'ticker:::chime' -- "$FIXTURES/ticker" 1
	assert_status 1
	assert_contains "$stderr" 'build it with a bell'
}

@test "an argument that is declared a string makes its text the entity" {
	profile 'probe tick(long round, string label); entity arg1 tick;'
	trace_command -L profiles -qn 'tick { @[entity] = max(++self->n); }' -- "$FIXTURES/ticker" 9
	assert_equal "$(fields ^tick)" 'tick 9'
}

@test "only an entity that runs is seen by the thread's other probes" {
	local script='tick { self->seen = 1; } syscall::exit_group:entry { printf("exit [%s] %d\n", entity, self->seen); }'
	profile 'entity arg0 runs tick;'
	trace_command -L profiles -qn "$script" -- "$FIXTURES/ticker" 9
	assert_equal "$(fields ^exit)" 'exit [8] 1'

	profile 'entity arg0 about tick;'
	trace_command -L profiles -qn "$script" -- "$FIXTURES/ticker" 9
	assert_equal "$(fields ^exit)" 'exit [] 0'
}

@test "a script amends a built-in profile" {
	trace_command -n 'provider perl { probe sub__entry(string called); }; perl:::sub-entry' -- "$PERL" -e 'sub buy { } buy()'
	assert_matches "$(arguments_of sub-entry)" '^called="buy"'
}
