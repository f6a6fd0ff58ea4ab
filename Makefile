# The JSON Schema Test Suite is not part of this project. Its test runs when this variable names a copy.
interop_tags := interop$(if $(WEIR_JSON_SCHEMA_SUITE), suite)
interop_packages = $(sort $(dir $(shell grep -rlE --include '*_test.go' '^//go:build (interop|suite)' .)))

.PHONY: test lint interop bench dist

test:
	go test ./...

lint:
	.ci/lint

# Most of these tests only wait, so more of them run at once than there are cores.
interop:
	e2e/with-tools go test -tags '$(interop_tags)' -count 1 -parallel 12 -timeout 20m $(TESTFLAGS) $(interop_packages)

bench:
	go run ./bench

# VERSION, TARGETS and DIST change the version, the platforms and the folder.
dist:
	deploy/dist
