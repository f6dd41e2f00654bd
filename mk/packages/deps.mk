# `make deps` installs Debian or Ubuntu packages: those of mk/packages/build.txt when the only other goals are to build,
# install or run the demo, and those of mk/packages/test.txt too otherwise.

.PHONY: deps

BUILD_GOALS := all demo install deb
OTHER_GOALS := $(filter-out deps,$(MAKECMDGOALS))
PACKAGE_LISTS := build $(if $(if $(OTHER_GOALS),$(filter-out $(BUILD_GOALS),$(OTHER_GOALS)),all),test)

deps:
	@mk/packages/install $(PACKAGE_LISTS:%=mk/packages/%.txt)

# The other goals run in a second make, which can find the tools that this one has installed.
ifneq ($(OTHER_GOALS),)
.PHONY: $(OTHER_GOALS) after-deps
$(OTHER_GOALS): after-deps
	@:
after-deps: deps
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(OTHER_GOALS)
endif
