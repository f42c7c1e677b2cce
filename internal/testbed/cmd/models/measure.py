"""Runs ffcheck on the models that train.py wrote, and prints the figures. Arguments: ffcheck, and the folder."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
ONNXRUNTIME = [sys.executable, str(HERE.parents[3] / "adapters/python"), "onnxruntime", "float32"]
CUT = [sys.executable, str(HERE / "cut_harness.py")]
FFCHECK, FOLDER = sys.argv[1], Path(sys.argv[2])
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
# A process inherits its parent's peak memory, so a small one starts the command and reports on it.
METER = """import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} CPU s, {used.ru_maxrss / 1024:.0f} MB", file=sys.stderr)
sys.exit(status)"""


def ffcheck(command: str, name: str, scratch: Path, *arguments: str) -> tuple[str, str]:
    """Returns what a command printed for a model's rows, and what it cost."""
    (scratch / "rows.json").write_text(json.dumps(EXPECTED[name]["inputs"]))
    words = [FFCHECK, command, str(FOLDER / name), "--inputs", str(scratch / "rows.json"), *arguments]
    done = subprocess.run([sys.executable, "-S", "-c", METER, *words], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(done.stdout + done.stderr)
    return done.stdout, done.stderr.splitlines()[-1]


def intervals(scratch: Path) -> bool:
    """Prints how onnxruntime's outputs lie in each model's intervals, and reports whether all are inside."""
    print("| Model | Outputs outside | Too wide to judge | Median radius | Largest radius |\n|---|---|---|---|---|")
    outside = 0
    for name, rows in EXPECTED.items():
        printed = json.loads(ffcheck("eval", name, scratch, "--precision", "float32", "--json")[0])
        value, lower, upper = (np.array(printed[key], dtype=float) for key in ("outputs", "lower", "upper"))
        radius = (upper - lower) / 2 / np.maximum(1, abs(value))
        escaped = int(np.sum(~((lower <= rows["outputs"]) & (rows["outputs"] <= upper))))
        outside += escaped
        print(f"| {name} | {escaped} | {np.sum(radius > 0.01)} | {np.median(radius):.1e} | {radius.max():.1e} |")
    return outside == 0


def verify(name: str, scratch: Path, harness: list[str]) -> tuple[Any, str]:
    _, cost = ffcheck("verify", name, scratch, "--out", str(scratch / "out"), "--", *harness)
    return json.loads((scratch / "out/results.json").read_text())["verification"], cost


def large_models(scratch: Path) -> bool:
    """Prints the cost and the power of verify, and reports whether onnxruntime passed."""
    print("\n| Model | eval | verify: onnxruntime | Weights truncated | Weights rounded |\n|---|---|---|---|---|")
    passed = True
    for name in [name for name in EXPECTED if "-784-" in name]:
        _, cost = ffcheck("eval", name, scratch, "--precision", "float32", "--json")
        runs = [verify(name, scratch, harness) for harness in (ONNXRUNTIME, [*CUT, "truncate"], [*CUT, "round"])]
        passed = passed and runs[0][0]["wrong_rows"] == 0
        cells = [f"{v['wrong_rows']} of {v['rows']} rows wrong; {took}" for v, took in runs]
        print(f"| {name} | {cost} | {' | '.join(cells)} |")
    return passed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        verdicts = [intervals(Path(temporary)), large_models(Path(temporary))]
    sys.exit(0 if all(verdicts) else "onnxruntime left an interval")
