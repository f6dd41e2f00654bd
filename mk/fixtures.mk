# The programs that the tests trace.

.PHONY: fixtures plain-fixtures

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

$(BUILD)/fixtures/red_zone: include/sdttrace/probe.h

# With no C library, clang needs no root of that architecture.
$(BUILD)/fixtures/arm/getpid32: tests/fixtures/arm/getpid32.s
	@mkdir -p $(@D)
	$(CLANG) --target=armv7-linux-gnueabi -nostdlib -static -fuse-ld=lld -o $@ $<

plain-fixtures: $(if $(filter arm64,$(ARCH)),$(BUILD)/fixtures/arm/getpid32)

# Variants of tests/fixtures/lifecycle.c and its library. lld and mold let semaphores share a file page with RELRO.
LIFECYCLE := $(BUILD)/fixtures/lifecycle-variants
LIFECYCLE_lld := -fuse-ld=lld
LIFECYCLE_mold := -fuse-ld=mold
LIFECYCLE_static-lld := -static -fuse-ld=lld
LIFECYCLE_stripped-lld := -s -fuse-ld=lld
LIFECYCLE_linked := -Wl,--no-as-needed -L$(BUILD)/fixtures -llifecycle '-Wl,-rpath,$$ORIGIN/..'

$(LIFECYCLE)/liblifecycle-lld.so: tests/fixtures/liblifecycle.c
	@mkdir -p $(@D)
	$(CC) $(FIXTURE_CFLAGS) -shared -fPIC -fuse-ld=lld -o $@ $<

$(LIFECYCLE)/liblifecycle-musl.so: tests/fixtures/liblifecycle.c
	@mkdir -p $(@D)
	musl-gcc $(FIXTURE_CFLAGS) -idirafter /usr/include/$(shell gcc -print-multiarch) -shared -fPIC -o $@ $<

$(LIFECYCLE)/musl: tests/fixtures/lifecycle.c $(FIXTURE_HEADERS)
	@mkdir -p $(@D)
	musl-gcc $(FIXTURE_CFLAGS) -idirafter /usr/include/$(shell gcc -print-multiarch) -o $@ $<

$(LIFECYCLE)/%: tests/fixtures/lifecycle.c $(FIXTURE_HEADERS) $(BUILD)/fixtures/liblifecycle.so
	@mkdir -p $(@D)
	$(CC) $(FIXTURE_CFLAGS) -o $@ $< $(LIFECYCLE_$*)

fixtures: $(addprefix $(LIFECYCLE)/,lld mold static-lld stripped-lld linked musl liblifecycle-lld.so liblifecycle-musl.so)

# tests/fixtures/operands.c, as each toolchain builds it. A variant is named for its compiler and its traits.
TOOLCHAINS := $(foreach compiler,gcc clang,$(foreach level,O0 O1 O2 O3,$(compiler)-$(level))) \
	gcc-gold gcc-lld gcc-mold clang-lld gcc-fixed clang-fixed gcc-static gcc-staticpie gcc-lto clang-lto-lld \
	gcc-collected gcc-collected-lld gcc-collected-mold gcc-stripped gcc-namesake gcc-labels musl musl-static \
	$(if $(filter x86,$(ARCH)),gcc-i386 gcc-i386-O0 gcc-i386-fixed clang-i386)
COMPILER_gcc := gcc
COMPILER_clang := $(CLANG)
COMPILER_musl := musl-gcc
$(foreach level,O0 O1 O2 O3,$(eval TRAIT_$(level) := -$(level)))
$(foreach linker,gold lld mold,$(eval TRAIT_$(linker) := -fuse-ld=$(linker)))
TRAIT_fixed := -fno-pie -no-pie
TRAIT_static := -static
TRAIT_staticpie := -static-pie
TRAIT_lto := -flto
TRAIT_collected := -DWITH_UNUSED_FUNCTION -ffunction-sections -Wl,--gc-sections
TRAIT_stripped := -rdynamic -s
TRAIT_namesake := tests/fixtures/operands/namesake.c
TRAIT_labels := -g -Wa,-L -Wl,--discard-none
TRAIT_i386 := -m32

# musl and -m32 do not look in the folder that has sys/sdt.h.
$(BUILD)/fixtures/toolchains/%: tests/fixtures/operands.c tests/fixtures/step.h
	@mkdir -p $(@D)
	$(COMPILER_$(firstword $(subst -, ,$*))) -O2 -idirafter /usr/include/$(shell gcc -print-multiarch) \
		$(foreach trait,$(subst -, ,$*),$(TRAIT_$(trait))) -o $@ $<

fixtures: $(TOOLCHAINS:%=$(BUILD)/fixtures/toolchains/%)

$(BUILD)/fixtures/chain: FIXTURE_FLAGS = -fomit-frame-pointer

