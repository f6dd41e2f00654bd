# The language cases, and the tests that generate their scripts.

.PHONY: test-cases test-generated fuzz-seeds

test-cases: all fixtures
	@tests/tools/run-tap cases tests/tools/run-cases

test-generated: all fixtures
	@tests/tools/run-tap generated python3 -B tests/generated/run.py

fuzz-seeds:
	@tests/tools/run-cases --extract $(BUILD)/fuzz/lang_seeds

fuzz: fuzz-seeds
test: test-cases test-generated
