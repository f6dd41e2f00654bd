# Tables of system calls, from the kernel's headers for the machine that $(CC) builds for; and fixtures for src/probe.

SYSCALL_HEADERS := $(if $(filter arm64,$(ARCH)),unistd,unistd_64 unistd_32)
GENERATED += $(SYSCALL_HEADERS:%=$(BUILD)/generated/syscalls-%.h)

# The first pass lists the names, and the second has the preprocessor work out each number.
$(BUILD)/generated/syscalls-%.h:
	@mkdir -p $(@D)
	$(CC) -E -dM -include asm/$*.h -x c /dev/null -o $@.macros
	sed -n -e '/__NR_syscalls\|__NR_arch_specific/d' -e 's/^#define __NR_\([a-z0-9_]*\) .*/[__NR_\1] = "\1",/p' \
		$@.macros | $(CC) -E -P -imacros asm/$*.h -x c - -o $@
	@rm $@.macros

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
