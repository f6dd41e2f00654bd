# `make deps GOAL...` installs the Debian or Ubuntu packages that those goals need, and then makes them. `make deps`
# alone installs all three lists.

.PHONY: deps

OTHER_GOALS := $(filter-out deps,$(MAKECMDGOALS))
BEYOND_BUILD := $(filter-out all demo install deb static,$(or $(OTHER_GOALS),everything))
BEYOND_TEST := $(filter-out check test test-unit test-e2e runtimes fuzz soak,$(BEYOND_BUILD))
PACKAGE_LISTS := build $(if $(BEYOND_BUILD),test) $(if $(BEYOND_TEST),ci)

deps:
	@mk/packages/install $(PACKAGE_LISTS:%=mk/packages/%.txt)

# The other goals run in a second make, which can find the tools that this one has installed.
ifneq ($(OTHER_GOALS),)
.PHONY: $(OTHER_GOALS) after-deps
$(OTHER_GOALS): after-deps
	@:
after-deps: deps
	@$(MAKE) --no-print-directory $(OTHER_GOALS)
endif
