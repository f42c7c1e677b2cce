"""OpenVINO's CPU device."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or importing reports home

import openvino as ov

from ffcheck import Model, serve
from ffcheck.engines import ONNX_ACTIVATIONS

# Left alone, it computes in 16 bits on processors that can.
CONFIG = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
core = ov.Core()


def load(model: Model) -> Callable[[Any], Any]:
    compiled = core.compile_model(core.read_model(model.onnx), "CPU", CONFIG)
    x, y = model.input, compiled.output(model.output)
    return lambda batch: compiled({x: batch})[y]


def main(precision: str) -> None:
    serve(
        load,
        name="OpenVINO",
        version=ov.__version__.split("-")[0],
        forms=["onnx"],
        precision=precision,
        activations=ONNX_ACTIVATIONS,
        opsets=list(range(9, 22)),
        threads=1,
        rejections=RuntimeError,
    )
