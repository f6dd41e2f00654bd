# The flame graph's page, as the bytes of a C array.

GENERATED += $(BUILD)/generated/flamegraph.html.inc

$(BUILD)/generated/flamegraph.html.inc: src/output/flamegraph.html
	@mkdir -p $(@D)
	od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g' >$@
