#!/usr/bin/env bash
# Times a default check of onnxruntime, beside the first release's through its own harness.
# Usage: engine.sh FFCHECK PYTHON [ROUNDS]
set -euo pipefail
release=da74f5d
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive $release | tar -x -C "$work"
go build -C "$work" -o ffcheck ./cmd/ffcheck

TIMEFORMAT=%R
seconds() { { time "$@" >"$work/log" 2>&1; } 2>&1 || { cat "$work/log" >&2; exit 1; }; }
echo "| $release, seconds | Now, seconds | Ratio |"
echo '|--:|--:|--:|'
for _ in $(seq "${3:-3}"); do
	before=$(seconds "$work/ffcheck" check -- "$2" "$work/adapters/thirdparty/onnxruntime/harness.py" float32)
	now=$(FFCHECK_PYTHON=$2 seconds "$1" check --evaluator onnxruntime)
	awk "BEGIN { printf \"| %.1f | %.1f | %.2f |\\n\", $before, $now, $now / $before }"
done
