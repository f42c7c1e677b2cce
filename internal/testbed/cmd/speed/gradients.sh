#!/usr/bin/env bash
# Times default checks of libraries with their gradients and without, in turn, and adds up the rounds.
# Usage: gradients.sh ROUNDS LIBRARY@VARIANT...
set -euo pipefail
rounds=$1
shift
log=$(mktemp)
trap 'rm -f "$log"' EXIT

TIMEFORMAT=%R
seconds() { { time bin/thirdparty --root . known "$@" >"$log" 2>&1; } 2>&1 || { cat "$log" >&2; exit 1; }; }
echo '| Library | Without, seconds | With, seconds | Ratio | Of each round |'
echo '|---|--:|--:|--:|---|'
for variant; do
	adapters/thirdparty/run command "$variant" >/dev/null # installs it, off the clock
	for _ in $(seq "$rounds"); do
		without=$(seconds "$variant" --skip gradient)
		with=$(seconds "$variant")
		echo "$without $with"
	done | awk -v name="$variant" '
		{ without += $1; with += $2; each = each sprintf(" %.2f", $2 / $1) }
		END { printf "| `%s` | %.1f | %.1f | %.2f |%s |\n", name, without / NR, with / NR, with / without, each }'
done
