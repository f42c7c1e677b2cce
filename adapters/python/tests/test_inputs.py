"""The command reads the files that NumPy itself writes."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

ROWS = np.arange(1, 19).reshape(3, 6)
SAVERS: dict[str, Callable[[Any], None]] = {
    "compressed": lambda file: np.savez_compressed(file, rows=ROWS),
    "archive": lambda file: np.savez(file, ROWS),
    "images": lambda file: np.save(file, ROWS.reshape(3, 2, 3)),
    "fortran": lambda file: np.save(file, np.asfortranarray(ROWS.reshape(3, 2, 3))),
    "version 3": lambda file: np.lib.format.write_array(file, ROWS, (3, 0)),
    "text": lambda file: np.savetxt(file, ROWS, header="seed 7\n1 2 3 4 5 6", footer="3 rows"),
    "commas": lambda file: np.savetxt(file, ROWS, delimiter=",", header="a,b,c,d,e,f"),
}


def echo(folder: Path, save: Callable[[Any], None]) -> subprocess.CompletedProcess[str]:
    """Evaluates the identity on what `save` writes."""
    layer = {"weights": np.eye(6).tolist(), "biases": [0] * 6, "activation": "identity"}
    (folder / "net.json").write_text(json.dumps({"format": "ffcheck/1", "layers": [layer]}))
    with open(folder / "rows", "wb") as file:
        save(file)
    command = [str(Path(sys.executable).with_name("ffcheck")), "eval", "net.json", "--inputs", "rows", "--json"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"])
def test_every_type(tmp_path: Path, order: str, kind: str) -> None:
    rows = ((ROWS - 9) / 7 if kind[0] == "f" else ROWS - 9).astype(order + kind)
    outputs = json.loads(echo(tmp_path, lambda file: np.save(file, rows)).stdout)["outputs"]
    assert outputs == rows.astype(float).tolist()


@pytest.mark.parametrize("name", SAVERS)
def test_every_layout(tmp_path: Path, name: str) -> None:
    assert json.loads(echo(tmp_path, SAVERS[name]).stdout)["outputs"] == ROWS.tolist()


@pytest.mark.parametrize("save", [np.save, np.savetxt])
def test_a_vector_is_one_row(tmp_path: Path, save: Any) -> None:
    run = echo(tmp_path, lambda file: save(file, ROWS[0]))
    assert json.loads(run.stdout)["outputs"] == ROWS[:1].tolist()
    assert "taken for one row" in run.stderr


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda file: np.save(file, ROWS.astype(object)), "pickled objects"),
        (ROWS.dump, "Python pickle"),
        (lambda file: np.savez(file, x=ROWS, y=ROWS), '2 arrays, ["x" "y"]'),
        (lambda file: np.save(file, ROWS[0].reshape(2, 3)), "x.reshape(1, -1)"),
    ],
)
def test_refusals(tmp_path: Path, save: Callable[[Any], None], cause: str) -> None:
    run = echo(tmp_path, save)
    assert run.returncode == 2
    assert run.stderr.startswith("ffcheck: rows: ")
    assert cause in run.stderr
