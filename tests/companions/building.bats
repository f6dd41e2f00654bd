#!/usr/bin/env bats
# The companions under their runtimes' own build tools: rebar3, a release, mix, and CPAN's steps.
# shellcheck disable=SC2016,SC2154 # Perl's variables; set by the helpers

load companions

# A copy as a user would vendor it, with the objects that are built already, so that only the Erlang is compiled again.
vendor_companion() {
	mkdir -p "$1"
	cp -RL "$ROOT/companions/erlang" "$1/sdttrace"
	cp "$BUILD"/companions/erlang-*/c_src/user.o "$1/sdttrace/c_src"
}

@test "rebar3 builds it into a release that has runtime_tools" {
	vendor_companion _checkouts
	mkdir src
	cp "$ROOT"/tests/fixtures/erlang/{console,workload}.erl src
	echo '{application, shop, [{description, "shop"}, {vsn, "1"}, {applications, [kernel, stdlib, runtime_tools, sdttrace]}]}.' >src/shop.app.src
	echo '{deps, [sdttrace]}. {relx, [{release, {shop, "1"}, [shop]}, {mode, prod}]}.' >rebar.config
	HOME=$PWD rebar3 release >log || fail "$(<log)"
	rm -r _checkouts
	# The release's own script would also start distribution.
	local release=$PWD/_build/default/rel/shop
	start_console "$release"/erts-*/bin/erl -mode embedded -boot "$release/releases/1/start"
	step 'sdttrace:declare("shop:::sale(string user, int cents)")'
	trace_step 'dyntrace:pn(703, 1), sdttrace:fire(shop, sale, ["ada", 5])' --strict -qn "$SALES"
	assert_fields $'rare 1\nada 5'
	tell_target 'init:stop()'
	reap "$target"
	assert_status 0
}

@test "mix builds it, and Elixir fires its probes" {
	vendor_companion vendor
	cat >mix.exs <<-'EOF'
		defmodule Shop.MixProject do
		  use Mix.Project
		  def project, do: [app: :shop, version: "1.0.0", deps: [{:sdttrace, path: "vendor/sdttrace"}]]
		end
	EOF
	export HOME=$PWD MIX_REBAR3=/usr/bin/rebar3 LC_ALL=C.UTF-8 PATH=/usr/bin:$PATH
	mix compile
	trace_command --strict -Zqn "$SALES" -n 'erlang:::process-exit /args[1] == "sold"/ { printf("sold\n"); }' -- mix run --no-compile -e '
		:ok = :sdttrace.declare("shop:::sale(string user, int64_t cents)")
		:sdttrace.fire(:shop, :sale, ["zoë", 1250])
		:dyntrace.pn(703, 1)
		spawn_monitor(fn -> exit(:sold) end)
		receive do: (_ -> :ok)'
	assert_fields $'zoë 1250\nrare 1\nsold'
}

@test "the Perl distribution builds and tests by itself" {
	cp -RL "$ROOT/companions/perl" source
	(cd source && /usr/bin/perl Makefile.PL && make -s dist)
	tar -xf source/Devel-Sdttrace-*.tar.gz
	cd Devel-Sdttrace-*
	/usr/bin/perl Makefile.PL OPTIMIZE='-O0 -Wall -Wextra -Werror'
	make -s test
}
