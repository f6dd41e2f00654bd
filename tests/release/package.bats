# What a user gets from a fresh clone: each way of installing must trace a program once the clone is gone.

load ../e2e/helpers

PROGRAM='ticker:::tick { @[copyinstr(arg1)] = sum(arg0); }'

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	git -c safe.directory='*' clone -q "$ROOT" clone
	make -s -C clone -j "$(nproc)" install static deb DESTDIR="$PWD/staged here" PREFIX=/opt/trace
	make -s -C clone install PREFIX="$PWD/removed"
	make -s -C clone uninstall PREFIX="$PWD/removed"
	git -C clone status --porcelain >untracked
	for package in sdttrace sdttrace-erlang sdttrace-perl; do
		mv clone/build/"$package"_*.deb "$package.deb"
	done
	make -s -C clone install PREFIX="$PWD/bare" ERL=absent PERL=absent 2>left-out
	mv clone/build/static/sdttrace .
	rm -rf clone
}

assert_traces() {
	SDTTRACE=$1 trace -q -o sums "$PROGRAM" -- "$FIXTURES/ticker" 100
	assert_status 0
	output=$(<sums)
	assert_fields 'tick 4950'
}

assert_companions_trace() {
	SDTTRACE=$1 trace --companion -qn 'perl:::sub-entry { trace(args[0]); }' -- /usr/bin/perl -e 'sub called { } called()'
	assert_fields called
	SDTTRACE=$1 trace --companion -qn 'erlang:user_trace-7 { trace(arg2); }' -- /usr/bin/erl -noshell -eval 'dyntrace:pn(7, 42), halt().'
	assert_fields 42
}

@test "building leaves the checkout clean" {
	assert_equal "$(<"$BATS_FILE_TMPDIR/untracked")" ''
}

@test "make install honours DESTDIR and PREFIX" {
	local prefix="$BATS_FILE_TMPDIR/staged here/opt/trace"
	assert_traces "$prefix/bin/sdttrace"
	assert_companions_trace "$prefix/bin/sdttrace"
	grep -q '^\.TH SDTTRACE' "$prefix/share/man/man1/sdttrace.1"
	grep -q '^complete ' "$prefix/share/bash-completion/completions/sdttrace"
	cmp "$ROOT/docs/flamegraph.png" "$prefix/share/doc/sdttrace/docs/flamegraph.png"
	for header in "$prefix"/include/sdttrace/*.h; do
		cc -fsyntax-only -I "$prefix/include" -include "sdttrace/${header##*/}" -x c /dev/null
	done
}

@test "make install says which companions it leaves out, and so does --companion" {
	assert_matches "$(<"$BATS_FILE_TMPDIR/left-out")" 'leaving out the companion for Erlang.*leaving out the companion for Perl'
	SDTTRACE=$BATS_FILE_TMPDIR/bare/bin/sdttrace trace --companion -n 'perl:::sub-entry' -- /usr/bin/perl -e 1
	assert_status 1
	assert_contains "$stderr" 'sdttrace-perl'
}

@test "make uninstall leaves no file" {
	assert_equal "$(find "$BATS_FILE_TMPDIR/removed" -type f)" ''
}

@test "the package installs and traces" {
	mkdir -p root/var/lib/dpkg
	dpkg --root="$PWD/root" --log=/dev/null --force-depends --install "$BATS_FILE_TMPDIR"/*.deb
	assert_traces root/usr/bin/sdttrace
	assert_companions_trace root/usr/bin/sdttrace
	gzip -t root/usr/share/man/man1/sdttrace.1.gz
}

@test "the package depends on the owner of each library that it links or loads, and apt can satisfy that" {
	local deb=$BATS_FILE_TMPDIR/sdttrace.deb linked loaded owners
	dpkg-deb -x "$deb" root
	linked=$(objdump -p root/usr/bin/sdttrace | awk '$1 == "NEEDED" { print $2 }')
	loaded=$(grep -aoE 'libcapstone\.so\.[0-9]+' root/usr/bin/sdttrace)
	owners=$(xargs -I {} dpkg -S "*/$(cc -print-multiarch)/{}" <<<"$linked"$'\n'"$loaded" | cut -d : -f 1 | sort -u)
	assert_equal "$(dpkg-deb -f "$deb" Depends | tr , '\n' | awk '{ print $1 }' | sort -u)" "$owners"
	apt-get install --simulate "$BATS_FILE_TMPDIR"/*.deb
}

@test "the static binary traces in a guest that has only busybox" {
	cc -O2 -static -o ticker "$ROOT/tests/fixtures/ticker.c"
	run --separate-stderr "$ROOT/tests/tools/guest" -b "$BATS_FILE_TMPDIR/sdttrace" -b ticker \
		sdttrace -q --user 65534 "$PROGRAM" -- ticker 100
	assert_status 0
	assert_fields <<-END
		fired 100
		tick 4950
	END
}
