# The same tests on other kernels, on arm64, against a newer libbpf, and with each fallback forced. By default each
# runs a fixed sample; FULL=1 runs much more.

.PHONY: arm64 libbpf-1.5 test-kernels test-libbpf test-fallbacks test-debian-13 soak

# $(call build_against,ROOT,TRIPLET,COMPILER,FOLDER) builds in $(BUILD)/FOLDER against an unpacked root.
build_against = root=$$(tests/tools/unpack $1) && \
	PKG_CONFIG_SYSROOT_DIR=$$root PKG_CONFIG_LIBDIR=$$root/usr/lib/$2/pkgconfig \
	$(MAKE) --no-print-directory BUILD=$(BUILD)/$4 CC="$3 --sysroot=$$root"

arm64: all
	+@$(call build_against,root-arm64,aarch64-linux-gnu,aarch64-linux-gnu-gcc,arm64) CFLAGS='-O1 -Werror' \
		LDFLAGS="-Wl,-rpath-link=$$root/usr/lib/aarch64-linux-gnu" HOST_SDTTRACE=$(BUILD)/sdttrace all plain-fixtures

# This binary runs on the host, with that root's loader and libraries.
libbpf-1.5:
	+@$(call build_against,root-libbpf-1.5,x86_64-linux-gnu,$(CC),libbpf-1.5) CFLAGS='-O1 -Werror' \
		LDFLAGS="-Wl,--disable-new-dtags,-rpath=$$root/usr/lib/x86_64-linux-gnu \
			-Wl,--dynamic-linker=$$root/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" all

# Never run it outside a guest: see tests/guest/released.bats.
FIRST_RELEASE := 2f82d7a

$(BUILD)/released/build/sdttrace:
	@mkdir -p $(BUILD)/released
	git archive $(FIRST_RELEASE) | tar -x -C $(BUILD)/released
	+$(MAKE) --no-print-directory -C $(BUILD)/released BUILD=build CFLAGS=-O0 all

# The long suites come first, so that both processors are busy to the end.
KERNELS ?= newest arm64 6.1 newest-full 6.12 5.10 lockdown $(if $(FULL),arm64-newest released)

test-kernels: all fixtures runtimes $(if $(filter arm64%,$(KERNELS)),arm64) \
		$(if $(filter released,$(KERNELS)),$(BUILD)/released/build/sdttrace)
	@tests/tools/run-matrix $(KERNELS)

test-libbpf: libbpf-1.5 fixtures runtimes
	@tests/tools/run-matrix libbpf-1.5

test-fallbacks: all fixtures runtimes
	@tests/tools/run-matrix no-uprobe-multi no-sleepable

test-debian-13:
	tests/tools/in-debian-13 sudo make deps demo
	tests/tools/in-debian-13 sudo make deps test

SOAK_SECONDS ?= 600

soak: all fixtures
	@SOAK_SECONDS=$(SOAK_SECONDS) tests/tools/run-tap soak $(BATS) tests/release/soak.bats
