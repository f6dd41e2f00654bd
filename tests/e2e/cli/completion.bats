#!/usr/bin/env bats
# Bash completion, called as readline calls it.
# bats file_tags=host-only

load ../helpers

# complete_line LINE [WORD]: sets $output to the candidates. WORD is what readline takes the last word to be.
complete_line() {
	run bash -c 'source "$0"; COMP_LINE=$2 COMP_POINT=${#2}; _sdttrace "$1" "$3"; echo "${COMPREPLY[*]}"' \
		"$ROOT/completion/sdttrace.bash" "$SDTTRACE" "sdttrace $1" "${2-${1##*[ :]}}"
}

@test "options, tunables, formats and scripts complete" {
	complete_line '--ch'
	assert_output '--check --children'
	complete_line '-x aggsortk'
	assert_output 'aggsortkey aggsortkeypos'
	complete_line '--format j'
	assert_output json
	touch perl-mine.d perl-mine.txt
	complete_line '-qs perl-'
	assert_output perl-mine.d
	complete_line '-s erlang/task'
	assert_output erlang/tasks
}

@test "probe names complete for a process, with or without quotes" {
	start_target "$FIXTURES/ticker"
	complete_line "-p $target -n ticke"
	assert_output 'ticker:::'
	complete_line "-p $target -n ticker:::"
	assert_output tick
	complete_line "-p $target 'ticker::f" 'ticker::f'
	assert_output 'ticker::fire:tick'
	complete_line "-p $target -qP ti"
	assert_output ticker
}

@test "probe names complete for a file or a command, which is not run" {
	complete_line "--file $FIXTURES/my_program -f my_"
	assert_output my_func
	complete_line "-c '$FIXTURES/my_program an argument' my_provider:my_prob"
	assert_output my_probe
	complete_line "-c 'touch started' -n ticker"
	[[ ! -e started ]]
}
