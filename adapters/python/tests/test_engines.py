"""The installed command, on the engines whose libraries install quickly. `make scoreboard` checks them all."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = shutil.which("ffcheck", path=str(Path(sys.executable).parent))


def ffcheck(line: str, status: int = 0) -> str:
    assert COMMAND
    done = subprocess.run([COMMAND, *line.split()], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == status, done.stdout
    return done.stdout


# What is left out has findings that the scoreboard confirms.
@pytest.mark.parametrize(
    ("engine", "without"),
    [
        ("litert", "--without sin,sigmoid"),
        ("ncnn", "--without sin,softplus"),
        ("onnx-reference", "--without softplus,mish,norm-before,norm-after"),
        ("onnxruntime:float64", "--without elementwise"),
    ],
)
def test_values_are_right(engine: str, without: str) -> None:
    ffcheck(f"check --evaluator {engine} --run value --cases 20 --max-width 64 --max-depth 16 {without}")


def test_an_optimiser_is_run_and_then_judged(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "onnxslim-0.dist-info").mkdir()
    (tmp_path / "onnxslim-0.dist-info" / "METADATA").write_text("Name: onnxslim\nVersion: 0\n")
    (tmp_path / "onnxslim.py").write_text("""
def slim(model):
    for node in model.graph.node:
        node.op_type = node.op_type.replace("Tanh", "Sigmoid")
    return model""")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    check = "check --evaluator onnxslim --cases 3 --jobs 1 --shrink-time 1s --run value/activation/"
    ffcheck(check + "relu")
    assert "tanh-wrong-value" in ffcheck(check + "tanh", 1)


def test_a_real_finding_replays() -> None:
    ffcheck("check --evaluator ncnn --run value/activation/softplus --out out", 1)
    (finding,) = json.loads(Path("out/results.json").read_text())["findings"]
    assert finding["replay"].endswith(" --evaluator ncnn")
    assert subprocess.run(finding["replay"], shell=True, check=False).returncode == 1


def test_verify_reshapes_a_column_vector() -> None:
    import onnx.parser

    header = '<ir_version: 8, opset_import: ["": 13]>'
    graph = "g (float[3, 1] x) => (float[2, 1] y) <float[2, 3] w = {1, 2, 3, 4, 5, 6}> { y = MatMul(w, x) }"
    Path("column.onnx").write_bytes(onnx.parser.parse_model(header + graph).SerializeToString())
    assert "sent as it is" in " ".join(ffcheck("verify column.onnx --evaluator onnxruntime").split())


def test_bench_times_several_on_one_thread_each() -> None:
    ffcheck("bench --evaluator onnxruntime --evaluator ncnn --evaluator litert --run xor --rounds 2 --out out")
    evaluators = json.loads(Path("out/results.json").read_text())["benchmark"]["evaluators"]
    assert [(e["name"], e["info"]["threads"]) for e in evaluators] == [("onnxruntime", 1), ("ncnn", 1), ("litert", 1)]


def test_the_interpreter_is_the_one_installed_into_unless_another_is_named(monkeypatch: pytest.MonkeyPatch) -> None:
    assert f"  {sys.executable} -m pip install tract\n" in ffcheck("list --evaluator tract", 2)
    monkeypatch.setenv("FFCHECK_PYTHON", "no-such-python")
    assert "no-such-python" in ffcheck("list --evaluator onnxruntime", 2)
