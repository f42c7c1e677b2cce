#!/usr/bin/env bash
# Counts the executions that go test -fuzz and plain generation take, on one core each, for the faults of hidden_test.go.
# Usage: fuzz/compare.sh [MOST EXECUTIONS [FAULT...]]
set -euo pipefail
most=${1:-200000}
faults=("${@:2}")
[ ${#faults[@]} -gt 0 ] || faults=(one-width five-activations six-mixed six-sizes six-in-a-graph six-in-calls)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"
go test -c -fuzz=FuzzHidden -o "$work/guided"
go test -c -o "$work/plain"

# attempt prints the last count that the pattern finds in the command's output.
attempt() {
	local dir pattern=$1
	dir=$(mktemp -d -p "$work")
	if (cd "$dir" && "${@:2}" >log 2>&1); then
		echo "not found"
	elif grep -q wrong-value "$dir/log"; then
		grep -oE "$pattern" "$dir/log" | tail -1 | tr -dc 0-9 || echo "within 3 s" # Go prints no count sooner
	else
		cat "$dir/log" >&2
		echo "did not run"
	fi
}

echo '| Fault | go test -fuzz | Plain generation |'
echo '|---|--:|--:|'
for HIDDEN in "${faults[@]}"; do
	export HIDDEN CASES=$most
	attempt 'execs: [0-9]+' "$work/guided" -test.run='^$' -test.fuzz=FuzzHidden -test.fuzztime="${most}x" -test.fuzzminimizetime=1x \
		-test.parallel=1 -test.fuzzcachedir=cache >"$work/guided.count" &
	plain=$(GOMAXPROCS=1 attempt 'case [0-9]+ fails' "$work/plain" -test.run='^TestHidden$')
	wait
	echo "| $HIDDEN | $(cat "$work/guided.count") | $plain |"
done
