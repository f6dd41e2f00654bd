# Builds build/sdttrace. The other targets are in mk/.

ifneq ($(filter deps,$(MAKECMDGOALS)),)
include mk/packages/deps.mk
else

BUILD ?= build
CLANG ?= clang
# Ubuntu's bpftool on PATH is a wrapper that works only if the running kernel's own tools are installed.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool) $(shell command -v bpftool) /usr/sbin/bpftool)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
ARCH ?= $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),arm64,x86)

PACKAGES := libbpf libdw libelf liblzma jansson zlib
WARNINGS := -Wall -Wextra
PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -Isrc -Iinclude -isystem $(BUILD)/generated -pthread \
	$(shell $(PKG_CONFIG) --cflags $(PACKAGES)) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags capstone))
OTHER_LIBS := -liberty -pthread -lm
PROJECT_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) $(OTHER_LIBS)
BPF_CFLAGS := -target bpf -mcpu=v3 -std=gnu11 -O2 -g $(WARNINGS) -D__TARGET_ARCH_$(ARCH) -Iinclude -Ivmlinux \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu $(shell $(PKG_CONFIG) --cflags libbpf)

SOURCES := $(wildcard src/*/*.c src/*/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
# Each folder of bpf/ is linked into one BPF object, and embedded as FOLDER.skel.h.
BPF_SOURCES := $(wildcard bpf/*/*.c)
SKELETONS := $(patsubst bpf/%/,$(BUILD)/generated/%.skel.h,$(sort $(dir $(BPF_SOURCES))))
GENERATED := $(SKELETONS)

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.SECONDARY:

all: $(BUILD)/sdttrace

include $(wildcard mk/*.mk)

$(BUILD)/sdttrace: $(BUILD)/src/main.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS)

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/bpf/%.bpf.o: bpf/%.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/generated/%.skel.h: $$(addprefix $(BUILD)/,$$(addsuffix .bpf.o,$$(basename $$(wildcard bpf/$$*/*.c))))
	@mkdir -p $(@D)
	$(BPFTOOL) gen object $(@D)/$*.o $^
	$(BPFTOOL) gen skeleton $(@D)/$*.o name $*_bpf >$@

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(BUILD)/src/main.d $(BPF_SOURCES:%.c=$(BUILD)/%.bpf.d)

endif
