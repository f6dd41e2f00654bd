# The test suites and fuzz targets. docs/testing.md describes them.

.PHONY: runtimes check test test-unit test-cases test-generated test-e2e test-docs test-interop test-perl-build \
	test-languages test-dtrace-builds fuzz fuzz-seeds

export SDTTRACE_BUILD := $(abspath $(BUILD))
BATS := bats --tap --timing

# Unit tests and fuzz targets link from an archive, so each takes only the modules that it uses.
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard tests/unit/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 5

$(BUILD)/unit/%.o: %.c | $$(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(SANITIZE) -MD -MP -c -o $@ $<

$(BUILD)/fuzz/%.o: %.c | $$(GENERATED)
	@mkdir -p $(@D)
	$(CLANG) $(PROJECT_CFLAGS) $(CPPFLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MD -MP -c -o $@ $<

$(BUILD)/unit/modules.a: $(patsubst %.c,$(BUILD)/unit/%.o,$(SOURCES) $(UNIT_SUPPORT))
$(BUILD)/fuzz/modules.a: $(SOURCES:%.c=$(BUILD)/fuzz/%.o)
$(BUILD)/unit/modules.a $(BUILD)/fuzz/modules.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/unit/%_test: $(BUILD)/unit/tests/unit/%_test.o $(BUILD)/unit/modules.a
	$(CC) $(SANITIZE) -o $@ $^ $(PROJECT_LIBS) -lcmocka

$(BUILD)/fuzz/%_fuzz: $(BUILD)/fuzz/tests/fuzz/%_fuzz.o $(BUILD)/fuzz/modules.a
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(PROJECT_LIBS)

runtimes:
	tests/tools/build-runtimes

check: all fixtures $(UNIT_TESTS) $(BUILD)/demo/shop
	@tests/tools/run-quick $(UNIT_TESTS)

test-unit: $(UNIT_TESTS) fixtures
	@tests/tools/run-unit $(UNIT_TESTS)

test-cases: all fixtures
	@tests/tools/run-tap cases tests/tools/run-cases

test-generated: all fixtures
	@tests/tools/run-tap generated python3 -B tests/language/generated/run.py

test-e2e: all fixtures runtimes
	@tests/tools/run-tap e2e $(BATS) --recursive $(or $(TESTS),tests/e2e)

test-docs: all companions runtimes
	@tests/tools/run-tap docs tests/tools/check-examples $(or $(PAGES),README.md $(wildcard docs/*.md))

test-languages: all fixtures runtimes
	@tests/tools/run-languages

# These are not part of `make test`: the first needs the packages of CI, and the others take minutes.
test-interop: all
	@tests/tools/run-tap interop $(BATS) tests/release/interop.bats

test-perl-build: all runtimes
	tests/tools/test-perl-build $(BUILD)/sdttrace

test-dtrace-builds: all runtimes
	@tests/tools/run-tap dtrace-builds $(BATS) tests/release/dtrace_builds.bats

fuzz-seeds:
	@tests/tools/run-cases --extract $(BUILD)/fuzz/lang_seeds

fuzz: $(FUZZERS) fixtures fuzz-seeds
	@tests/tools/run-fuzzers $(FUZZ_SECONDS) $(FUZZERS)

test: test-unit test-cases test-generated test-e2e test-docs

-include $(wildcard $(foreach kind,unit fuzz,$(SOURCES:%.c=$(BUILD)/$(kind)/%.d) $(BUILD)/$(kind)/tests/*/*.d))
