"""OpenVINO's CPU device."""

from __future__ import annotations

import sys

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or importing reports home

import openvino as ov

from ffcheck import Model, Program, serve
from ffcheck.engines import HEADS, ONNX_ACTIVATIONS

# Left alone, it computes in 16 bits on processors that can.
CONFIG = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
core = ov.Core()


def load(model: Model) -> Program:
    compiled = core.compile_model(core.read_model(model.onnx), "CPU", CONFIG)
    ports = [compiled.output(tensor.name) for tensor in model.outputs]
    return Program(compiled, decode=lambda outputs: [outputs[port] for port in ports])


def main(precision: str) -> None:
    serve(
        load,
        name="OpenVINO",
        version=ov.__version__.split("-")[0],
        forms=["onnx"],
        precision=precision,
        activations=ONNX_ACTIVATIONS,
        opsets=list(range(9, 22)),
        tensors=True,
        heads=HEADS,
        folds=True,
        threads=1,
        rejections=RuntimeError,
    )
