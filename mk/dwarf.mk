# The fixtures for lines and types from DWARF: tests/fixtures/NAME/ becomes NAME-VARIANT, for each compiler.

DWARF := $(BUILD)/fixtures/dwarf
DWARF_gcc := gcc -O2
DWARF_gcc-O0 := gcc -O0
DWARF_gcc4 := gcc -O2 -gdwarf-4 -gz=zlib
DWARF_gcc-i386 := gcc -O2 -m32 -idirafter /usr/include/$(shell gcc -print-multiarch)
DWARF_clang := $(CLANG) -O2
DWARF_clang-O0 := $(CLANG) -O0
DWARF_g++ := g++ -O2
DWARF_clang++ := $(CLANG) --driver-mode=g++ -std=c++17 -O2
DWARF_rust := env -u MAKEFLAGS -u MFLAGS rustc -O
DWARF_rust-O0 := env -u MAKEFLAGS -u MFLAGS rustc
DWARF_rust-v0 := env -u MAKEFLAGS -u MFLAGS rustc -O -C symbol-mangling-version=v0
DWARF_go-pie := -buildmode=pie

# $(call dwarf_fixtures,NAME,SUFFIX,VARIANTS)
define dwarf_fixtures
fixtures: $(3:%=$(DWARF)/$1-%)
$(3:%=$(DWARF)/$1-%): $(DWARF)/$1-%: $(wildcard tests/fixtures/$1/*.$2)
	@mkdir -p $$(@D)
	$(if $(filter go,$2),GOCACHE=$(abspath $(BUILD))/go-cache go build $$(DWARF_$$*),$$(DWARF_$$*) -g) -o $$@ $$^
endef

$(eval $(call dwarf_fixtures,lines,c,gcc gcc4 clang))
$(eval $(call dwarf_fixtures,lines,cc,g++))
$(eval $(call dwarf_fixtures,lines,rs,rust))
$(eval $(call dwarf_fixtures,lines,go,go go-pie))
$(eval $(call dwarf_fixtures,types,c,gcc gcc-O0 gcc4 clang clang-O0 $(if $(filter x86,$(ARCH)),gcc-i386)))
$(eval $(call dwarf_fixtures,types,cc,g++ clang++))
$(eval $(call dwarf_fixtures,types,rs,rust rust-O0 rust-v0))
$(eval $(call dwarf_fixtures,types,go,go))

# Small first inputs for the fuzzer: MiniDebugInfo, and Go's table of functions.
fixtures: $(DWARF)/seed-mini $(DWARF)/seed-go

$(DWARF)/seed-mini: $(DWARF)/lines-gcc
	strip --strip-debug -o $@.symbols $<
	xz -f --check=none $@.symbols
	objcopy --strip-all --add-section .gnu_debugdata=$@.symbols.xz $< $@
	rm $@.symbols.xz

$(DWARF)/seed-go: tests/fixtures/go_table.s
	@mkdir -p $(@D)
	gcc -nostdlib -static -s -Wl,-z,noseparate-code,-z,noexecstack -o $@ $<
