# Tables of system calls, from the kernel's headers for the machine that $(CC) builds for.

SYSCALL_HEADERS := $(if $(filter arm64,$(ARCH)),unistd,unistd_64 unistd_32)
GENERATED += $(SYSCALL_HEADERS:%=$(BUILD)/generated/syscalls-%.h)

# The first pass lists the names, and the second has the preprocessor work out each number.
$(BUILD)/generated/syscalls-%.h:
	@mkdir -p $(@D)
	$(CC) -E -dM -include asm/$*.h -x c /dev/null -o $@.macros
	sed -n -e '/__NR_syscalls\|__NR_arch_specific/d' -e 's/^#define __NR_\([a-z0-9_]*\) .*/[__NR_\1] = "\1",/p' \
		$@.macros | $(CC) -E -P -imacros asm/$*.h -x c - -o $@
	@rm $@.macros
