# The flame graph's page, as the bytes of a C array.

PAGE := src/output/page
PAGE_SCRIPTS := $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
GENERATED += $(BUILD)/generated/flamegraph.html.inc

# The page is one file, so its modules become one: their top-level names are all distinct.
$(BUILD)/generated/flamegraph.html.inc: $(PAGE)/page.html $(PAGE)/page.css $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	sed '/^import /d; s/^export //' $(PAGE_SCRIPTS) >$(@D)/flamegraph.js
	sed -e '/^{{style}}$$/{r $(PAGE)/page.css' -e 'd}' -e '/^{{script}}$$/{r $(@D)/flamegraph.js' -e 'd}' $< | \
		od -An -v -td1 | sed 's/[0-9][0-9]*/&,/g' >$@
