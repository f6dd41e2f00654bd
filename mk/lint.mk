# `make lint`, best with -j. `make tidy FILES='a.c b.c'` checks some C files alone.

.PHONY: lint lint-layers lint-format lint-shell lint-python lint-erlang lint-perl lint-javascript lint-go lint-rust tidy format

TREE = $(shell find .ci bpf companions include mk src tests $(wildcard completion demo examples scripts) -type f -not -name '*.pyc' | sort)
C_FILES = $(filter %.c %.h %.cc,$(TREE))
SHELL_FILES = $(sort $(filter %.sh %.bash %.bats,$(TREE)) $(shell grep -lE '^\#!.*[/ ](ba)?sh$$' $(filter-out %.d,$(TREE))))
PYTHON_FILES = $(sort $(filter %.py,$(TREE)) $(shell grep -lE '^\#!.*python3$$' $(TREE)))
FILES ?= $(wildcard src/*.c src/*/*.c src/*/*/*.c bpf/*/*.c tests/unit/*.c tests/fuzz/*.c tests/bench/*.c tests/fixtures/*.c) \
	$(filter companions/%.c,$(TREE))

lint: lint-layers lint-format lint-shell lint-python lint-erlang lint-perl lint-javascript lint-go lint-rust tidy

lint-layers:
	@tests/tools/check-layers

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	@shellcheck -x $(SHELL_FILES)

lint-python:
	@tests/tools/ruff check --quiet $(PYTHON_FILES)
	@tests/tools/ruff format --check --quiet $(PYTHON_FILES)
	@mypy --no-error-summary --cache-dir $(BUILD)/mypy --scripts-are-modules $(filter-out tests/fixtures/%,$(PYTHON_FILES))

# Only Debian's own build of node looks there by itself.
lint-javascript: export NODE_PATH := /usr/share/nodejs:/usr/lib/nodejs
lint-javascript:
	@eslint --format unix --ext .js,.cjs src/output/page tests/readers
	@tsc --noEmit --allowJs --checkJs --strict --target es2022 --moduleResolution node --typeRoots src/output/page src/output/page/main.js

# Dialyzer's table holds only the modules that the companion calls, which saves a minute.
DIALYZED := application code erlang erts_internal ets filename gen_server init io_lib lists maps seq_trace supervisor unicode

lint-erlang: $(BUILD)/lint/otp.plt
	@erlc -Werror +warn_missing_spec_all +warn_unused_import +debug_info -o $(BUILD)/lint \
		$(filter companions/%.erl,$(TREE))
	@erlc -Werror +warn_unused_import +strong_validation $(filter tests/%.erl,$(TREE))
	@dialyzer --quiet --plt $< -Wunmatched_returns -Werror_handling $(BUILD)/lint/*.beam

$(BUILD)/lint/otp.plt: mk/lint.mk
	@mkdir -p $(@D)
	@dialyzer --quiet --build_plt --output_plt $@ $(wildcard $(DIALYZED:%=/usr/lib/erlang/lib/*/ebin/%.beam)) >/dev/null

# Perl has no type checker. Its compiler's checks need the module built, so the tests run them.
lint-perl:
	@perlcritic --quiet --stern $(filter %.pm %.pl %.PL %.t,$(TREE))

lint-go:
	@! gofmt -d $(filter %.go,$(TREE)) | grep .
	@for file in $(filter %.go,$(TREE)); do GOCACHE=$(abspath $(BUILD))/go-cache go vet $$file || exit; done

lint-rust:
	@mkdir -p $(BUILD)/lint
	@for file in $(filter %.rs,$(TREE)); do MAKEFLAGS= clippy-driver -D warnings --emit=metadata --out-dir $(BUILD)/lint $$file || exit; done

format:
	@clang-format -i $(C_FILES)
	@tests/tools/ruff format --quiet $(PYTHON_FILES)

tidy: $(FILES:%.c=$(BUILD)/lint/%.checked)

# clang-tidy reports clang's own warnings too, as errors.
TIDY = clang-tidy --quiet $< -- -fno-caret-diagnostics
STRICT = -Werror -MD -MP -MT $@ -MF $(@:.checked=.d) -c -o /dev/null $<

$(BUILD)/lint/%.checked: %.c .clang-tidy | $$(GENERATED)
	@mkdir -p $(@D)
	@gcc $(PROJECT_CFLAGS) -O2 $(STRICT)
	@$(TIDY) $(PROJECT_CFLAGS)
	@touch $@

$(BUILD)/lint/bpf/%.checked: bpf/%.c .clang-tidy
	@mkdir -p $(@D)
	@$(CLANG) $(BPF_CFLAGS) $(STRICT)
	@$(TIDY) $(BPF_CFLAGS)
	@touch $@

# The runtimes' headers are system headers, so that their warnings stay theirs.
$(BUILD)/lint/companions/erlang/%.checked: PROJECT_CFLAGS += -isystem /usr/lib/erlang/usr/include
$(BUILD)/lint/companions/perl/%.checked: PROJECT_CFLAGS += $(patsubst -I%,-isystem %,$(shell /usr/bin/perl -MExtUtils::Embed -e ccopts))

# Fixtures pass bad pointers and leak on purpose, so they face only the compilers.
$(BUILD)/lint/tests/fixtures/%.checked: tests/fixtures/%.c
	@mkdir -p $(@D)
	@gcc $(FIXTURE_CFLAGS) $(STRICT)
	@$(CLANG) $(FIXTURE_CFLAGS) -Werror -fsyntax-only $<
	@touch $@

-include $(wildcard $(FILES:%.c=$(BUILD)/lint/%.d))
