# Builds text into the binary: the D files under scripts/, and the header that -h copies.

SCRIPTS := $(sort $(wildcard scripts/*/*.d))
GENERATED += $(BUILD)/generated/scripts.inc $(BUILD)/generated/probe_header.inc

as_c_string = od -An -v -to1 $(1) | sed 's/ /\\/g; s/.*/"&"/'

# Rows of the table in src/session/scripts.c. The folders are prerequisites too, so that removing a script is noticed.
$(BUILD)/generated/scripts.inc: $(SCRIPTS) $(wildcard scripts/*/) mk/scripts.mk
	@mkdir -p $(@D)
	@for script in $(SCRIPTS:scripts/%.d=%); do \
		echo "{\"$$script\","; \
		$(call as_c_string,scripts/$$script.d); \
		echo "\"\", $$(wc -c <scripts/$$script.d)},"; \
	done >$@

$(BUILD)/generated/probe_header.inc: include/sdttrace/probe.h
	@mkdir -p $(@D)
	@$(call as_c_string,$<) >$@
