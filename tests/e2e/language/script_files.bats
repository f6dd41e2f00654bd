#!/usr/bin/env bats
# Scripts as files: how they were saved, and how large they are. The language itself is tested by tests/language/cases.

load ../helpers

write_sample() {
	cat >"$1" <<-'EOF'
		#!/usr/sbin/sdttrace -s
		#pragma D option quiet
		/* Größe → 大きさ */
		BEGIN
		/1/
		{
			printf("%s|%s\n", "naïve", "one \
		two"); // the end
			exit(0);
		}
	EOF
}

repeat() {
	awk -v count="$1" -v text="$2" 'BEGIN { for (i = 0; i < count; i++) { line = text; gsub(/#/, i, line); print line } }'
}

@test "CRLF, a byte-order mark and no final newline change nothing, with cpp or without" {
	write_sample clean.d
	sed 's/$/\r/' clean.d >crlf.d
	{ printf '\xef\xbb\xbf' && cat crlf.d; } >mark.d
	head -c -1 clean.d >unended.d
	for script in clean.d crlf.d mark.d unended.d; do
		for options in -s -Cs; do
			trace "$options" "$script"
			assert_status 0
			assert_output 'naïve|one two'
			assert_stderr ''
		done
	done
}

@test "a carriage return alone ends a line" {
	printf '#!/bin/false\r#pragma D option quiet\rBEGIN { // one\rtrace(2); exit(0); }\r' >old.d
	trace -s old.d
	assert_status 0
	assert_output 2
}

@test "a mistake gets its file, line, column and a caret, counted in characters" {
	printf 'BEGIN\r\n{\r\n\ttrace("é" + oops);\r\n}\r\n' >wrong.d
	trace -s wrong.d
	assert_status 1
	assert_stderr <<-'EOF'
		sdttrace: wrong.d:3:14: oops has not yet been declared or assigned; assign it in an earlier clause, or declare it
		   trace("é" + oops);
		               ^
	EOF
}

@test "typographic quotes around a whole program are named" {
	trace -n $'\xe2\x80\x98BEGIN { }\xe2\x80\x99'
	assert_status 1
	assert_contains "$stderr" 'typographic quote'
}

@test "UTF-16 and binary files are named" {
	write_sample clean.d
	iconv -f UTF-8 -t UTF-16 clean.d >wide.d
	trace -s wide.d
	assert_status 1
	assert_contains "$stderr" 'save it as UTF-8'
	trace -s "$FIXTURES/typed_probes"
	assert_status 1
	assert_contains "$stderr" 'is a binary, not a D script'
}

# bats test_tags=kernels,arm64
@test "100 clauses on one probe run in order" {
	repeat 100 'typed*:::numbers /this->next++ == #/ { printf("%d %s\\n", #, probename); }' >clauses.d
	trace -qs clauses.d -c "$FIXTURES/typed_probes"
	assert_status 0
	assert_output "$(repeat 100 '# numbers')"
}

# bats test_tags=kernels,arm64
@test "100 quantize statements in one clause" {
	{ echo 'typed*:::text-counted {' && repeat 100 '@q# = quantize(arg1 + #);' && echo '}'; } >quantize.d
	trace -qs quantize.d -c "$FIXTURES/typed_probes"
	assert_status 0
	assert_equal "$(awk '/@/ { rows[$1]++ } END { print rows[4], rows[8], rows[16], rows[32], rows[64] }' <<<"$output")" \
		'3 8 16 32 41'
}

# bats test_tags=kernels,arm64
@test "500 array stores in BEGIN" {
	{
		echo 'BEGIN {' && repeat 500 'names[#] = "name #";' && echo '}'
		echo 'BEGIN { printf("%s, %s, %d", names[0], names[499], names[500] == NULL); exit(0); }'
	} >stores.d
	trace -qs stores.d
	assert_status 0
	assert_output 'name 0, name 499, 1'
}

@test "a table of 500 names as one chain of conditionals" {
	{
		echo 'inline string name[int n] =' && repeat 500 'n == # ? "name #" :' && echo '"other";'
		echo 'BEGIN { x = 499; printf("%s, %s", name[x], name[x + 1]); exit(0); }'
	} >chain.d
	trace -qs chain.d
	assert_status 0
	assert_output 'name 499, other'
}

@test "the most clauses that a program can have all run" {
	{ repeat 1999 'BEGIN { n++; }' && echo 'BEGIN { trace(n); exit(0); }'; } >many.d
	trace -qs many.d
	assert_status 0
	assert_output 1999
}
