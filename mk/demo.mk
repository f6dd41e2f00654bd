# `make demo` builds the server in demo/ as an application would, strips it, and traces it.

.PHONY: demo

$(BUILD)/demo/shop.h: demo/shop.d $(BUILD)/sdttrace
	@mkdir -p $(@D)
	$(BUILD)/sdttrace -h -s $< -o $@

$(BUILD)/demo/shop: demo/shop.c $(BUILD)/demo/shop.h
	$(CC) -O2 -s $(WARNINGS) -pthread -I$(@D) -o $@ $<

demo: $(BUILD)/demo/shop
	$(BUILD)/sdttrace -lv --file $< -P shop
	$(BUILD)/sdttrace -s demo/requests.d -- $< 1000

test-e2e test-docs: $(BUILD)/demo/shop
