# Builds text into the binary: the D files under scripts/, and the header that -h copies.

SCRIPTS := $(sort $(wildcard scripts/*/*.d))
SCRIPT_PARTS := $(wildcard scripts/parts/*.inc)
GENERATED += $(BUILD)/generated/scripts.inc $(BUILD)/generated/probe_header.inc

as_c_string = od -An -v -to1 $(1) | sed 's/ /\\/g; s/.*/"&"/'

# Rows of the table in src/session/scripts.c. The folders are prerequisites too, so that removing a script is noticed.
$(BUILD)/generated/scripts.inc: $(SCRIPTS) $(SCRIPT_PARTS) $(wildcard scripts/*/) mk/scripts.mk mk/expand-script.awk
	@mkdir -p $(@D)
	@for script in $(SCRIPTS:scripts/%.d=%); do \
		echo "{\"$$script\","; \
		awk -f mk/expand-script.awk scripts/$$script.d >$@.text || exit; \
		$(call as_c_string,$@.text); \
		echo "\"\", $$(wc -c <$@.text)},"; \
	done >$@

$(BUILD)/generated/probe_header.inc: include/sdttrace/probe.h
	@mkdir -p $(@D)
	@$(call as_c_string,$<) >$@
