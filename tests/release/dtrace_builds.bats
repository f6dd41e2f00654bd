#!/usr/bin/env bats
# Erlang/OTP and PostgreSQL, configured and built from Debian's sources with sdttrace as their dtrace, and then traced.
# Only the programs that have the probes are built, unoptimised, and they run in installations that exist already.

load ../e2e/helpers
load ../e2e/runtimes

setup() {
	common_setup
	# PostgreSQL does not run as root, and nobody else can enter bats' folders.
	work=$(mktemp -d /tmp/sdttrace-build.XXXXXX)
	chmod 755 "$work"
	mkdir "$work/bin"
	cp "$SDTTRACE" "$work/bin/dtrace"
	PATH=$work/bin:$PATH
	unset MAKEFLAGS MFLAGS MAKELEVEL CC CFLAGS LDFLAGS
	# shellcheck source=tests/tools/private-apt.sh
	. "$ROOT/tests/tools/private-apt.sh"
	private_apt_init "$work/apt" deb-src
}

teardown() {
	common_teardown
	rm -rf "$work"
}

logged() {
	"$@" >>"$work/log" 2>&1 || fail "$(tail -n 40 "$work/log")"
}

# assert_built_by_us PROGRAM: it carries its declarations, and sdttrace had nothing to say of them.
assert_built_by_us() {
	assert_equal "$(readelf -n "$1" | grep -c '^ *sdttrace ')" 1
	assert_equal "$(grep '^sdttrace: ' "$work/log")" ''
}

probe_names() {
	readelf -n "$1" | awk '/Name:/ { print $2 }' | sort -u
}

@test "Erlang/OTP" {
	export ERL_TOP=$work/source
	logged private_apt_source erlang "$ERL_TOP"
	cd "$ERL_TOP"
	local applications=(crypto megaco odbc snmp wx common_test jinterface ssl ssh)
	logged ./configure --with-dynamic-trace=systemtap --disable-jit --disable-pgo --disable-esock --without-termcap \
		"${applications[@]/#/--without-}" CFLAGS=-O0
	logged make -j"${JOBS:-$(nproc)}" -C erts/lib_src
	logged make -j"${JOBS:-$(nproc)}" -C erts/emulator FLAVOR=emu
	local built=(bin/*/beam.emu) reference=("$CACHE"/otp/lib/erlang/erts-*/bin/beam.emu)
	assert_built_by_us "${built[0]}"
	assert_equal "$(comm -13 <(probe_names "${built[0]}") <(probe_names "${reference[0]}"))" ''

	cp -a "$CACHE/otp/lib/erlang" "$work/otp"
	cp "${built[0]}" "$work"/otp/erts-*/bin/
	ERL_ROOTDIR=$work/otp trace_command --strict -qn '
		erlang:::user_trace-703 { printf("%d %s\n", args[2], args[6]); }
		erlang:::bif-entry /args[1] == "erlang:md5/1"/ { @[args[1]] = count(); }
		erlang:::process-spawn /args[1] == "lists:seq/2"/ { @[args[1]] = count(); }' \
		-- "$work/otp/bin/erl" -emu_flavor emu -noshell -eval '
		{ok, Program} = file:read_link("/proc/self/exe"), true = lists:prefix(os:getenv("ERL_ROOTDIR"), Program),
		dyntrace:pn(703, -42, "some stuff"), [spawn(lists, seq, [1, N]) || N <- lists:seq(1, 30)],
		[erlang:md5("a") || _ <- lists:seq(1, 20)], halt().'
	assert_fields <<-EOF
		-42 some stuff
		erlang:md5/1 20
		lists:seq/2 30
	EOF
}

@test "PostgreSQL" {
	local installed=(/usr/lib/postgresql/*) as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	local version=${installed[-1]##*/} server=$work/source/src/backend/postgres
	logged private_apt_source "postgresql-$version" "$work/source"
	cd "$work/source"
	logged ./configure --enable-dtrace --without-readline --without-zlib --without-icu --prefix="${installed[-1]}" \
		--datadir="/usr/share/postgresql/$version" --with-system-tzdata=/usr/share/zoneinfo CFLAGS=-O0
	logged make -C src/backend generated-headers
	logged make -j"${JOBS:-$(nproc)}" -C src/backend
	assert_built_by_us "$server"
	assert_equal "$(probe_names "$server")" "$(probe_names "${installed[-1]}/bin/postgres")"

	install -d -o 65534 "$work/data"
	logged "${as_nobody[@]}" "${installed[-1]}/bin/initdb" --no-sync --no-locale -U tester -D "$work/data"
	trace_command --strict -o "$work/out" -qn '
		postgresql:::query-start { printf("%s", args[0]); }
		postgresql:::sort-start /args[2] == 2/ { printf("sort by two keys in %d kB\n", args[3]); }' \
		-- "${as_nobody[@]}" "$server" --single -D "$work/data" -F -S 1234 postgres \
		<<<'select n from generate_series(1, 9) n order by -n, n % 2'
	assert_equal "$(<"$work/out")" $'select n from generate_series(1, 9) n order by -n, n % 2\nsort by two keys in 1234 kB'
}
