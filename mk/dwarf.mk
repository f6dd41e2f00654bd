# The fixtures for lines and types from DWARF.

DWARF := $(BUILD)/fixtures/dwarf
DWARF_COMPILER_gcc := gcc
DWARF_COMPILER_gcc4 := gcc -gdwarf-4 -gz=zlib
DWARF_COMPILER_clang := $(CLANG)

$(DWARF)/lines-g++: tests/fixtures/lines/lines.cc
	@mkdir -p $(@D)
	g++ -O2 -g -o $@ $<

$(DWARF)/lines-rust: tests/fixtures/lines/lines.rs
	@mkdir -p $(@D)
	rustc -O -g -o $@ $<

$(DWARF)/lines-go: tests/fixtures/lines/lines.go
	@mkdir -p $(@D)
	GOCACHE=$(abspath $(BUILD))/go-cache go build -o $@ $<

$(DWARF)/lines-go-pie: tests/fixtures/lines/lines.go
	@mkdir -p $(@D)
	GOCACHE=$(abspath $(BUILD))/go-cache go build -buildmode=pie -o $@ $<

$(DWARF)/lines-%: tests/fixtures/lines/lines.c
	@mkdir -p $(@D)
	$(DWARF_COMPILER_$*) -O2 -g -o $@ $<

fixtures: $(addprefix $(DWARF)/lines-,gcc gcc4 clang g++ rust go go-pie)
