"""tract, through its Python bindings."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tract

from ffcheck import Model, serve
from ffcheck.engines import ONNX_ACTIVATIONS


def load(model: Model) -> Callable[[Any], Any]:
    with tempfile.TemporaryDirectory() as folder:  # The bindings only read files.
        path = Path(folder, "model.onnx")
        path.write_bytes(model.onnx)
        runnable = tract.onnx().load(path).into_model().into_runnable()
    return lambda batch: runnable.run([batch])[0].to_numpy()


def main(precision: str) -> None:
    serve(
        load,
        name="tract",
        version=tract.version(),
        forms=["onnx"],
        precision=precision,
        activations=ONNX_ACTIVATIONS,
        opsets=list(range(9, 19)),
        threads=1,
        rejections=tract.TractError,
    )
