# The language cases, and the tests that generate their scripts.

.PHONY: test-cases test-generated

test-cases: all fixtures
	@tests/tools/run-tap cases tests/tools/run-cases

test: test-cases
