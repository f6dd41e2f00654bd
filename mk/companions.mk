# The companions, built into $(COMPANIONS) as they are installed. ERL and PERL name the runtimes to build them for.

.PHONY: companions companion-erlang companion-perl companion-variants test-companions

ERL ?= erl
PERL ?= perl
COMPANIONS := $(BUILD)/lib/sdttrace

companions: companion-erlang companion-perl

companion-erlang:
	+@mk/build-companion erlang '$(ERL)' $(BUILD)/companions $(COMPANIONS)

companion-perl:
	+@mk/build-companion perl '$(PERL)' $(BUILD)/companions $(COMPANIONS)

# For the tests: builds for other Perls, and with FULL=1 both under the sanitizers. One Erlang build serves every later OTP.
companion-variants: companions runtimes
	+@tests/tools/build-companions $(BUILD) '$(SANITIZE)'

test-companions: all fixtures companion-variants
	@tests/tools/run-companions

test: test-companions

$(BUILD)/unit/named_test: $(BUILD)/unit/companions/common/named.o
$(BUILD)/unit/tests/unit/named_test.o $(BUILD)/lint/tests/unit/named_test.checked: PROJECT_CFLAGS += -Icompanions/common
