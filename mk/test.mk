# Fixtures, unit tests, fuzz targets and the end-to-end suite. docs/testing.md describes them.

.PHONY: fixtures plain-fixtures runtimes test test-unit test-e2e test-docs fuzz

export SDTTRACE_BUILD := $(abspath $(BUILD))
BATS := bats --tap --timing

# tests/fixtures/NAME.c becomes $(BUILD)/fixtures/NAME, and libNAME.c becomes libNAME.so. Another fragment can set
# FIXTURE_FLAGS for one of them, and add what it builds by its own rule as a prerequisite of `fixtures`.
FIXTURE_CFLAGS := -std=gnu11 -D_GNU_SOURCE -O2 -g $(WARNINGS) -Iinclude -pthread
FIXTURE_NAMES := $(basename $(notdir $(wildcard tests/fixtures/*.c)))
FIXTURE_HEADERS := $(wildcard tests/fixtures/*.h)

fixtures: plain-fixtures
plain-fixtures: $(addprefix $(BUILD)/fixtures/,$(filter-out lib%,$(FIXTURE_NAMES)) $(addsuffix .so,$(filter lib%,$(FIXTURE_NAMES))))

$(BUILD)/fixtures/lib%.so: tests/fixtures/lib%.c $(FIXTURE_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(FIXTURE_CFLAGS) -shared -fPIC -o $@ $< $(FIXTURE_FLAGS)

$(BUILD)/fixtures/%: tests/fixtures/%.c $(FIXTURE_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(FIXTURE_CFLAGS) -o $@ $< $(FIXTURE_FLAGS)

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

test-unit: $(UNIT_TESTS) fixtures
	@tests/tools/run-unit $(UNIT_TESTS)

test-e2e: all fixtures runtimes
	@tests/tools/run-tap e2e $(BATS) $(or $(TESTS),tests/e2e)

test-docs: all fixtures runtimes
	@tests/tools/run-tap docs tests/tools/check-examples $(or $(PAGES),README.md $(wildcard docs/*.md))

fuzz: $(FUZZERS) fixtures
	@tests/tools/run-fuzzers $(FUZZ_SECONDS) $(FUZZERS)

test: test-unit test-e2e test-docs

-include $(wildcard $(foreach kind,unit fuzz,$(SOURCES:%.c=$(BUILD)/$(kind)/%.d) $(BUILD)/$(kind)/tests/*/*.d))
