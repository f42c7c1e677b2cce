"""Counts the results in the output of `go test -json`, and fails if a test was skipped.

Only a test of other people's model files may skip, and only where those are absent.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

MODELS = Path(__file__).resolve().parents[2] / "shared" / "models"

counts: Counter[str] = Counter()
output: defaultdict[str, str] = defaultdict(str)
forbidden = []
for event in map(json.loads, sys.stdin):
    if "Test" not in event:
        continue
    test = f"{event['Package']} {event['Test']}"
    counts[event["Action"]] += 1
    output[test] += event.get("Output", "")
    if event["Action"] == "skip" and (MODELS.is_dir() or "shared/models" not in output[test]):
        forbidden.append(test)

print(f"{counts['pass']} passed, {counts['fail']} failed, {counts['skip']} skipped")
if forbidden or not counts["pass"]:
    sys.exit("\n".join(["every test must run, but these were skipped:", *forbidden]))
