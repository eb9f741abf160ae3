#!/usr/bin/env bash
# Runs go test, uncached, with these arguments. A skipped test fails the run:
# make has installed everything that a test could be missing.
set -euo pipefail

events=$(mktemp)
trap 'rm -f "$events"' EXIT

status=0
gotestsum --format standard-quiet --jsonfile "$events" -- -count=1 "$@" || status=$?

# A package without tests is "skipped" too, but its event names no test.
skipped=$(sed -nE 's/.*"Action":"skip","Package":"([^"]*)","Test":"(([^"\\]|\\.)*)".*/  \1 \2/p' "$events")
if [[ -n $skipped ]]; then
	printf 'FAIL: these tests were skipped, and here a skip is a failure:\n%s\n' "$skipped" >&2
	exit 1
fi
exit "$status"
