# `make bench BENCH='count printf --rounds 20'`: see tests/bench/bench.py --help.

.PHONY: bench bench-programs test-bench

bench-programs: companions $(addprefix $(BUILD)/bench/,work floor erlang_work.beam companion_work.beam) $(addprefix $(BUILD)/fixtures/,lifecycle liblifecycle.so)

$(BUILD)/bench/%: tests/bench/%.c tests/fixtures/step.h include/sdttrace/probe.h
	@mkdir -p $(@D)
	$(CC) $(FIXTURE_CFLAGS) -o $@ $< $(if $(filter floor,$*),$(shell $(PKG_CONFIG) --cflags --libs libbpf))

$(BUILD)/bench/%.beam: tests/bench/%.erl | runtimes
	@mkdir -p $(@D)
	"$${SDTTRACE_CACHE:-$$HOME/.cache/sdttrace}/otp/bin/erlc" -Werror -o $(@D) $<

bench: all bench-programs
	@tests/bench/bench.py --json $(BUILD)/bench/results.json $(BENCH)

# Every row on a little work: the answers are checked, and the times mean nothing.
test-bench: all bench-programs
	@tests/bench/bench.py --no-peer --rounds 1 --scale 0.01 >$(BUILD)/bench/test.log || ! cat $(BUILD)/bench/test.log