# With no tables, frame pointers are all that the unwinder has.
$(BUILD)/fixtures/stacks/chain-pointers: CHAIN_FLAGS = -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -O0 -g0
$(BUILD)/fixtures/stacks/chain-i386: CHAIN_FLAGS = -m32 -idirafter /usr/include/$(shell gcc -print-multiarch)
$(BUILD)/fixtures/stacks/chain-fixed: CHAIN_FLAGS = -fno-pie -no-pie -fuse-ld=lld
$(BUILD)/fixtures/stacks/chain-%: tests/fixtures/chain.c tests/fixtures/step.h
	@mkdir -p $(@D)
	gcc $(FIXTURE_CFLAGS) $(CHAIN_FLAGS) -o $@ $<

$(BUILD)/fixtures/stacks/libcallback.so: tests/fixtures/stacks/callback.cc
	@mkdir -p $(@D)
	$(CXX) -O2 -shared -fPIC -o $@ $<

fixtures: $(addprefix $(BUILD)/fixtures/stacks/,libcallback.so chain-pointers chain-fixed $(if $(filter x86,$(ARCH)),chain-i386))

$(BUILD)/fixtures/locks-musl: LOCKS_COMPILER = musl-gcc
$(BUILD)/fixtures/locks-musl-static: LOCKS_COMPILER = musl-gcc -static
$(BUILD)/fixtures/locks-static: LOCKS_COMPILER = gcc -static
$(BUILD)/fixtures/locks-i386: LOCKS_COMPILER = gcc -m32 -idirafter /usr/include/$(shell gcc -print-multiarch)
$(BUILD)/fixtures/locks-%: tests/fixtures/locks.c
	@mkdir -p $(@D)
	$(LOCKS_COMPILER) $(FIXTURE_CFLAGS) -o $@ $<

fixtures: $(addprefix $(BUILD)/fixtures/locks-,musl musl-static static $(if $(filter x86,$(ARCH)),i386))

RETURNS := $(BUILD)/fixtures/returns-variants
RETURNS_signal-stack := gcc -DWITH_SIGNAL_STACK
RETURNS_clang := $(CLANG)
RETURNS_clang-small := $(CLANG) -Os
RETURNS_fixed := gcc -fno-pie -no-pie -fcf-protection=branch
RETURNS_stripped := gcc -rdynamic -s
RETURNS_i386 := gcc -m32 -idirafter /usr/include/$(shell gcc -print-multiarch)

$(RETURNS)/cxx: tests/fixtures/returns/unwinding.cc
	@mkdir -p $(@D)
	$(CXX) -O2 $(WARNINGS) -pthread -o $@ $<

$(RETURNS)/rust: tests/fixtures/returns/panics.rs
	@mkdir -p $(@D)
	MAKEFLAGS= rustc -O -D warnings -o $@ $<

$(RETURNS)/go: tests/fixtures/returns/stacks.go
	@mkdir -p $(@D)
	GOCACHE=$(abspath $(BUILD))/go-cache go build -o $@ $<

$(RETURNS)/%: tests/fixtures/returns.c
	@mkdir -p $(@D)
	$(firstword $(RETURNS_$*)) $(FIXTURE_CFLAGS) $(wordlist 2,9,$(RETURNS_$*)) -o $@ $<

fixtures: $(addprefix $(RETURNS)/,signal-stack clang clang-small fixed stripped cxx rust go $(if $(filter x86,$(ARCH)),i386))

# The workloads for real runtimes that need compiling. The distribution's erlc is of the release that the tests build.
fixtures: $(patsubst tests/fixtures/%.erl,$(BUILD)/fixtures/%.beam,$(wildcard tests/fixtures/erlang/*.erl))
fixtures: $(BUILD)/fixtures/java/Workload.class $(BUILD)/fixtures/thrower $(BUILD)/fixtures/erlang/scribbler.so

$(BUILD)/fixtures/erlang/%.beam: tests/fixtures/erlang/%.erl
	@mkdir -p $(@D)
	erlc -Werror -o $(@D) $<

$(BUILD)/fixtures/erlang/scribbler.so: tests/fixtures/erlang/scribbler.c
	@mkdir -p $(@D)
	$(CC) $(FIXTURE_CFLAGS) -isystem /usr/lib/erlang/usr/include -shared -fPIC -o $@ $<

$(BUILD)/fixtures/java/%.class: tests/fixtures/java/%.java
	javac -d $(@D) $<

$(BUILD)/fixtures/thrower: tests/fixtures/thrower.cc
	@mkdir -p $(@D)
	$(CXX) -O2 -g $(WARNINGS) -o $@ $<

# A cross build cannot run its own.
HOST_SDTTRACE ?= $(BUILD)/sdttrace

$(BUILD)/fixtures/keyed.h: tests/fixtures/keyed/keyed.d $(HOST_SDTTRACE)
	@mkdir -p $(@D)
	$(HOST_SDTTRACE) -h -s $< -o $@

$(BUILD)/fixtures/keyed: tests/fixtures/keyed/keyed.c $(BUILD)/fixtures/keyed.h
	$(CC) $(FIXTURE_CFLAGS) -I$(@D) -o $@ $<

plain-fixtures: $(BUILD)/fixtures/keyed
