# Builds the D files under scripts/ into the binary, as rows of the table in src/cli/scripts.c.

SCRIPTS := $(sort $(wildcard scripts/*/*.d))
GENERATED += $(BUILD)/generated/scripts.inc

# The folders are prerequisites too, so that removing a script is noticed.
$(BUILD)/generated/scripts.inc: $(SCRIPTS) $(wildcard scripts scripts/*/) mk/scripts.mk
	@mkdir -p $(@D)
	@for script in $(SCRIPTS:scripts/%.d=%); do \
		echo "{\"$$script\","; \
		od -An -v -to1 scripts/$$script.d | sed 's/ /\\/g; s/.*/"&"/'; \
		echo "\"\", $$(wc -c <scripts/$$script.d)},"; \
	done >$@
