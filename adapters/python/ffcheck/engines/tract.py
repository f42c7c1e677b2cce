"""tract, through its Python bindings."""

from __future__ import annotations

import tempfile
from pathlib import Path

import tract

from ffcheck import Model, Program, serve
from ffcheck.engines import HEADS, ONNX_ACTIVATIONS


def load(model: Model) -> Program:
    with tempfile.TemporaryDirectory() as folder:  # The bindings only read files.
        path = Path(folder, "model.onnx")
        path.write_bytes(model.onnx)
        graph = tract.onnx().load(path)
    # Tensors go by their place in the file. It keeps the names of inputs, but not those of outputs.
    inputs = [graph.input_name(i) for i in range(graph.input_count())]
    return Program(
        graph.into_model().into_runnable().run,
        encode=lambda arrays: [arrays[name] for name in inputs],
        decode=lambda tensors: [tensor.to_numpy() for tensor in tensors[: len(model.outputs)]],
    )


def main(precision: str) -> None:
    serve(
        load,
        name="tract",
        version=tract.version(),
        forms=["onnx"],
        precision=precision,
        activations=ONNX_ACTIVATIONS,
        opsets=list(range(9, 19)),
        tensors=True,
        heads=HEADS,
        threads=1,
        rejections=tract.TractError,
    )
