# `make lint`. `make tidy FILES='a.c b.c'` runs clang-tidy alone, on some files.

.PHONY: tidy

FILES ?= $(SOURCES) src/main.c

tidy: | $$(GENERATED)
	@printf '%s\n' $(FILES) | xargs -P "$$(nproc)" -I {} clang-tidy --quiet {} -- $(PROJECT_CFLAGS) -fno-caret-diagnostics
