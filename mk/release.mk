# Installing and packaging.

.PHONY: install uninstall deb static test-package

PREFIX ?= /usr/local
INSTALL_ROOT = $(DESTDIR)$(PREFIX)
PUBLIC_HEADERS := $(wildcard include/sdttrace/*.h)
MANUAL := docs/sdttrace.1
COMPLETION := completion/sdttrace.bash

install: $(BUILD)/sdttrace
	install -D -m 755 $< '$(INSTALL_ROOT)/bin/sdttrace'
	install -D -m 644 $(MANUAL) '$(INSTALL_ROOT)/share/man/man1/sdttrace.1'
	install -D -m 644 $(COMPLETION) '$(INSTALL_ROOT)/share/bash-completion/completions/sdttrace'
	install -D -m 644 -t '$(INSTALL_ROOT)/include/sdttrace' $(PUBLIC_HEADERS)
	install -D -m 644 -t '$(INSTALL_ROOT)/share/doc/sdttrace' README.md
	install -D -m 644 -t '$(INSTALL_ROOT)/share/doc/sdttrace/docs' $(wildcard docs/*.md docs/*.png)
	+@mk/build-companion erlang '$(ERL)' $(BUILD)/companions '$(INSTALL_ROOT)/lib/sdttrace'
	+@mk/build-companion perl '$(PERL)' $(BUILD)/companions '$(INSTALL_ROOT)/lib/sdttrace'

uninstall:
	cd '$(INSTALL_ROOT)' && rm -rf bin/sdttrace share/man/man1/sdttrace.1 share/bash-completion/completions/sdttrace \
		include/sdttrace lib/sdttrace share/doc/sdttrace

deb: $(BUILD)/sdttrace
	rm -rf $(BUILD)/deb
	$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/deb/root PREFIX=/usr
	mk/packages/build-deb $(BUILD)/deb/root $(BUILD)

static: $(BUILD)/static/sdttrace

$(BUILD)/static/sdttrace: $(BUILD)/src/main.o $$(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -static -s -o $@ $^ $(shell $(PKG_CONFIG) --static --libs $(PACKAGES)) \
		-Wl,--undefined=cs_open -lcapstone $(OTHER_LIBS) $(LDLIBS)

test-package: fixtures
	@tests/tools/run-tap package $(BATS) tests/release/package.bats
