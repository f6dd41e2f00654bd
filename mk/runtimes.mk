# The workloads for real runtimes that need compiling. The distribution's erlc is of the release that the tests build.

fixtures: $(patsubst tests/fixtures/%.erl,$(BUILD)/fixtures/%.beam,$(wildcard tests/fixtures/erlang/*.erl))
fixtures: $(BUILD)/fixtures/java/Workload.class $(BUILD)/fixtures/thrower

$(BUILD)/fixtures/erlang/%.beam: tests/fixtures/erlang/%.erl
	@mkdir -p $(@D)
	erlc -Werror -o $(@D) $<

$(BUILD)/fixtures/java/%.class: tests/fixtures/java/%.java
	javac -d $(@D) $<

$(BUILD)/fixtures/thrower: tests/fixtures/thrower.cc
	@mkdir -p $(@D)
	$(CXX) -O2 -g $(WARNINGS) -o $@ $<
