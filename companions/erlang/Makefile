# Builds the application in place. rebar3 and mix compile src/ themselves, and ask for `priv` alone.

ERL ?= erl
ERLC ?= erlc
ERTS_INCLUDE_DIR ?= $(shell $(ERL) -noshell -eval \
	'io:format("~ts/erts-~ts/include", [code:root_dir(), erlang:system_info(version)]), halt().')
CFLAGS ?= -O2 -g
# With nodelete, purging a module cannot unmap a site, a semaphore or the table of named probes.
LINK_FLAGS := -shared -pthread -Wl,-z,nodelete
COMPILE_FLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -isystem '$(ERTS_INCLUDE_DIR)' -fPIC -fvisibility=hidden
BEAMS := $(patsubst src/%.erl,ebin/%.beam,$(wildcard src/*.erl))

.PHONY: all priv clean
.DELETE_ON_ERROR:
.SECONDARY:

all: priv $(BEAMS) ebin/sdttrace.app

priv: priv/sdttrace_vm.so priv/sdttrace_named.so priv/sdttrace_status.so priv/dyntrace.beam

priv/sdttrace_vm.so: c_src/events.o c_src/internals.o c_src/user.o
priv/sdttrace_named.so: c_src/named.o
priv/%.so: c_src/%.o
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldl

# Its thousand sites gain nothing from more, and would take six times as long to compile.
c_src/user.o: LAST_FLAGS := -O1 -g1
c_src/%.o: c_src/%.c $(wildcard c_src/*.h)
	$(CC) $(COMPILE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LAST_FLAGS) -c -o $@ $<

# It stays out of ebin/, because a release refuses two modules of one name.
priv/dyntrace.beam: dyntrace/dyntrace.erl
	@mkdir -p $(@D)
	$(ERLC) +debug_info +deterministic -o $(@D) $<

$(BEAMS) &: $(wildcard src/*.erl)
	@mkdir -p ebin
	$(ERLC) +debug_info +deterministic -o ebin $^

ebin/sdttrace.app: src/sdttrace.app.src
	@mkdir -p $(@D)
	cp $< $@

clean:
	rm -rf ebin priv c_src/*.o
