#!/usr/bin/env bats
# What is enabled depends neither on the order in which files turn up, nor on how a description is spelled.
# shellcheck disable=SC2016 # $target is D's

load ../helpers

RULES='provider job { entity arg0 begun; entity arg0 ends over; };'
COUNT='{ printf("%d ", ++self->uses); }'

setup() {
	common_setup
	cat >begin.c <<-'EOF'
		#include <sdttrace/probe.h>
		__attribute__((noinline)) void begin(long id) { SDTTRACE_PROBE(job, begun, (long, id, id)); }
	EOF
	cat >main.c <<-'EOF'
		#include <dlfcn.h>
		#include <sdttrace/probe.h>
		__attribute__((noinline)) void finish(long id) { SDTTRACE_PROBE(job, over, (long, id, id)); }
		int main(int argc, char **argv)
		{
			void (*begin)(long) = dlsym(argc > 1 ? dlopen(argv[1], RTLD_NOW) : RTLD_DEFAULT, "begin");

			for (int round = 0; round < 2; round++)
				begin(5), begin(5), finish(5);
		}
	EOF
}

build() {
	gcc -O2 -fcf-protection=none "-I$ROOT/include" -D_GNU_SOURCE "$@"
}

@test "an end probe in the program frees the entities of a library that comes later" {
	build -shared -fPIC -o libbegin.so begin.c
	build -o program main.c
	trace --strict -qZn "$RULES job:::begun $COUNT" -- ./program ./libbegin.so
	assert_output '1 2 1 2 '
}

@test "each glob that matches the provider keeps its entities" {
	build -rdynamic -o program main.c begin.c
	for provider in job 'job*' '*[0-9]' 'j?b$target' ''; do
		trace --strict -qn "$RULES $provider:program::begun $COUNT" -- ./program
		assert_output '1 2 1 2 '
	done
}

@test "a function's entry fires on the instruction of an end probe" {
	build -rdynamic -o program main.c begin.c
	trace --strict -x wide_nop=off -qn "$RULES job:::begun $COUNT"' pid$target:a.out:finish:entry { printf("| "); }' -- ./program
	assert_output '1 2 | 1 2 | '
}
