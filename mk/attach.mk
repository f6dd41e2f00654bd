# Variants of tests/fixtures/reach.c and its library. lld and mold let semaphores share a file page with RELRO.

REACH := $(BUILD)/fixtures/reach-variants
REACH_lld := -fuse-ld=lld
REACH_mold := -fuse-ld=mold
REACH_static-lld := -static -fuse-ld=lld
REACH_stripped-lld := -s -fuse-ld=lld
REACH_linked := -Wl,--no-as-needed -L$(BUILD)/fixtures -lreach '-Wl,-rpath,$$ORIGIN/..'

$(REACH)/libreach-lld.so: tests/fixtures/libreach.c
	@mkdir -p $(@D)
	$(CC) $(FIXTURE_CFLAGS) -shared -fPIC -fuse-ld=lld -o $@ $<

$(REACH)/libreach-musl.so: tests/fixtures/libreach.c
	@mkdir -p $(@D)
	musl-gcc $(FIXTURE_CFLAGS) -idirafter /usr/include/$(shell gcc -print-multiarch) -shared -fPIC -o $@ $<

$(REACH)/musl: tests/fixtures/reach.c $(FIXTURE_HEADERS)
	@mkdir -p $(@D)
	musl-gcc $(FIXTURE_CFLAGS) -idirafter /usr/include/$(shell gcc -print-multiarch) -o $@ $<

$(REACH)/%: tests/fixtures/reach.c $(FIXTURE_HEADERS) $(BUILD)/fixtures/libreach.so
	@mkdir -p $(@D)
	$(CC) $(FIXTURE_CFLAGS) -o $@ $< $(REACH_$*)

fixtures: $(addprefix $(REACH)/,lld mold static-lld stripped-lld linked musl libreach-lld.so libreach-musl.so)
