#!/usr/bin/env bash
# Times go test -fuzz and plain generation, on one core each, on the faults of hidden_test.go.
# Usage: fuzz/compare.sh [SECONDS for each attempt]
set -euo pipefail
limit=${1:-30}s
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$(dirname "$0")"
go test -c -fuzz=FuzzHidden -o "$work/guided"
go test -c -o "$work/plain"

attempt() {
	local dir TIMEFORMAT='%1R s'
	dir=$(mktemp -d -p "$work")
	if { time (cd "$dir" && "$@" >log 2>&1); } 2>"$dir/time"; then
		echo "not in $limit"
	elif grep -q wrong-value "$dir/log"; then
		cat "$dir/time"
	else
		cat "$dir/log" >&2
		echo "did not run"
	fi
}

echo '| Fault | go test -fuzz | Plain generation |'
echo '|---|---|---|'
for HIDDEN in one-width four-widths five-activations four-inputs one-weight; do
	export HIDDEN LIMIT=$limit
	attempt "$work/guided" -test.run='^$' -test.fuzz=FuzzHidden -test.fuzztime="$limit" -test.fuzzminimizetime=1x \
		-test.parallel=1 -test.fuzzcachedir=cache >"$work/guided.time" &
	plain=$(GOMAXPROCS=1 attempt "$work/plain" -test.run='^TestHidden$')
	wait
	echo "| $HIDDEN | $(cat "$work/guided.time") | $plain |"
done
