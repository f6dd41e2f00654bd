# Generated probes among other people's tools. Neither target is part of `make test`: the first needs the packages of
# CI, and the second, a real DTrace-style build with sdttrace -h and -G in it, takes minutes.

.PHONY: test-interop test-perl-build

test-interop: all
	@tests/tools/run-tap interop $(BATS) tests/interop

test-perl-build: all runtimes
	tests/tools/test-perl-build $(BUILD)/sdttrace

$(BUILD)/fixtures/red_zone: include/sdttrace/probe.h
