# The JSON Schema Test Suite is not part of this project. Its test runs when this variable names a copy.
interop_tags := interop$(if $(WEIR_JSON_SCHEMA_SUITE), suite)
interop_packages = $(sort $(dir $(shell grep -rlE --include '*_test.go' '^//go:build (interop|suite)' .)))

.PHONY: test lint fuzz interop soak bench dist

test:
	go test ./...

lint:
	.ci/lint

# A count of inputs for each target. With a length of time, Go 1.26 can fail a run as it ends (go.dev/issue/75804).
FUZZ_INPUTS ?= 200000

fuzz:
	grep -ro --include '*_test.go' '^func Fuzz[A-Za-z0-9_]*' . | while IFS=' ' read -r file target; do \
		go test "$${file%/*}" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_INPUTS)x || exit; \
	done

# Most of these tests only wait, so more of them run at once than there are cores.
interop:
	e2e/with-tools go test -tags '$(interop_tags)' -count 1 -parallel 12 -timeout 20m $(TESTFLAGS) $(interop_packages)

SOAK_LENGTH ?= 30m

soak:
	e2e/with-tools go test -tags interop -count 1 -v -timeout 0 ./e2e/soak -run TestSoak -length $(SOAK_LENGTH) $(TESTFLAGS)

bench:
	go run ./bench

# VERSION, TARGETS and DIST change the version, the platforms and the folder.
dist:
	deploy/dist
